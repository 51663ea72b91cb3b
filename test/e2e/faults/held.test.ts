import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Cluster, startCluster } from '../../../sandbox/cluster/cluster.ts';
import { CLEAN } from '../../../sandbox/cluster/csi/books.ts';
import { addNamespace, controller, podsOf, untilRunning } from '../../../sandbox/cluster/workloads.ts';
import { deadWebhook } from '../../../sandbox/scenarios/dead-webhook.ts';
import { addPool, inPool } from '../../../sandbox/scenarios/scenario.ts';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { offered } from '../../support/executor.ts';
import { ON_CALL_ROLE, plainText, requestFix } from '../../support/on-call.ts';
import { noControlPlane } from '../../support/programs.ts';
import { PATIENT, Rig, until } from './rig.ts';

const config = {
  scan: { schedule: '* * * * * *', after: { 'attach-failing': '1s', 'webhook-failing': '1s' }, resolveAfter: '1s' },
  roles: [{ ...ON_CALL_ROLE, fixes: ['*', 'bypass-webhook'] }],
  budgets: { cordonShare: 1 },
};

describe.skipIf(await noControlPlane()).concurrent('temporary changes, on a real cluster', PATIENT, () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster?.stop());

  async function withRig(use: (rig: Rig) => Promise<void>) {
    const rig = await new Rig(cluster).open();
    rig.prod.proxy.intercept = undefined;
    try {
      await use(rig);
    } catch (error) {
      process.stderr.write(`${rig.lastWords()}\n`);
      throw error;
    } finally {
      await rig.close();
    }
  }

  const alertWith = ({ slack }: Rig, fix: string, about: string) =>
    until(`an offer of ${fix}`, () =>
      slack
        .messages()
        .find(({ blocks }) => [`fix:${fix}`, about].every((text) => JSON.stringify(blocks).includes(text))),
    );

  /** Kills the bot once its next step of this method is written, before it hears the answer. Then starts another. */
  async function killedAt(rig: Rig, method: string, ask: () => Promise<unknown>, isWritten: () => Promise<unknown>) {
    const bot = (await rig.holder())!;
    let calls = 0;
    rig.prod.proxy.intercept = async (request) => {
      // A step comes twice: first as a dry run.
      if (request.method !== method || ++calls !== 2) return undefined;
      // A frozen bot could not answer the person's last click.
      await asked;
      bot.child.kill('SIGSTOP');
      return undefined;
    };
    const asked = ask();
    await asked;
    await until('the write', isWritten);
    await bot.stop('SIGKILL');
    rig.prod.proxy.intercept = undefined;
    await rig.succeed({ config });
    await rig.connected();
  }

  /** A database whose disk hangs as it attaches to the first node of its pool. */
  async function stuckOnFirstNode(pool: string, podSpec = {}) {
    const { api, storage, kubelets } = cluster;
    const workload = { namespace: pool, name: 'db', claim: 'data', podSpec: { ...inPool(pool), ...podSpec } };
    const driver = `${pool}.csi.example`;
    await Promise.all([addNamespace(api, pool), addPool(cluster, pool, 1)]);
    await storage.addVolume({ ...workload, driver });
    storage.setFault(driver, { operation: 'attach', node: `${pool}-1` });
    await api.create(controller('StatefulSet', workload));
    await until('the attach to fail', async () =>
      (await api.list<any>(pathOf('VolumeAttachment'))).some(
        (each) => each.spec.attacher === driver && each.status.attachError,
      ),
    );
    await kubelets.addNode(`${pool}-2`, { labels: { pool } });
    return {
      workload,
      isCordoned: async () => (await api.get<any>(pathOf('Node', { name: `${pool}-1` }))).spec.unschedulable === true,
      async recovers() {
        expect(await untilRunning(api, workload)).toMatchObject([{ spec: { nodeName: `${pool}-2` } }]);
        expect(await storage.audit(driver)).toEqual(CLEAN);
      },
    };
  }

  test('move-pod cures a node that hangs, leaves no cordon unlisted when killed, and leaves no data behind', async () => {
    const volumes = [
      { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
      { name: 'wal', hostPath: { path: '/srv/wal' } },
    ];
    const [whole, killed] = await Promise.all([
      stuckOnFirstNode('whole'),
      stuckOnFirstNode('killed'),
      stuckOnFirstNode('twin', { volumes }),
    ]);
    await expect
      .poll(() => offered(cluster.client, 'move-pod', { kind: 'Node', name: 'twin-1' }).catch(String))
      .toContain('would start without that data');

    await withRig(async (rig) => {
      await rig.run({ config });
      const [old] = await podsOf(cluster.api, killed.workload);
      const alert = await alertWith(rig, 'move-pod', 'killed-1');
      await killedAt(
        rig,
        'DELETE',
        () => requestFix(rig.first, alert, 'move-pod'),
        async () => (await podsOf(cluster.api, killed.workload))[0]?.metadata.uid !== old!.metadata.uid,
      );
      await rig.post('Interrupted.*Written, 2 of 3 steps.*Left changed: killed-1 is cordoned');
      await killed.recovers();
      const overview = await rig.first.ask('/stuck');
      expect(plainText(overview)).toContain('killed-1 is cordoned');
      await requestFix(rig.first, overview, 'uncordon-node');
      await rig.post('Succeeded: Uncordon killed-1');

      await requestFix(rig.first, await alertWith(rig, 'move-pod', 'whole-1'), 'move-pod');
      await whole.recovers();
      await rig.post('Succeeded: Move whole/db-0 off whole-1.*whole/db-0 is ready on whole-2');
      expect([await whole.isCordoned(), await killed.isCordoned()]).toEqual([false, false]);
      expect(plainText(await rig.first.ask('/stuck'))).not.toContain('is cordoned');
    });
  });

  test('a bypass outlives a crash, ends once its server is ready, and is then withheld', async () => {
    const { api } = cluster;
    const path = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/policy-engine';
    const policy = async () => (await api.get<any>(path)).webhooks[0].failurePolicy;
    await deadWebhook.start(cluster);

    await withRig(async (rig) => {
      await rig.run({ config });
      await requestFix(rig.first, await alertWith(rig, 'bypass-webhook', 'policy'), 'bypass-webhook');
      const request = await rig.post('Approval needed: Bypass');
      await killedAt(
        rig,
        'PATCH',
        () => rig.approve(request),
        async () => (await policy()) === 'Ignore',
      );
      await rig.post('Succeeded: Bypass.*interrupted after its last step.*billing/invoices.* has gone on');
      await until('the Deployment to run', () => deadWebhook.recovered(cluster));
      await rig.scans();
      const overview = await rig.first.ask('/stuck');
      expect(plainText(overview)).toMatch(/policy-engine is bypassed.*until its server is ready/s);
      expect(JSON.stringify(overview)).toContain('fix:restore-webhook');

      // Nothing that the webhook covers is created from here on, so the API server never calls this Service.
      const metadata = { namespace: 'policy', name: 'policy-engine' };
      await addNamespace(api, 'policy');
      await api.create(controller('Deployment', { ...metadata, podSpec: inPool('billing') }));
      const spec = { selector: { app: metadata.name }, ports: [{ port: 443 }] };
      await api.create({ apiVersion: 'v1', kind: 'Service', metadata, spec });

      await rig.post('Restore the webhook pods.policy.example.*is enforced again');
      expect(await policy()).toBe('Fail');
      expect((await api.get<any>(path)).metadata.annotations).toBeUndefined();
      expect(plainText(await rig.first.ask('/stuck'))).not.toContain('is bypassed');
      const again = offered(cluster.client, 'bypass-webhook', { kind: 'Webhook', name: 'pods.policy.example' });
      await expect(again).rejects.toThrow('is ready');
    });
  });
});
