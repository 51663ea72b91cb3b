import { expect, test } from 'vitest';
import { plainText } from '../../../sandbox/slack/blocks/plain-text.ts';
import { planOnRequest } from '../../../src/bot/plan-on-request.ts';
import { readIncident } from '../../../src/incidents/incidents.ts';
import { reconcile } from '../../../src/incidents/reconcile.ts';
import { incidentMessage } from '../../../src/slack/messages/incident.ts';
import { testStore } from '../../support/stores.ts';
import { diagnosisOf, offerOn, storageClass, withBackground } from '../../support/diagnoses.ts';
import { claim, object, pod, viewOf } from '../../support/objects.ts';

const offered = (fix: string, objects: any[]) =>
  offerOn(viewOf(withBackground(objects)), [{ fix, subject: { kind: objects[0].kind, ...objects[0].metadata } }]);

const release = (marks: object) => [
  object('Deployment', 'web', marks),
  ...[1, 2].map((number) =>
    object('ReplicaSet', `web-${number}`, {
      owner: 'Deployment/web',
      annotations: { 'deployment.kubernetes.io/revision': String(number) },
      spec: { template: { spec: { containers: [{ name: 'app', image: `web:${number}` }] } } },
      status: { readyReplicas: 2 - number },
    }),
  ),
  pod('old', { owner: 'ReplicaSet/web-1', node: 'a' }),
  pod('new', { owner: 'ReplicaSet/web-2', node: 'a', unready: '1h' }),
];
const custom = (apiVersion: string, kind: string, name: string, { metadata = {}, ...rest }: any) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'gitops', uid: `${kind}-${name}`, ...metadata },
  ...rest,
});
const SOURCE = { repoURL: 'https://bot:hunter2@git.example/shop.git', path: 'web' };
const HEALS = { selfHeal: true };
const WEB = { kind: 'Deployment', namespace: 'shop', name: 'web' };
const application = (automated?: object, metadata = {}, name = 'shop', resource = WEB) =>
  custom('argoproj.io/v1alpha1', 'Application', name, {
    metadata,
    spec: { source: SOURCE, destination: { name: 'in-cluster' }, syncPolicy: { automated } },
    status: { resources: [resource], operationState: { syncResult: { revision: 'c'.repeat(40) } } },
  });
const tracked = (id: string) => ({ annotations: { 'argocd.argoproj.io/tracking-id': id } });
const ARGO = tracked('shop:apps/Deployment:shop/web');
const BY_LABEL = { labels: { 'app.kubernetes.io/instance': 'shop' } };
const CHILD = tracked('root:argoproj.io/Application:gitops/shop');
const root = (automated: object) =>
  application(automated, {}, 'root', { kind: 'Application', namespace: 'gitops', name: 'shop' });
