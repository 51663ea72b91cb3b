import { describe, expect, test } from 'vitest';
import { requestContext } from '../../../src/bot/subjects.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { progressIn } from '../../../src/executor/verify.ts';
import { hasFix } from '../../../src/permissions/roles.ts';
import { bypassWebhook } from '../../../src/remediations/fixes/bypass-webhook.ts';
import { movePod } from '../../../src/remediations/fixes/move-pod.ts';
import { offer } from '../../../src/remediations/offer.ts';
import { found } from '../../support/diagnoses.ts';
import {
  BYPASS,
  failingAttach,
  hook,
  hooks,
  MOVE,
  policyServer,
  sandboxChanged,
  waitingPod,
  withoutAddress,
} from '../../support/held.ts';
import { condition, disk, event, node, object, pod } from '../../support/objects.ts';
import { db, offerIn, planIn, TOLERANT, viewIn } from './scenes.ts';

const texts = ({ steps }) => steps.map(({ text }) => text);
const diskless = (name, options = {}) => waitingPod(name, { claims: [], ...options });

describe('move-pod', () => {
  test('cordons, deletes, waits and uncordons, but lifts no cordon of someone else', () => {
    expect(texts(planIn(MOVE))).toEqual([
      'Cordon w1',
      'Delete shop/db-0',
      'Wait until each new pod has another node, then uncordon w1',
    ]);
    expect(texts(planIn(MOVE, { node: node('w1', { cordoned: '1h' }) }))).toEqual(['Delete shop/db-0']);
  });

  const lacking = node('w1');
  lacking.status.conditions = [condition('Ready', 'False', '20m', { message: 'reason:NetworkPluginNotReady' })];

  test('moves a pod off a node whose kubelet has no network plugin', () => {
    expect(texts(planIn(MOVE, { node: lacking, pod: diskless('db-0'), attachment: [] }))).toHaveLength(3);
  });

  describe('with a sandbox that the node cannot tear down', () => {
    const replicaSet = object('ReplicaSet', 'web', { spec: { replicas: 1 } });
    const web = (options = {}) => diskless('web-1', { owner: 'ReplicaSet/web', ...options });
    const failedOnce = (waiting) => [
      waiting,
      event(waiting, 'FailedCreatePodSandBox', 'failed to find plugin "ptp"', { last: '19m' }),
      sandboxChanged(waiting),
    ];
    const rebooted = diskless('db-0');
    rebooted.status.phase = 'Running';
    rebooted.status.containerStatuses[0].state = { terminated: { reason: 'Unknown', exitCode: 255 } };

    test.each([
      ["a StatefulSet's pod", { pod: failedOnce(diskless('db-0')) }, 'would not replace it'],
      ['a pod with a single-node disk', { pod: failedOnce(web({ claims: ['data'] })) }, 'keep PVC shop/data'],
      ['a pod that ran before a reboot', { node: lacking, pod: rebooted }, 'would not replace it'],
    ])('is withheld for %s', (_, changes, reason) => {
      expect(offerIn(MOVE, { attachment: [], replicaSet, ...changes })).toMatchObject({
        fixes: [],
        withheld: [{ reason: expect.stringContaining(reason) }],
      });
    });

    test('is offered where each old sandbox goes, and the next one fails', () => {
      const waiting = diskless('db-0');
      const events = sandboxChanged(waiting, { count: 10, last: '10s' });
      expect(texts(planIn(MOVE, { attachment: [], pod: withoutAddress(waiting), events }))).toHaveLength(3);
    });

    test("moves a ReplicaSet's pod, and has worked though the old pod stays", () => {
      const parts = { attachment: [], replicaSet };
      const plan = planIn(MOVE, { ...parts, pod: failedOnce(web()) });
      expect(plan.warnings.join()).toContain('shop/web-1 will stay Terminating');
      const successor = pod('web-2', { node: 'w2', owner: 'ReplicaSet/web', age: '0s' });
      const after = viewIn(MOVE, { ...parts, pod: web({ deleted: '1m' }), successor });
      expect(movePod.worked(after, plan)).toMatchObject({ worked: true, pending: [] });
    });
  });

  test('is offered for a mount error that two volumes of one node share, and not for that of one', () => {
    const failing = (name: string) => {
      const waiting = waitingPod(`${name}-0`, { claims: [name], owner: `StatefulSet/${name}` });
      const error = `MountVolume.MountDevice failed for volume "pv-${name}" : exit status 32`;
      const set = object('StatefulSet', name, { spec: { replicas: 1 } });
      return [
        set,
        waiting,
        ...disk(name, { on: 'w1' }),
        event(waiting, 'FailedMount', error, { first: '19m', count: 9 }),
      ];
    };
    expect(found([node('w1'), node('w2'), failing('a'), failing('b')]).join()).toContain('move-pod');
    expect(found([node('w1'), node('w2'), failing('a')]).join()).not.toContain('move-pod');
  });

  const hostPath = [{ name: 'files', hostPath: { path: '/srv/db' } }];
  test.each([
    ['no other node', { other: [] }, 'No other Ready node'],
    [
      'a disk of another zone',
      { disk: disk('data', { zone: 'a' }), other: node('w2', { zone: 'b' }) },
      'No other Ready node',
    ],
    ['the fault on the other node too', { more: withoutAddress(diskless('web', { node: 'w2' })) }, 'shows a fault too'],
    ['data in a hostPath', { pod: waitingPod('db-0', { volumes: hostPath }) }, 'would start without that data'],
    [
      'a disk that a running pod shares',
      { more: { ...db(), metadata: { ...db().metadata, name: 'backup', uid: 'b' } } },
      'one node at a time',
    ],
    ['a detach that fails', { attachment: failingAttach(undefined, { detachError: 'busy' }) }, 'two nodes'],
    ['a deleted PVC', { disk: disk('data', { deleted: '1h' }) }, 'is deleted'],
    ['a pod that tolerates a cordon', { pod: waitingPod('db-0', { tolerations: TOLERANT }) }, 'tolerates a cordon'],
    ["a Job's pod", { pod: waitingPod('db-0', { owner: 'Job/report' }) }, 'create it again'],
    [
      'a pod that its StatefulSet would not make again',
      { pod: waitingPod('db-1'), more: pod('db-0', { node: 'w2', owner: 'StatefulSet/db', unready: '1h' }) },
      'until db-0 is ready',
    ],
    ['unread nodes', { unread: ['Node'] }, 'could not be read'],
  ])('is withheld for %s', (_, changes, reason) => {
    expect(offerIn(MOVE, changes)).toMatchObject({
      fixes: [],
      withheld: [{ reason: expect.stringContaining(reason) }],
    });
  });

  test.each([
    ['a pod that runs', { pod: db() }],
    ['refused credentials', { attachment: failingAttach('rpc error: code = Internal desc = AccessDenied') }],
    ['a rate limit', { attachment: failingAttach('rpc error: code = ResourceExhausted desc = rate limit') }],
    [
      'a memory limit that is too low',
      { attachment: [], pod: withoutAddress(diskless('db-0'), 'container init was OOM-killed') },
    ],
  ])('is beside the point for %s', (_, changes) => {
    expect(offerIn(MOVE, changes)).toMatchObject({ fixes: [], withheld: [] });
  });
});

