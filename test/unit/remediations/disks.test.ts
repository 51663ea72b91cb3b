import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Plan } from '../../../src/model/plan.ts';
import { offerOn } from '../../support/diagnoses.ts';
import { type ApiObject, claim, lease, node, object, pod, viewOf, volume } from '../../support/objects.ts';
import { EPHEMERAL, metalNode, TOLERANT } from './scenes.ts';

const SHARED = ['a', 'b', 'c'];
const policy = fc.constantFrom('Delete', 'Retain');

const worlds = fc.record({
  shared: fc.tuple(...SHARED.map(() => fc.record({ deleted: fc.boolean(), policy }))),
  pods: fc.array(
    fc.record({
      node: fc.constantFrom('w1', 'w1', 'w2', 'w2', 'w3', undefined),
      claims: fc.subarray(SHARED, { maxLength: 2 }),
      state: fc.constantFrom('running', 'stopped', 'evicted'),
      terminating: fc.boolean(),
      tolerant: fc.constantFrom(false, false, true),
      ofJob: fc.constantFrom(false, false, true),
      own: fc.option(fc.record({ ephemeral: fc.boolean(), policy }), { nil: undefined, freq: 2 }),
    }),
    { minLength: 1, maxLength: 6 },
  ),
  unread: fc.subarray(['PersistentVolumeClaim', 'PersistentVolume', 'VolumeAttachment'] as const, { maxLength: 1 }),
});

type World = typeof worlds extends fc.Arbitrary<infer T> ? T : never;

function objectsOf({ shared, pods }: World): ApiObject[] {
  return [
    metalNode(),
    lease('w1', '2h'),
    ...['w2', 'w3', 'w4'].flatMap((name) => [node(name), lease(name)]),
    object('ReplicaSet', 'web', { owner: 'Deployment/web' }),
    ...shared.flatMap(({ deleted, policy }, at) => [
      claim(SHARED[at], { deleted: deleted ? '5m' : undefined }),
      volume(`pv-${SHARED[at]}`, { policy }),
    ]),
    ...pods.flatMap(({ node, claims, state, terminating, tolerant, ofJob, own }, at) => [
      pod(`p${at}`, {
        node,
        claims: own && !own.ephemeral ? [...claims, `p${at}-scratch`] : claims,
        volumes: own?.ephemeral ? EPHEMERAL : [],
        stopped: state === 'stopped',
        evicted: state === 'evicted' ? '1h' : undefined,
        deleted: terminating ? '20m' : undefined,
        tolerations: tolerant ? TOLERANT : [],
        owner: ofJob ? 'Job/gone' : 'ReplicaSet/web',
        finalizers: ofJob ? ['batch.kubernetes.io/job-tracking'] : [],
      }),
      ...(own ? [claim(`p${at}-scratch`, { owner: `Pod/p${at}` }), volume(`pv-p${at}-scratch`, own)] : []),
    ]),
  ];
}

function candidatesOf({ pods }: World): any[] {
  const about = (kind: string, name: string, ...fixes: string[]) =>
    fixes.map((fix) => ({ fix, subject: { kind, name, namespace: kind === 'Node' ? undefined : 'shop' } }));
  return [
    ...about('Node', 'w1', 'fence-node', 'remove-finalizer'),
    ...about('Node', 'w2', 'drain-node'),
    ...about('Deployment', 'web', 'delete-finished-pods'),
    ...SHARED.flatMap((name) => about('PersistentVolumeClaim', name, 'delete-finished-pods')),
    ...pods.flatMap((_, at) => about('Pod', `p${at}`, 'force-delete-pod', 'remove-finalizer')),
  ];
}

/** What Kubernetes does after a plan's steps, worked out from the steps alone. */
function aftermath({ shared, pods }: World, { steps }: Plan) {
  const removed = pods.map(({ node, tolerant, terminating }, at) =>
    steps.some((step) => {
      if (step.target.kind === 'Pod') return step.target.name === `p${at}`;
      if (step.verb !== 'patch' || step.target.name !== node) return false;
      return step.change === 'remove-finalizer' || (step.change === 'add-taint' && (!tolerant || terminating));
    }),
  );
  const ofDeleted = SHARED.filter((name, position) => {
    const holders = pods.flatMap(({ node, claims }, at) => (node && claims.includes(name) ? [at] : []));
    const released = holders.some((at) => removed[at]) && holders.every((at) => removed[at] || pods[at].terminating);
    return shared[position].deleted && shared[position].policy === 'Delete' && released;
  });
  const owned = pods.flatMap(({ own }, at) => (removed[at] && own?.policy === 'Delete' ? [`p${at}-scratch`] : []));
  return { ofDeleted, destroyed: [...ofDeleted, ...owned].map((name) => `pv-${name}`) };
}

test('a plan names exactly the disks that it destroys, and only high-risk clearing destroys that of a deleted claim', () => {
  const destructive = new Set<string>();
  fc.assert(
    fc.property(worlds, (world) => {
      for (const plan of offerOn(viewOf(objectsOf(world), { unread: world.unread }), candidatesOf(world)).fixes) {
        const { ofDeleted, destroyed } = aftermath(world, plan);
        expect(plan.endangered.map(({ volume }) => volume).sort()).toEqual(destroyed.sort());
        if (ofDeleted.length > 0) expect(plan).toMatchObject({ fix: 'delete-finished-pods', risk: 'high' });
        if (destroyed.length > 0) destructive.add(plan.fix);
      }
    }),
    { seed: 20_260_302, numRuns: 1000 },
  );
  expect(destructive.size).toBe(5);
});

test('the order of objects never changes an offer', () => {
  fc.assert(
    fc.property(worlds, (world) => {
      const objects = objectsOf(world);
      const candidates = candidatesOf(world);
      expect(offerOn(viewOf(objects.toReversed()), candidates)).toEqual(offerOn(viewOf(objects), candidates));
    }),
    { seed: 20_260_302, numRuns: 200 },
  );
});
