import { expect, it, onTestFinished, vi } from 'vitest';
import { diagnose, diagnoseWithPauses } from '../../../src/diagnosis/diagnose.ts';
import { node, viewOf } from '../../support/objects.ts';

it('lets other work run during a slow scan, and gives the same answer', async () => {
  const view = viewOf([node('worker-1'), node('worker-2', { silent: '20m' })]);
  const expected = diagnose(view, { cluster: 'prod' });
  let time = 0;
  const slowClock = vi.spyOn(performance, 'now').mockImplementation(() => (time += 100));
  onTestFinished(() => slowClock.mockRestore());
  const other = vi.fn();
  setImmediate(other);

  expect(await diagnoseWithPauses(view, { cluster: 'prod' }, [])).toEqual(expected);
  expect(expected.incidents).toHaveLength(1);
  expect(other).toHaveBeenCalled();
});