describe('bypass-webhook', () => {
  test('opens only the webhook that was named, and says what is not enforced', () => {
    const { steps, warnings, risk } = planIn(BYPASS);
    expect(steps.flatMap(({ operations }) => operations).filter(({ op }) => op !== 'test')).toEqual([
      { op: 'add', path: '/webhooks/1/failurePolicy', value: 'Ignore' },
      { op: 'add', path: '/metadata/annotations', value: { 'stuckbot/bypassed': 'pods.example' } },
    ]);
    expect([risk, ...warnings]).toEqual(['high', expect.stringContaining('in every namespace: create of pods')]);
  });

  const refusal = condition('ReplicaFailure', 'True', '20m', { message: 'failed calling webhook "pods.example"' });
  const web = (status: object) => object('ReplicaSet', 'web', { spec: { replicas: 1 }, status });
  const refused = web({ replicas: 0, conditions: [refusal] });
  const incidentWith = (changes) => diagnose(viewIn(BYPASS, changes), { cluster: 'test' }).incidents[0];

  test.each([
    ['an alert', () => incidentWith({ refused }).fixes.find(({ fix }) => fix === BYPASS.fix)],
    [
      'a request',
      () => {
        const context = requestContext({ view: viewIn(BYPASS, { refused }), settings: {} });
        return offer(context, [{ fix: bypassWebhook, subject: BYPASS.subject }]).fixes[0];
      },
    ],
  ])('from %s has worked only once what it refused has gone on', (_, planned) => {
    const open = hooks([hook('pods.example', { failurePolicy: 'Ignore' })]);
    const progressWith = (set) => progressIn(viewIn(BYPASS, { hooks: open, set }), planned());
    expect(progressWith(refused)).toMatchObject({ worked: false, pending: [expect.stringContaining('shop/web')] });
    expect(progressWith(web({ replicas: 1 })).worked).toBe(true);
  });

  test('leads the advice, and the deletion of what was left behind follows', () => {
    expect(incidentWith({ refused, service: [], server: [] }).advice).toMatch(
      /^Bypass the webhook pods.example.*For the fault itself: If its software was uninstalled/,
    );
  });

  test('says that the deletions which it holds up will go ahead', () => {
    const rules = [{ apiGroups: [''], resources: ['persistentvolumeclaims'], operations: ['DELETE'] }];
    expect(planIn(BYPASS, { hooks: hooks([hook('pods.example', { rules })]) }).warnings.join()).toContain('deletion');
  });

  test.each([
    ['a ready server', { server: policyServer() }, 'is ready'],
    ['a URL', { hooks: hooks([hook('pods.example', { clientConfig: { url: 'https://a.example' } })]) }, 'by URL'],
    ['a Service with no selector', { service: object('Service', 'policy', { spec: {} }) }, 'may have a server'],
    ['unread pods', { unread: ['Pod'] }, 'may have a server'],
    ['unread Services', { unread: ['Service'] }, 'could not be read'],
  ])('is withheld for %s', (_, changes, reason) => {
    expect(offerIn(BYPASS, changes)).toMatchObject({
      fixes: [],
      withheld: [{ reason: expect.stringContaining(reason) }],
    });
  });

  test('is undone for the webhooks that stuckbot opened, and no other', () => {
    const open = ['always.example', 'pods.example'].map((name) => hook(name, { failurePolicy: 'Ignore' }));
    const restore = {
      ...BYPASS,
      fix: 'restore-webhook',
      subject: { kind: 'ValidatingWebhookConfiguration', name: 'policy' },
    };
    const bypassed = hooks(open, { 'stuckbot/bypassed': 'pods.example' });
    expect(planIn(restore, { hooks: bypassed })).toMatchObject({
      risk: 'high',
      title: 'Restore the webhook pods.example',
    });
    expect(planIn(restore, { hooks: bypassed, server: policyServer() }).risk).toBe('low');
    expect(offerIn(restore, { hooks: hooks(open) }).fixes).toEqual([]);
  });

  test('brings its undoing to a role that names it, and "*" has neither', () => {
    expect(hasFix({ fixes: ['bypass-webhook'] }, 'restore-webhook')).toBe(true);
    expect(['bypass-webhook', 'restore-webhook'].filter((id) => hasFix({ fixes: ['*'] }, id))).toEqual([]);
  });
});
