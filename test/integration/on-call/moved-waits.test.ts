import { expect, test } from 'vitest';
import { attachment, disk, pod } from '../../support/objects.ts';
import { healthy, onCall } from '../../support/on-call.ts';

const attachError = 'rpc error: code = DeadlineExceeded desc = context deadline exceeded';

const waitsOn = (node: string, age: string) => [
  healthy(),
  disk('data'),
  pod('db-0', { node, age, waiting: 'ContainerCreating', claims: ['data'] }),
  attachment('pv-data', node, { age, attachError }),
];

test('an alert is not resolved by a move that leaves its pod waiting on the next node', async () => {
  const { becomes, pass, channel } = await onCall(waitsOn('spare-0', '30m'));
  await becomes(waitsOn('spare-1', '1s'));
  await pass('4m');
  expect(channel()).toEqual([expect.stringContaining('🔴 1 volume will not attach to spare-0')]);

  await pass('2m');
  expect(channel().join()).toContain('🔴 1 volume will not attach to spare-1');
  expect(channel().join()).not.toMatch(/Resolved|Looks clear|🔴 1 volume will not attach to spare-0/);
});

test('it is resolved once the pod runs, though the old node has yet to detach', async () => {
  const { becomes, pass, channel } = await onCall(waitsOn('spare-0', '30m'));
  await becomes([
    healthy(),
    disk('data', { on: 'spare-1' }),
    pod('db-0', { node: 'spare-1', claims: ['data'] }),
    attachment('pv-data', 'spare-0', { deleted: '1s', attached: false, detachError: attachError }),
  ]);
  await pass('4m');
  expect(channel()).toEqual([expect.stringContaining('Resolved')]);
});
