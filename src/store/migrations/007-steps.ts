import { createHash } from 'node:crypto';
import type { Db } from '../engine.ts';
import type { Migration } from './migration.ts';

// Steps get their own kubectl text and goal, and digests now cover the values that a patch writes. This file shares no
// code with the product, so that a later change there cannot alter what it does.

interface Target {
  kind: string;
  namespace?: string;
  name: string;
  uid: string;
}

interface Operation {
  op: string;
  path: string;
  value?: unknown;
}

interface OldStep {
  verb: string;
  target: Target;
  change?: { type: string; key?: string; finalizer?: string };
  operations?: Operation[];
  gracePeriodSeconds?: number;
}

interface OldPlan {
  fix: string;
  risk: string;
  steps: OldStep[];
  endangered: { claim: Target; volume: string }[];
  vouch?: { name: string; providerId?: string; lastSeen?: number };
  dryRun?: true;
}

export const steps: Migration = {
  name: 'steps that describe themselves',
  async up(db) {
    await migrateRequests(db);
    await migrateOffers(db);
  },
};

async function migrateRequests(db: Db): Promise<void> {
  for (const { id, cluster, state, digest } of await db
    .selectFrom('requests')
    .select(['id', 'cluster', 'state', 'digest'])
    .execute()) {
    const row = await db.selectFrom('request_plans').select('plan').where('request_id', '=', id).executeTakeFirst();
    if (!row) continue;
    const plan = JSON.parse(row.plan) as OldPlan;
    await db
      .updateTable('request_plans')
      .set({ plan: JSON.stringify(upgrade(plan)) })
      .where('request_id', '=', id)
      .execute();
    // An ended request keeps the digest that the audit log has. A plan that did not match its digest must still not.
    if (!['requested', 'approved'].includes(state) || digestOf(cluster, plan, oldMeaning) !== digest) continue;
    await db
      .updateTable('requests')
      .set({ digest: digestOf(cluster, plan, newMeaning) })
      .where('id', '=', id)
      .execute();
  }
}

async function migrateOffers(db: Db): Promise<void> {
  for (const { id } of await db.selectFrom('incidents').select('id').where('offered', '!=', '[]').execute()) {
    const row = await db.selectFrom('incidents').select('facts').where('id', '=', id).executeTakeFirstOrThrow();
    const incident = JSON.parse(row.facts) as { fixes: OldPlan[] };
    const facts = JSON.stringify({ ...incident, fixes: incident.fixes.map(upgrade) });
    await db.updateTable('incidents').set({ facts }).where('id', '=', id).execute();
  }
}

function upgrade(plan: OldPlan): object {
  return { ...plan, steps: plan.steps.map((step) => ({ ...step, change: step.change?.type, ...describe(step) })) };
}

function describe({ verb, target, change, operations, gracePeriodSeconds }: OldStep): {
  kubectl: string;
  goal: object;
} {
  const { kind, name, namespace, uid } = target;
  const address = [`${kind.toLowerCase()}/${name}`, ...(namespace ? ['-n', namespace] : [])];
  const described = (words: string[], text: string, test?: object): { kubectl: string; goal: object } => ({
    kubectl: ['kubectl', ...words.map(quote)].join(' '),
    goal: { text, ...test },
  });
  const { key, finalizer } = change ?? {};
  switch (change?.type ?? verb) {
    case 'add-taint':
      return described(['taint', 'node', name, `${key}=nodeshutdown:NoExecute`], 'fenced', {
        has: { taints: [{ key }] },
      });
    case 'remove-taint':
      return described(['taint', 'node', name, `${key}-`], 'back in service', { lacks: { taints: [{ key }] } });
    case 'cordon':
      return described(['cordon', ...address], 'cordoned', { has: { cordoned: true } });
    case 'uncordon':
      return described(['uncordon', ...address], 'uncordoned', { has: { cordoned: false } });
    case 'retain': {
      const words = ['patch', ...address, '-p', '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'];
      return described(words, 'set to Retain', { has: { reclaimPolicy: 'Retain' } });
    }
    case 'remove-finalizer': {
      const words = ['patch', ...address, '--type=json', '-p', JSON.stringify(operations)];
      return described(words, `free of ${finalizer}`, { lacks: { finalizers: [finalizer] } });
    }
    case 'evict': {
      const body = {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { name, namespace },
        deleteOptions: { preconditions: { uid } },
      };
      const { kubectl, goal } = described(
        ['create', '--raw', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, '-f', '-'],
        'gone',
      );
      return { kubectl: `printf %s ${quote(JSON.stringify(body))} | ${kubectl}`, goal };
    }
    default:
      return described(
        ['delete', ...address, ...(gracePeriodSeconds === 0 ? ['--grace-period=0', '--force'] : [])],
        'gone',
      );
  }
}

function quote(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function refOf({ kind, namespace, name }: Target): string {
  return [kind, namespace, name].filter(Boolean).join('/');
}

function digestOf(cluster: string, plan: OldPlan, meaningOf: (step: OldStep) => string): string {
  const { fix, risk, endangered, vouch, dryRun } = plan;
  const meaning = [
    cluster,
    fix,
    risk,
    plan.steps.map(meaningOf).sort(),
    endangered.map(({ claim, volume }) => JSON.stringify([refOf(claim), volume])).sort(),
    vouch && [vouch.name, vouch.providerId, vouch.lastSeen],
    ...(dryRun ? ['dry run'] : []),
  ];
  return createHash('sha256').update(JSON.stringify(meaning)).digest('hex');
}

function oldMeaning({ verb, target, change, gracePeriodSeconds }: OldStep): string {
  const details =
    verb === 'delete' ? [gracePeriodSeconds] : [change?.type, change?.key, change?.finalizer].filter(Boolean);
  return JSON.stringify([verb, refOf(target), target.uid, ...details]);
}

/** The digest of this format, for the patches that older releases made. The keys are in sorted order. */
function newMeaning({
  verb,
  target: { kind, name, namespace, uid },
  change,
  operations,
  gracePeriodSeconds,
}: OldStep): string {
  const writes = operations?.flatMap(({ op, path, value }, position): unknown[] => {
    if (op === 'test') return [];
    if (change?.type === 'add-taint') {
      const [taint] = [value].flat() as Record<string, string>[];
      return [
        [op, '/spec/taints/-', { effect: taint?.effect, key: taint?.key, timeAdded: 'now', value: taint?.value }],
      ];
    }
    const test = operations[position - 1];
    if (!test || !/\/\d+$/.test(path)) return [[op, path, value]];
    return [[op, path.replace(/\d+$/, '*'), value, [[test.path.slice(path.length), test.value]]]];
  });
  return JSON.stringify({
    change: change?.type,
    gracePeriodSeconds,
    operations: writes && [...new Set(writes.map((write) => JSON.stringify(write)))],
    target: { kind, name, namespace, uid },
    verb,
  });
}
