import { describe, expect, test } from 'vitest';
import { contextOf } from '../../../src/catalog/context.ts';
import { fixById } from '../../../src/catalog/fixes.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { offer } from '../../../src/remediations/offer.ts';
import { budget, condition, disk, lease, node, object, pod, timeAgo } from '../../support/objects.ts';
import { db, SCENES, viewIn, web } from './scenes.ts';

const POWER = {
  rules: [{ nodes: ['w*'], agent: 'fence_x', options: { ip: '{node}' }, secrets: {} }],
  ownHosts: [],
  poweredOff: new Map(),
};
const notReady = (message, options = {}) => {
  const made = node('w1', options);
  made.status.conditions = [condition('Ready', 'False', '20m', { reason: 'KubeletNotReady', message })];
  return { node: made, lease: lease('w1'), pod: db({ deleted: '14m' }) };
};
const PLEG = notReady('PLEG is not healthy: pleg was last seen active 20m ago');
const UNMOUNT = { node: node('w1'), lease: lease('w1'), pod: db({ stopped: true, deleted: '45m' }) };
const incidents = (changes, power = {}) =>
  diagnose(viewIn(SCENES.fence, changes), { cluster: 'prod', power: { ...POWER, ...power } }).incidents;
const offered = (changes, power?) => incidents(changes, power).flatMap(({ fixes }) => fixes.map(({ fix }) => fix));

function asked(changes, power = {}, more = {}) {
  const context = contextOf(
    viewIn(SCENES.fence, changes),
    { power: { ...POWER, ...power } },
    { onRequest: true, ...more },
  );
  const { fixes, withheld } = offer(context, [{ fix: fixById('reboot-node')!, subject: SCENES.fence.subject }]);
  return { plan: fixes[0], reason: withheld[0]?.reason };
}

test.each([
  ['a hung runtime', PLEG],
  ['a silent kubelet', {}],
  ['a container that does not stop', { ...UNMOUNT, pod: db({ deleted: '45m' }) }],
])('a reboot is offered for %s, and only with an agent', (_, changes) => {
  expect(offered(changes)).toContain('reboot-node');
  expect(JSON.stringify(incidents(changes, { rules: [] }))).not.toContain('reboot-node');
});

test.each([
  ['a healthy node', { ...UNMOUNT, pod: db() }, 'Nothing shows a hang'],
  [
    'a missing network plugin',
    { ...notReady('container runtime network not ready: cni plugin not initialized'), pod: db() },
    'Nothing shows a hang',
  ],
  [
    'a pod that a finalizer holds',
    { ...UNMOUNT, pod: db({ stopped: true, deleted: '45m', finalizers: ['a.example/b'] }) },
    'Nothing shows a hang',
  ],
  ['a fenced node', { node: node('w1', { silent: '20m', fenced: '5m' }) }, 'fenced'],
  ['a partition', { others: [node('w2', { silent: '20m' }), node('w3')] }, 'went down together'],
  [
    'the only control plane',
    notReady('PLEG is not healthy', { labels: { 'node-role.kubernetes.io/control-plane': '' } }),
    'quorum',
  ],
  [
    'an update',
    notReady('PLEG is not healthy', { annotations: { 'weave.works/kured-reboot-in-progress': 'yes' } }),
    'half done',
  ],
  [
    'a PDB',
    {
      ...UNMOUNT,
      pod: db({ deleted: '45m' }),
      web: web('web-1', { labels: { app: 'web' } }),
      pdb: budget('web', 'web'),
    },
    'does not allow shop/web-1',
  ],
  [
    'the last holder of a deleted PVC',
    { ...PLEG, disk: disk('data', { on: 'w1', deleted: '1h' }) },
    'destroy the data',
  ],
])('a reboot is withheld for %s', (_, changes, reason) => {
  expect(asked(changes).reason).toContain(reason);
});

describe('the workloads on the machine', () => {
  const members = (...options) => ({
    set: object('StatefulSet', 'db', { spec: { replicas: 3 } }),
    members: options.map((each, at) => pod(`db-${at + 1}`, { node: `w${at + 2}`, owner: 'StatefulSet/db', ...each })),
  });
  const serving = { ...UNMOUNT, pod: db({ deleted: '45m' }), web: web('web-1') };

  test.each([
    ['has the only pod of one', serving, 'downtime'],
    ['may have a vote that a quorum needs', { ...PLEG, ...members({}, { unready: '1h' }) }, 'quorum'],
  ])('no policy reboots a node that %s', (_, changes, danger) => {
    const { needsPerson, warnings } = asked(changes).plan;
    expect(needsPerson).toContain(danger);
    expect(warnings.join()).toContain(danger);
  });

  test.each([
    { ...serving, other: web('web-2', { node: 'w2' }) },
    { ...PLEG, ...members({}, {}) },
  ])('a policy may where the others carry on (%#)', (changes) => {
    expect(asked(changes).plan.needsPerson).toBeUndefined();
  });
});

describe('after the power-off', () => {
  const off = (age) => ({ poweredOff: new Map([[PLEG.node.metadata.uid, timeAgo(age)]]) });
  const written = asked(PLEG).plan.steps.slice(0, 1);

  test('a guard against the power cut does not keep the machine off', () => {
    const partition = { ...PLEG, others: [node('w2', { silent: '20m' })] };
    expect(asked(partition, off('1s'), { written }).plan.steps).toMatchObject([{ state: 'on' }]);
  });

  test.each([{}, off('30d')])('a machine that someone else switched off stays off', (power) => {
    expect(asked(PLEG, power, { written }).reason).toContain('already off');
  });

  test('a machine that was left off is reported at once, with its pods still there', () => {
    const changes = { node: node('w1', { silent: '10s' }), lease: lease('w1', '60s') };
    expect(incidents(changes, off('55s'))[0].explanation).toContain('stuckbot powered it off.');
    expect(offered(changes, off('55s'))).toContain('power-on-node');
    expect(offered(changes, off('55s'))).not.toContain('reboot-node');
  });

  test('a machine that someone has started again is not called off', () => {
    expect(offered(PLEG, off('10m'))).not.toContain('power-on-node');
  });
});

test('a machine that is back is not said to be powered off', () => {
  const { plan } = asked(PLEG);
  const seen = (changes) => fixById('reboot-node')!.worked(viewIn(SCENES.fence, changes), plan).seen;
  expect(seen(PLEG)).toEqual(['Node w1 is powered off']);
  expect(seen({ node: node('w1'), pod: [] })).toEqual(['Node w1 is Ready', 'Pod shop/db-0 is gone']);
});
