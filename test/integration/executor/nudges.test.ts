import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Cluster, startCluster } from '../../../sandbox/cluster/cluster.ts';
import { CLEAN } from '../../../sandbox/cluster/csi/books.ts';
import { addCustomKind } from '../../../sandbox/cluster/custom-kinds.ts';
import { addNamespace, controller, podsOf, podTemplate, untilRunning } from '../../../sandbox/cluster/workloads.ts';
import { addPool, inPool } from '../../../sandbox/scenarios/scenario.ts';
import { wedgedDriver } from '../../../sandbox/scenarios/wedged-driver.ts';
import { until } from '../../../sandbox/until.ts';
import { CATALOG, kindWithId } from '../../../src/catalog/catalog.ts';
import { contextOf } from '../../../src/catalog/context.ts';
import { fixById } from '../../../src/catalog/fixes.ts';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { readFresh } from '../../../src/cluster/live/read-fresh.ts';
import { powerAccess } from '../../../src/config/power.ts';
import { MINUTE } from '../../../src/lib/duration.ts';
import { offer } from '../../../src/remediations/offer.ts';
import { readPowerContext } from '../../../src/requests/node-changes.ts';
import { BMC_PASSWORD, noIpmi } from '../../support/bmc.ts';
import { executorRig, isStep, tap } from '../../support/executor.ts';
import { helm, noHelm } from '../../support/helm.ts';
import { nodeThatHangs } from '../../support/hung-node.ts';
import { testClient } from '../../support/live.ts';
import { ON_CALL_ROLE } from '../../support/on-call.ts';
import { gateOf, role } from '../../support/people.ts';
import { noControlPlane } from '../../support/programs.ts';