const GENERATED = {
  ownerReferences: [{ apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet', name: 'all', controller: true }],
};
const set = (spec: object) => custom('argoproj.io/v1alpha1', 'ApplicationSet', 'all', { spec });
const by = (tool: string, name: string) => ({
  labels: { [`${tool}.toolkit.fluxcd.io/name`]: name, [`${tool}.toolkit.fluxcd.io/namespace`]: 'gitops' },
});
const kustomization = (name: string, spec = {}, metadata = {}) =>
  custom('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, { spec, metadata });
const helmRelease = (spec: object, ready = 'True') =>
  custom('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'web', {
    spec,
    status: { conditions: [{ type: 'Ready', status: ready }] },
  });
const APPS = by('kustomize', 'apps');
const OPTED_OUT = { ...APPS, annotations: { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' } };

test.each([
  ['pauses', /self-heal/, ARGO, [application(HEALS)]],
  ['pauses', /self-heal/, tracked('gitops_shop:apps/Deployment:shop/web'), [application(HEALS)]],
  ['pauses', /self-heal/, BY_LABEL, [application(HEALS)]],
  ['leaves', /^Database/, BY_LABEL, [application(HEALS, {}, 'shop', { ...WEB, name: 'other' })]],
  ['leaves', /^Database/, tracked('shop:acme.io/Site:shop/site'), []],
  ['leaves', /cannot see it/, ARGO, []],
  ['leaves', /next sync/, ARGO, [application({})]],
  ['leaves', /next sync/, ARGO, [application({ ...HEALS, enabled: false })]],
  ['doubts', /root.*undo the pause\./, ARGO, [application({ ...HEALS, enabled: true }, CHILD), root(HEALS)]],
  ['doubts', /root.*too old/, ARGO, [application(HEALS, CHILD), root(HEALS)]],
  ['pauses', /self-heal/, ARGO, [application(HEALS, CHILD), root({})]],
  ['doubts', /ApplicationSet all/, ARGO, [application(HEALS, GENERATED), set({})]],
  [
    'pauses',
    /self-heal/,
    ARGO,
    [application(HEALS, GENERATED), set({ ignoreApplicationDifferences: [{ jsonPointers: ['/spec/syncPolicy'] }] })],
  ],
  ['pauses', /Kustomization apps/, APPS, [kustomization('apps', {}, by('kustomize', 'root')), kustomization('root')]],
  [
    'doubts',
    /Kustomization root/,
    APPS,
    [kustomization('apps', { suspend: false }, by('kustomize', 'root')), kustomization('root')],
  ],
  ['leaves', /once it is resumed/, APPS, [kustomization('apps', { suspend: true })]],
  ['leaves', /^Database/, OPTED_OUT, [kustomization('apps')]],
  ['leaves', /next upgrade/, by('helm', 'web'), [helmRelease({ driftDetection: { mode: 'warn' } })]],
  ['pauses', /upgrade again/, by('helm', 'web'), [helmRelease({}, 'False')]],
])('a rollback %s the sync: %s', (expected, words, marks, others) => {
  const { steps, warnings, needsPerson, namespaces } = offered('roll-back', [...release(marks), ...others]).fixes[0]!;
  const pauses = steps[0]!.text.startsWith('Pause');
  expect(pauses ? (needsPerson ? 'doubts' : 'pauses') : 'leaves').toBe(expected);
  expect(warnings.join(' ')).toMatch(words);
  expect(namespaces).toEqual(pauses ? ['shop', 'gitops'] : ['shop']);
});

test('any fix that changes a declared field pauses, and a restart does not', () => {
  const growing = [
    claim('data', APPS),
    storageClass('standard', { allowVolumeExpansion: true }),
    kustomization('apps'),
  ];
  expect(offered('expand-claim', growing).fixes[0]!.steps).toMatchObject([
    { change: 'pause-sync' },
    { change: 'expand' },
  ]);
  const [deployment, replicaSet, , old] = release(APPS);
  const { fixes } = offered('restart-workload', [deployment, replicaSet, old, kustomization('apps')]);
  expect(fixes[0]!.steps).toMatchObject([{ change: 'restart' }]);
});

test("only stuckbot's own pause is resumed, also when an ApplicationSet has removed its note", () => {
  const paused = { enabled: false, selfHeal: false };
  expect(offered('resume-sync', [kustomization('apps', { suspend: true })]).withheld).toMatchObject([
    { needless: true },
  ]);
  expect(offered('resume-sync', [application(paused)]).withheld).toMatchObject([{ needless: true }]);
  const button = { fix: 'resume-sync', object: 'Application/gitops/shop', kinds: ['Application'] };
  const { plan } = planOnRequest({ cluster: 'prod' }, viewOf([application(paused, GENERATED)]), button);
  expect(plan).toMatchObject({ title: 'Resume Application gitops/shop' });
});

test('the alert names what to revert, with no credential', async () => {
  const store = await testStore();
  const objects = [...release(ARGO).slice(0, -1), application(HEALS)];
  const failing = { owner: 'ReplicaSet/web-2', node: 'a', age: '1h', image: 'web:2', waiting: 'ErrImagePull' };
  const diagnosis = diagnosisOf([objects, pod('new', { ...failing, message: 'not found' })]);
  await reconcile({ store }, diagnosis, { channel: 'C0ONE', routes: [], resolveAfter: 0 });
  const shown = (await readIncident(store.db, diagnosis.incidents[0]!.id))!;
  const alert = plainText(incidentMessage(shown, { offersFixes: true }));
  expect(alert).toMatch(/git\.example\/shop\.git, path web, revert commit ccccccc/);
  expect(JSON.stringify(diagnosis)).not.toContain('hunter2');
});
