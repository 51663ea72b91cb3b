import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Cluster, startCluster } from '../../../sandbox/cluster/cluster.ts';
import { until } from '../../../sandbox/until.ts';
import { CATALOG } from '../../../src/catalog/catalog.ts';
import { genericKind } from '../../../src/cluster/kinds.ts';
import { connect } from '../../../src/cluster/live/connect.ts';
import { readFresh } from '../../../src/cluster/live/read-fresh.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { OwnAccess } from '../../../src/executor/own-access.ts';
import { HOUR } from '../../../src/model/duration.ts';
import { executorRig, isStep, offered, tap } from '../../support/executor.ts';
import { noControlPlane } from '../../support/programs.ts';
import { PASSWORD, WORKLOAD_FIX_STATES } from '../../support/workload-fix-states.ts';

const INCIDENTS = { 'roll-back': 'image-pull-failing', 'replace-pod': 'rollout-stalled' };
const finalizers = [
  { name: 'acme.io/backup', controller: { kind: 'Deployment', namespace: 'acme', name: 'operator' }, removable: true },
];

describe.skipIf(await noControlPlane())('on a real cluster', () => {
  let cluster: Cluster;
  let states: Map<string, any>;
  beforeAll(async () => {
    cluster = await startCluster();
    states = new Map(
      await Promise.all(WORKLOAD_FIX_STATES.map(async (each) => [each.fix, await each.setUp(cluster)] as const)),
    );
  });
  afterAll(() => cluster?.stop());

  const scan = (kinds = CATALOG.kinds) =>
    readFresh(tap(cluster.client, { clockAhead: HOUR }), kinds, (view) =>
      diagnose(view, { cluster: 'prod', finalizers }),
    );
  const offering = async (fix: string, kinds?) =>
    (await scan(kinds)).incidents.find(({ fixes }) => fixes.some((plan) => plan.fix === fix));

  /** The first executor never hears the answer to its write, as if it had been killed. A successor takes over. */
  async function runInterrupted(plan, client = cluster.client) {
    const rig = await executorRig(client);
    const settings = { finalizers };
    let writes = 0;
    let release!: () => void;
    const frozen = new Promise<void>((resolve) => (release = resolve));
    const counting = (hold?: Promise<void>) =>
      tap(client, {
        async send(request, forward) {
          const response = await forward();
          if (isStep(request) && ++writes) await hold;
          return response;
        },
      });
    await rig.start({ settings, client: counting(frozen) });
    const request = await rig.agree(await rig.ask(plan));
    await until('the write', async () => writes > 0 || (await rig.read(request)).outcome);
    await rig.start({ settings, client: counting() });
    const ended = await rig.ended(request).finally(release);
    expect(ended).toMatchObject({ state: 'succeeded', outcome: expect.stringContaining('interrupted') });
    expect(writes).toBe(1);
    expect(JSON.stringify([ended, rig.store.audited, rig.problems])).not.toContain(PASSWORD);
  }

  test('a fix that the bot may not write is withheld, and the cluster is asked only once', async () => {
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['delete'] }];
    const client = await connect({ kubeconfig: await cluster.limitedUser('old-chart', rules) });
    let reviews = 0;
    const access = new OwnAccess(tap(client, { send: (_, forward) => (reviews++, forward()) }));
    const diagnosis = await scan();
    const { incidents } = await access.withholdForbidden(diagnosis);
    const asked = reviews;
    await access.withholdForbidden(diagnosis);
    client.close();

    expect(incidents.flatMap(({ fixes }) => fixes.map(({ fix }) => fix))).toEqual(['replace-pod']);
    expect(incidents.flatMap(({ withheld }) => withheld)).toContainEqual(
      expect.objectContaining({
        fix: 'roll-back',
        reason: expect.stringContaining('patch deployments.apps in mistagged'),
      }),
    );
    expect(reviews).toBe(asked);
  });

  test.each(WORKLOAD_FIX_STATES)(
    '$fix of $name is written once and verified, though its executor is lost',
    async ({ fix }) => {
      const { subject, isFixed } = states.get(fix);
      const incident = fix in INCIDENTS ? await offering(fix) : undefined;
      expect(incident?.type).toBe(INCIDENTS[fix]);

      await runInterrupted(incident?.fixes[0] ?? (await offered(cluster.client, fix, subject)));

      expect(await isFixed()).toBe(true);
      if (incident)
        await until('the incident to end', async () => !(await scan()).incidents.some(({ id }) => id === incident.id));
    },
  );

  test('a removable finalizer leaves a custom resource, with only list and patch on its group', async () => {
    const { api } = cluster;
    const schema = { openAPIV3Schema: { type: 'object' } };
    await api.create({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'databases.acme.io' },
      spec: {
        group: 'acme.io',
        scope: 'Namespaced',
        names: { kind: 'Database', plural: 'databases' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    const metadata = { namespace: 'default', name: 'legacy', finalizers: ['acme.io/backup'] };
    await until('the CRD', () =>
      api.create({ apiVersion: 'acme.io/v1', kind: 'Database', metadata }).catch(() => undefined),
    );
    const path = '/apis/acme.io/v1/namespaces/default/databases/legacy';
    await api.remove(path);
    const kinds = [...CATALOG.kinds, genericKind('Database', 'databases.acme.io', true)!];
    const rules = [
      ...CATALOG.kinds.map(({ group, plural }) => ({
        apiGroups: [group],
        resources: [plural],
        verbs: ['get', 'list'],
      })),
      { apiGroups: ['acme.io'], resources: ['*'], verbs: ['list', 'patch'] },
    ];
    const client = await connect({ kubeconfig: await cluster.limitedUser('finalizers', rules) });
    const incident = await offering('remove-finalizer', kinds);
    expect(incident).toMatchObject({ type: 'object-deleting', fixes: [{ risk: 'high', vouch: { name: 'legacy' } }] });

    await runInterrupted(incident!.fixes[0], client).finally(() => client.close());

    expect(await api.get(path)).toBeUndefined();
    expect((await scan(kinds)).incidents.map(({ id }) => id)).not.toContain(incident!.id);
  });
});