describe.skipIf(await noControlPlane())('restarts and retries on a real cluster', () => {
  let cluster: Cluster;
  beforeAll(async () => void (cluster = await startCluster()));
  afterAll(() => cluster?.stop());

  /** A bot whose cluster is `clockAhead` older, and which can lose its lease just after a write. */
  async function setUp(clockAhead: number, power?, account = cluster.client) {
    const client = tap(account, { clockAhead });
    const rig = await executorRig(client, gateOf([role({ fixes: ['*', 'reboot-node'] })]));
    async function plan(fix: string, subject) {
      const settings = { power: await readPowerContext(rig.store.db, 'prod', power) };
      const candidates = [{ fix: fixById(fix)!, subject }];
      const { fixes, withheld } = await readFresh(client, CATALOG.kinds, (view) =>
        offer(contextOf(view, settings), candidates),
      );
      return fixes[0] ?? withheld[0]?.reason;
    }
    /** The first bot freezes after its first write, and a second takes over. */
    async function runKilled(approved) {
      let thaw: (() => void) | undefined;
      const dying = tap(client, {
        async send(request, forward) {
          const answer = await forward();
          if (!thaw && isStep(request)) await new Promise<void>((resolve) => (thaw = resolve));
          return answer;
        },
      });
      await rig.start({ power, client: dying });
      const request = await rig.agree(await rig.ask(approved));
      await expect.poll(async () => thaw ?? (await rig.read(request)).outcome).toBeTypeOf('function');
      await rig.start({ power });
      return { request, ended: () => rig.ended(request).finally(thaw) };
    }
    return { rig, plan, runKilled };
  }

  async function database(name: string) {
    const workload = {
      namespace: name,
      name: 'db',
      claim: 'data',
      podSpec: { ...inPool(name), terminationGracePeriodSeconds: 1 },
    };
    await Promise.all([addNamespace(cluster.api, name), addPool(cluster, name, 1)]);
    return workload;
  }

  describe.skipIf(noIpmi())('a node on which a pod does not stop', () => {
    async function hung(name: string, options = {}) {
      const scene = await nodeThatHangs(cluster, name);
      const { node, bmc } = scene;
      const power = powerAccess({ power: [{ nodes: [node.name], ...bmc.rule(options) }] }, 'prod', {
        ...process.env,
        BMC_PASSWORD,
      });
      return { ...(await setUp(6 * MINUTE, power)), ...scene, power };
    }

    test('is rebooted', async () => {
      const { rig, plan, node, power, expectRecovery } = await hung('hung');
      await rig.start({ power });
      expect(await rig.run(await plan('reboot-node', node))).toMatchObject({ state: 'succeeded' });
      await expectRecovery();
    });

    test('can be powered on after a crash during the power-off', async () => {
      const { rig, plan, node, bmc, power } = await hung('cut', { power_wait: '5' });
      await rig.start({ power });
      const request = await rig.agree(await rig.ask(await plan('reboot-node', node)));
      await expect.poll(bmc.isOn).toBe(false);
      await rig.start({ power });
      expect((await rig.ended(request)).outcome).toContain('stays off');
      await cluster.kubelets.untilReady(node.name, 'Unknown');
      expect(await plan('power-on-node', node)).toMatchObject({ steps: [{ state: 'on' }] });
      await cluster.kubelets.powerOn(node.name);
    });

    test('stays off if someone had switched it off', async () => {
      const { rig, plan, node, bmc, power, switches } = await hung('repair');
      const approved = await plan('reboot-node', node);
      switches.push(false);
      await expect.poll(bmc.isOn).toBe(false);
      await rig.start({ power });
      expect(await rig.run(approved)).toMatchObject({
        state: 'failed',
        outcome: expect.stringContaining('already off'),
      });
      expect(switches).toEqual([false]);
    });
  });

  test('a wedged driver is restarted, but not with nowhere to go, and its databases start', async () => {
    await wedgedDriver.start(cluster);
    const [pod] = await podsOf(cluster.api, { namespace: 'kube-system', name: 'san-csi-example-controller' });
    const { plan, runKilled } = await setUp(MINUTE / 2);
    expect(await wedgedDriver.recovered(cluster)).toBe(false);
    const restart = () => plan('replace-pod', { kind: 'Pod', namespace: 'kube-system', name: pod!.metadata.name });
    const cordon = (unschedulable: boolean) =>
      Promise.all(
        ['san-1', 'san-2'].map((name) => cluster.api.patch(pathOf('Node', { name }), { spec: { unschedulable } })),
      );
    await cordon(true);
    expect(await restart()).toContain('no Ready node could take one');
    await cordon(false);
    await expect.poll(restart).toHaveProperty('steps');
    const { ended } = await runKilled(await restart());
    expect(await ended()).toMatchObject({ state: 'succeeded', written: 1 });
    await expect.poll(() => wedgedDriver.recovered(cluster)).toBe(true);
    expect(await cluster.storage.audit('san.csi.example')).toEqual(CLEAN);
  });

  test('an attachment in back-off is retried, but not while its disk is elsewhere, and its database starts', async () => {
    const { api, storage } = cluster;
    const driver = 'slow.csi.example';
    const workload = await database('backoff');
    await storage.addDriver(driver, { firstRetry: 60 * MINUTE, longestRetry: 60 * MINUTE });
    await storage.addVolume({ ...workload, driver });
    storage.setFault(driver, { operation: 'attach', error: 'rpc error: code = Internal desc = busy' });
    await api.create(controller('StatefulSet', workload));
    const { metadata, spec } = await until('an error', async () =>
      (await api.list<any>(pathOf('VolumeAttachment'))).find(
        ({ spec, status }) => spec.attacher === driver && status.attachError,
      ),
    );
    storage.setFault(driver);
    const { plan, runKilled } = await setUp(7 * MINUTE);
    const subject = { kind: 'VolumeAttachment', name: metadata.name };
    await api.create({
      apiVersion: 'storage.k8s.io/v1',
      kind: subject.kind,
      metadata: { name: 'elsewhere' },
      spec: { ...spec, attacher: 'absent.csi.example', nodeName: 'elsewhere' },
    });
    expect(await plan('retry', subject)).toContain('could end up on both nodes');
    await api.remove(pathOf(subject.kind, { name: 'elsewhere' }));
    const { ended } = await runKilled(await plan('retry', subject));
    expect(await ended()).toMatchObject({ state: 'succeeded', written: 1 });
    await untilRunning(api, workload);
    expect(await storage.audit(driver)).toEqual(CLEAN);
  });

  /** The chart's own account, with a role that has only `retry`. */
  async function chartClient() {
    const config = { roles: [{ ...ON_CALL_ROLE, fixes: ['retry'] }] };
    const install = ['upgrade', '--install', 'stuckbot', 'deploy', '-n', 'default'];
    await helm(install, { replicas: 0, config }, cluster.kubeconfig);
    return testClient(await cluster.kubeconfigFor('stuckbot', 'default'));
  }

  test.skipIf(noHelm)('a create in back-off is retried, and the chart allows no other change to its PVC', async () => {
    const { api, storage } = cluster;
    const driver = 'busy.csi.example';
    const subject = { kind: 'PersistentVolumeClaim', namespace: 'default', name: 'unmade' };
    await storage.addDriver(driver, { firstRetry: 60 * MINUTE, longestRetry: 60 * MINUTE });
    storage.setFault(driver, { operation: 'create', error: 'rpc error: code = Internal desc = busy' });
    await api.create({
      apiVersion: 'v1',
      kind: subject.kind,
      metadata: { name: subject.name, namespace: subject.namespace },
      spec: { storageClassName: driver, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    const failure = await until('an error', async () =>
      (await api.list<any>(pathOf('Event'))).find(({ reason }) => reason === 'ProvisioningFailed'),
    );
    storage.setFault(driver);
    // The API server keeps whole seconds.
    await until('the next second', () => Date.now() >= Date.parse(failure.lastTimestamp) + 1000);
    await storage.addVolume({ namespace: 'default', claim: 'later', driver });
    const client = await chartClient();
    const path = `${pathOf(subject.kind, subject)}?dryRun=All`;
    const answerTo = async (body: object, to = path) => {
      const request = { method: 'PATCH', path: to, contentType: 'application/merge-patch+json', body } as const;
      return JSON.stringify((await client.send(request)).body);
    };
    const owner = { apiVersion: 'v1', kind: 'Pod', name: 'gone', uid: 'gone' };
    for (const body of [
      { metadata: { annotations: { 'stuckbot/retries': '1', 'volume.kubernetes.io/selected-node': 'other' } } },
      { metadata: { annotations: null } },
      { metadata: { labels: { 'stuckbot/retries': '1' } } },
      { metadata: { finalizers: null } },
      { metadata: { ownerReferences: [owner] } },
      { spec: { volumeName: 'other' } },
    ])
      await expect.poll(() => answerTo(body)).toContain('may change only');
    await api.patch(pathOf('StorageClass', { name: driver }), { allowVolumeExpansion: true });
    const larger = { spec: { resources: { requests: { storage: '99Gi' } } } };
    await expect.poll(() => answerTo(larger, path.replace(subject.name, 'later'))).toContain('may change only');
    expect(await client.send({ method: 'DELETE', path })).toMatchObject({ status: 403 });

    const { plan, runKilled } = await setUp(MINUTE, undefined, client);
    const { ended } = await runKilled(await plan('retry', subject));
    await expect.poll(async () => (await api.get<any>(pathOf(subject.kind, subject))).status.phase).toBe('Bound');
    expect(await ended()).toMatchObject({ state: 'succeeded', written: 1 });
    expect(await storage.audit(driver)).toEqual(CLEAN);
  });

  /** The test itself answers in place of the operator. */
  async function custom(id: string, body) {
    const kind = kindWithId(id);
    await addCustomKind(cluster.api, id, 'v1');
    const subject = { kind: kind.name, namespace: kind.namespaced ? 'default' : undefined, name: 'app' };
    await cluster.api.create({
      apiVersion: `${kind.group}/v1`,
      kind: kind.name,
      metadata: { name: 'app', namespace: subject.namespace },
      ...body,
    });
    const path = pathOf(kind, { ...subject, version: 'v1' });
    return { subject, get: () => cluster.api.get<any>(path), answer: (patch) => cluster.api.patch(path, patch) };
  }

  const ready = (status: string, message = '') => ({ type: 'Ready', status, message });
  const STALLED = { type: 'Stalled', status: 'True', reason: 'RetriesExceeded' };

  test.each([
    [
      'helmreleases.helm.toolkit.fluxcd.io',
      [STALLED, ready('False', 'context deadline exceeded')],
      'reconcile.fluxcd.io/resetAt',
    ],
    ['externalsecrets.external-secrets.io', [ready('False')], 'force-sync'],
    ['ec2nodeclasses.karpenter.k8s.aws', [ready('False')], 'stuckbot/retried-at'],
  ])('one of %s is annotated once, and has worked only when it is Ready', async (id, conditions, annotation) => {
    const { subject, get, answer } = await custom(id, { status: { conditions } });
    const { rig, plan, runKilled } = await setUp(0);
    const { request, ended } = await runKilled(await plan('retry', subject));
    await expect.poll(async () => (await rig.read(request)).progress?.pending.join()).toContain('still stuck');
    expect((await get()).metadata.annotations).toMatchObject({
      [annotation]: expect.any(String),
      'stuckbot/retries': '1',
    });
    expect(await plan('retry', subject)).toContain('less than 10m ago');
    await answer({ status: { conditions: [ready('True')] } });
    expect(await ended()).toMatchObject({ state: 'succeeded' });
  });

  test("kured's lock is released, and no pod of it restarts", async () => {
    const workload = await database('kured');
    const lock = JSON.stringify({ nodeID: 'scaled-away', created: '2020-01-01T00:00:00Z', TTL: 0 });
    const metadata = { namespace: 'kured', name: 'db', annotations: { 'weave.works/kured-node-lock': lock } };
    const spec = { selector: { matchLabels: { app: 'db' } }, template: podTemplate({ ...workload, claim: undefined }) };
    await cluster.api.create({ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata, spec });
    await untilRunning(cluster.api, workload);
    const { plan, runKilled } = await setUp(MINUTE / 2);
    const { ended } = await runKilled(await plan('retry', { kind: 'DaemonSet', ...metadata }));
    expect(await ended()).toMatchObject({ state: 'succeeded' });
    const after = await cluster.api.get<any>(pathOf('DaemonSet', metadata));
    expect(after.metadata.annotations).not.toHaveProperty(['weave.works/kured-node-lock']);
    expect(after.metadata.generation).toBe(1);
  });

  test.skipIf(noHelm)(
    "an Argo CD sync whose hook is gone is ended, and then started again, within the chart's policy",
    async () => {
      const hook = { kind: 'Job', namespace: 'default', name: 'migrate', hookType: 'PreSync', hookPhase: 'Running' };
      const { subject, get, answer } = await custom('applications.argoproj.io', {
        operation: { sync: { prune: true } },
        spec: {
          destination: { name: 'in-cluster' },
          syncPolicy: { automated: {}, syncOptions: ['ServerSideApply=true'] },
        },
        status: { operationState: { phase: 'Running', syncResult: { resources: [hook] } } },
      });
      const client = await chartClient();
      const otherRevision = {
        method: 'PATCH',
        path: '/apis/argoproj.io/v1/namespaces/default/applications/app?dryRun=All',
        contentType: 'application/merge-patch+json',
        body: { operation: { sync: { revision: 'other' } } },
      } as const;
      await expect
        .poll(async () => JSON.stringify((await client.send(otherRevision)).body))
        .toContain('may change only');
      const { rig, plan } = await setUp(0);
      await rig.start({ client });
      const request = await rig.ask(await plan('retry', subject));
      await expect.poll(async () => (await get()).status.operationState.phase).toBe('Terminating');
      await answer({
        operation: null,
        status: { operationState: { phase: 'Failed', message: 'Operation terminated' } },
      });
      await expect.poll(async () => (await get()).operation?.sync).toEqual({ syncOptions: ['ServerSideApply=true'] });
      await answer({ operation: null, status: { operationState: { phase: 'Succeeded' } } });
      expect(await rig.ended(request)).toMatchObject({ state: 'succeeded', written: 2 });
    },
  );
});
