import { expect, test } from 'vitest';
import { Deployment } from '../../../src/cluster/kinds.ts';
import { hasLanded, progressOf } from '../../../src/remediations/progress.ts';
import { deletion, patch } from '../../../src/remediations/steps.ts';
import { object, viewOf } from '../../support/objects.ts';
import { planIn, SCENES } from './scenes.ts';

test.each([
  ['cordon', 'kubectl cordon node/w1'],
  ['fence', 'kubectl taint node w1 node.kubernetes.io/out-of-service=nodeshutdown:NoExecute'],
  ['holders', 'kubectl delete pod/db-0 -n shop'],
  ['force', 'kubectl delete pod/app -n shop --grace-period=0 --force'],
])('a step has the command that a person would type: %s', (scene, command) => {
  expect(planIn(SCENES[scene]).steps[0].kubectl).toBe(command);
});

test('a name stays one word in a command', () => {
  const step = deletion({ kind: 'Pod', namespace: 'shop', name: 'a; b', uid: 'p' }, { text: 'Delete it' });
  expect(step.kubectl).toBe("kubectl delete 'pod/a; b' -n shop");
});

test('a step on a kind that no fix writes to is checked by its own goal', () => {
  const before = viewOf([object('Deployment', 'web')]);
  const after = viewOf([object('Deployment', 'web', { labels: { tier: 'front' } })]);
  const step = patch(before.get(Deployment, 'web', 'shop'), {
    change: 'label',
    text: 'Label shop/web',
    operations: [{ op: 'add', path: '/metadata/labels', value: { tier: 'front' } }],
    goal: { text: 'labelled', has: { labels: { tier: 'front' } } },
  });
  const plan = { subject: step.target, steps: [step], displaces: [] };
  expect(progressOf(before, plan)).toMatchObject({ worked: false, pending: ['Deployment shop/web is not labelled'] });
  expect(progressOf(after, plan)).toMatchObject({ worked: true, seen: ['Deployment shop/web is labelled'] });
  expect([before, after, viewOf([])].map((view) => hasLanded(view, step))).toEqual(['no', 'yes', 'gone']);
});
