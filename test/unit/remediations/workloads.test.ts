import { expect, test } from 'vitest';
import { withoutDetails } from '../../../src/executor/template.ts';
import { diagnosisOf, offerOn, storageClass, withBackground } from '../../support/diagnoses.ts';
import { claim, disk, object, pod, viewOf, volume } from '../../support/objects.ts';

/** The texts of the plan, or the reason why it is withheld. */
function outcome(fix: string, objects: any[]) {
  const subject = { kind: objects[0].kind, ...objects[0].metadata };
  const { fixes, withheld } = offerOn(viewOf(withBackground(objects)), [{ fix, subject }]);
  return withheld[0] ? `withheld: ${withheld[0].reason}` : [fixes[0]!.title, ...fixes[0]!.warnings].join(' ');
}

const template = (image: string) => ({ spec: { containers: [{ name: 'app', image }] } });
const revision = (number: number, ready: number) =>
  object('ReplicaSet', `web-${number}`, {
    owner: 'Deployment/web',
    annotations: { 'deployment.kubernetes.io/revision': String(number) },
    spec: { template: template(`r.example/web:${number}`) },
    status: { readyReplicas: ready },
  });
const rollout = (newPod: object, options = {}) => [
  object('Deployment', 'web', options),
  revision(1, 1),
  revision(2, 0),
  revision(3, 0),
  pod('old', { owner: 'ReplicaSet/web-1', node: 'a' }),
  pod('new', { owner: 'ReplicaSet/web-3', node: 'a', image: 'r.example/web:3', ...newPod }),
];
const pull = (message: string) => ({ waiting: 'ErrImagePull', message });
const running = (spec: object, options = {}) => [
  object('Deployment', 'web', { spec }),
  revision(1, 1),
  pod('web-a', { owner: 'ReplicaSet/web-1', node: 'a', ...options }),
];
const job = (options: object, owner = 'CronJob/nightly') => [
  object('Job', 'run', { owner }),
  pod('run-a', { owner: 'Job/run', node: 'a', ...options }),
];
const diskOf = (owner: string) => [claim('data', { owner }), volume('pv-data', { claim: 'data' })];
const growing = storageClass('standard', { allowVolumeExpansion: true });
const quota = object('ResourceQuota', 'disks', {
  status: { hard: { 'requests.storage': '25Gi' }, used: { 'requests.storage': '20Gi' } },
});
const RECREATE = { strategy: { type: 'Recreate' } };

test.each([
  ['roll-back', /^Roll back .* to revision 1/, rollout(pull('not found'))],
  ['roll-back', /^withheld.*Fix the pull/, rollout(pull('dial tcp: i/o timeout'))],
  ['roll-back', /^withheld.*Fix the pull/, rollout(pull('401 Unauthorized'))],
  ['roll-back', /^withheld.*as far as its containers/, rollout({ waiting: 'ContainerCreating' })],
  ['roll-back', /^withheld.*is ready/, rollout({})],
  ['roll-back', /^withheld.*paused/, rollout({ unready: '1h' }, { spec: { paused: true } })],
  [
    'roll-back',
    /Argo CD .Application shop/,
    rollout({ unready: '1h' }, { labels: { 'argocd.argoproj.io/instance': 'shop' } }),
  ],
  [
    'roll-back',
    /Flux .Kustomization apps/,
    rollout({ unready: '1h' }, { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } }),
  ],
  ['restart-workload', /^Restart.*causes downtime/, running(RECREATE)],
  ['restart-workload', /^withheld.*one node at a time/, [...running({}, { claims: ['data'] }), ...disk('data')]],
  ['restart-workload', /^withheld.*may not start/, running(RECREATE, pull('not found'))],
  ['replace-pod', /^withheld.*would be the same/, running({}, { unready: '1h' }).reverse()],
  ['replace-pod', /^withheld.*create it again/, [pod('bare', { node: 'a', unready: '1h' })]],
  ['delete-job', /^Delete Job/, job(pull('not found'))],
  ['delete-job', /^withheld.*has not ended/, job({})],
  ['delete-job', /^withheld.*No CronJob/, job(pull('not found'), 'Deployment/web')],
  ['delete-job', /^withheld.*destroy the data of shop.data/, [...job(pull('not found')), ...diskOf('Job/run')]],
  ['delete-job', /^Delete Job/, [...job({ ...pull('not found'), claims: ['data'] }), ...diskOf('Pod/run-a')]],
  ['expand-claim', /^Expand.*20Gi to 30Gi/, [claim('data'), growing]],
  ['expand-claim', /^withheld.*allowVolumeExpansion/, [claim('data')]],
  ['expand-claim', /^withheld.*5Gi of requests.storage left/, [claim('data'), growing, quota]],
  [
    'expand-claim',
    /^withheld.*already being resized/,
    [claim('data', { status: { capacity: { storage: '10Gi' } } }), growing],
  ],
])('%s: %s', (fix, expected, objects) => {
  expect(outcome(fix, objects)).toMatch(expected);
});

test.each([
  [/still exists/, [object('Deployment', 'operator')]],
  [/destroy the data/, [...disk('data'), claim('data', { owner: 'Service/held' })]],
])('a removable finalizer is withheld: %s', (reason, objects) => {
  const held = object('Service', 'held', { deleted: '1h', finalizers: ['acme.io/backup'] });
  const controller = { kind: 'Deployment', namespace: held.metadata.namespace, name: 'operator' };
  const finalizers = [{ name: 'acme.io/backup', controller, removable: true }];
  const incident = diagnosisOf([held, ...objects], { finalizers }).incidents.find(
    ({ type }) => type === 'object-deleting',
  );
  expect(incident?.withheld).toMatchObject([{ fix: 'remove-finalizer', reason: expect.stringMatching(reason) }]);
});

test("a refused roll-back does not quote the server's details", () => {
  const message = 'admission webhook "policy" denied the request: env PASSWORD=hunter2';
  expect(withoutDetails({ type: 'denied', message })).toEqual({
    type: 'denied',
    message: expect.stringMatching(/^admission webhook "policy" denied the request\. [^=]*$/),
  });
});
