import { podsOfOwner } from '../../cluster/indexes.ts';
import type { Kind } from '../../cluster/kind.ts';
import { DaemonSet, Deployment, Node, PersistentVolumeClaim, ReplicaSet, StatefulSet } from '../../cluster/kinds.ts';
import { Alert } from '../../cluster/records/alerts.ts';
import type { MachineRecord } from '../../cluster/records/machines.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ResourceRecord } from '../../cluster/records/resources.ts';
import { isFound, known } from '../../cluster/view.ts';
import { HOUR } from '../../lib/duration.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { byName, formatRef, type Ref, shortName } from '../../model/ref.ts';
import { isNodeReady } from '../nodes/nodes.ts';
import { isLive, unsettledPods } from '../pods/pods.ts';
import { WORKLOAD_KINDS } from '../workloads/workloads.ts';
import { assuranceOf, complaintOf, isStopped } from './conditions.ts';
import { askIntegrations, oncePerRecord, oncePerScan } from './context.ts';
import { errorsOf } from './statements.ts';
import { type Edge, edgeToPod, type KindRule, nameOf, type Operated, type Scan, waiting } from './vertex.ts';

type Resource = Meta & Partial<ResourceRecord & Pick<MachineRecord, 'nodeName'>>;

const SERVING_KINDS = [Deployment, StatefulSet, DaemonSet, ReplicaSet];
/** No operator nests its kinds deeper. */
const MAX_NESTING = 4;

export function isCustom(kind: Kind | undefined): boolean {
  return kind?.id !== Alert.id && Boolean(kind?.custom ?? kind?.generic);
}

const ownerKey = ({ owner }: Meta): string => `${owner?.kind}/${owner?.name}`;

const customResources = oncePerScan(({ view }): Resource[] =>
  view.kinds.filter(isCustom).flatMap((kind) => known(view.list(kind))),
);
const resourcesByOwner = oncePerScan((scan) => groupBy(customResources(scan), ownerKey));
const workloadsByOwner = oncePerScan(({ view }) =>
  groupBy(
    SERVING_KINDS.flatMap((kind) => known(view.list(kind)).filter(({ wanted }) => wanted > 0)),
    ownerKey,
  ),
);
const complaining = oncePerScan((scan) => byName(customResources(scan).filter(complaintOf)));

/** What may keep a resource from being ready. */
const unsettled = oncePerScan((scan) => {
  const { view } = scan;
  const pods = unsettledPods(scan).filter((pod) => isLive(pod) && !pod.ready);
  const claims = known(view.list(PersistentVolumeClaim)).filter(({ phase }) => phase !== 'Bound');
  const workloads = SERVING_KINDS.flatMap((kind) =>
    known(view.list(kind)).filter(({ ready, wanted }) => ready < wanted),
  );
  const all = byName<Meta>([...pods, ...claims, ...workloads, ...complaining(scan)]);
  return { pods, byOwner: groupBy(all, ownerKey), byName: groupBy(all, ({ name }) => name) };
});

/** By Secret, the resources that should have made it, and are in trouble. */
const makers = oncePerScan((scan) =>
  groupBy(
    complaining(scan).filter(({ makesSecret }) => makesSecret),
    ({ namespace, makesSecret = '' }) => shortName({ namespace, name: makesSecret }),
  ),
);

export function troubledMakersOf(scan: Scan, secret: Omit<Ref, 'kind'>): readonly Meta[] {
  return makers(scan).get(shortName(secret)) ?? [];
}

/** What a resource's integration adds to the conventions. */
export function operatedAs({ view, integrations }: Scan, resource: Meta): Operated | undefined {
  return integrations
    .flatMap(({ operated = [] }) => operated)
    .find(({ kind }) => kind.name === resource.kind && view.get(kind, resource.name, resource.namespace) === resource);
}

function ownedIn<T extends Meta>(byOwner: ReadonlyMap<string, readonly T[]>, { kind, name, namespace }: Meta): T[] {
  return (byOwner.get(`${kind}/${name}`) ?? []).filter((each) => !namespace || each.namespace === namespace);
}

/** The resource, and those below it that report nothing of their own, as a set of pods does. */
function withSilentParts(scan: Scan, resource: Meta, depth = 0): Meta[] {
  const parts = depth < MAX_NESTING ? ownedIn(resourcesByOwner(scan), resource) : [];
  const silent = parts.filter((part) => !complaintOf(part) && !isStopped(part) && !assuranceOf(part));
  return [resource, ...silent.flatMap((part) => withSilentParts(scan, part, depth + 1))];
}

/** The workloads and the pods that a resource runs. */
export function runBy(scan: Scan, resource: Meta): Meta[] {
  return withSilentParts(scan, resource).flatMap((owner) => [
    ...ownedIn(workloadsByOwner(scan), owner),
    ...known(scan.view.find(podsOfOwner, formatRef(owner))).filter(isLive),
  ]);
}

function referredBy(scan: Scan, resource: Resource): Ref[] {
  const { refs = [], owner, nodeName = resource.name } = resource;
  const referred = refs
    // Its owner waits on it, and not the other way round.
    .filter(({ kind, name }) => kind !== owner?.kind || name !== owner.name)
    .flatMap((ref) =>
      ref.kind === 'Secret'
        ? troubledMakersOf(scan, ref)
        : (unsettled(scan).byName.get(ref.name) ?? []).filter(
            ({ kind, namespace }) => kind === ref.kind && (!namespace || namespace === ref.namespace),
          ),
    );
  const node = scan.view.get(Node, nodeName);
  return isFound(node) && !isNodeReady(scan.view, node.name) ? [node] : referred;
}

/** What it owns, the workloads that it is named after, and what its own messages name. */
function partsInTheWay(scan: Scan, resource: Resource): Meta[] {
  const { byOwner, byName: named, pods } = unsettled(scan);
  const { name, namespace } = resource;
  const label = operatedAs(scan, resource)?.podLabel;
  const namesakes = [
    ...(named.get(name) ?? []).filter(({ kind }) => WORKLOAD_KINDS.some((each) => each.name === kind)),
    ...(label ? byName(pods.filter(({ labels }) => labels[label] === name)) : []),
  ];
  const mentioned = errorsOf(scan.view, resource)
    .flatMap((error) => error.match(/(?<![\w.-])[\w.-]+\/[\w.-]+(?![\w./-])/g) ?? [])
    .flatMap((text) => (named.get(text.split('/')[1] ?? '') ?? []).filter((each) => shortName(each) === text));
  return [
    ...withSilentParts(scan, resource).flatMap((owner) => ownedIn(byOwner, owner)),
    ...namesakes.filter((each) => !namespace || each.namespace === namespace),
    ...mentioned,
  ];
}

function edgesToMakers(scan: Scan, pod: PodRecord): Edge[] {
  if (makers(scan).size === 0) return [];
  const missing = errorsOf(scan.view, pod).map((error) => /\bsecrets? \\?"([^"\\]+)\\?" not found/.exec(error)?.[1]);
  return distinct(missing).flatMap((name) =>
    troubledMakersOf(scan, { namespace: pod.namespace, name }).map((on) => ({
      on,
      reason: `${nameOf(on)} has not made Secret ${name}`,
    })),
  );
}

/** What an object waits on by the conventions. What it refers to comes before its parts, which need that too. */
export const conventionalEdges = oncePerRecord((scan: Scan, object: Meta): Edge[] => {
  if (object.kind === 'Pod')
    return (object as PodRecord).phase === 'Pending' ? edgesToMakers(scan, object as PodRecord) : [];
  const complaint = object.deletedAt === undefined && complaintOf(object);
  if (!complaint) return [];
  const referred = referredBy(scan, object);
  return distinct(referred.length > 0 ? referred : partsInTheWay(scan, object))
    .filter((on) => on !== object)
    .map((on) => ({ on, reason: `waits for ${nameOf(on)}`, since: complaint.since }));
});

/** A pod waits on the resource that should have made its Secret, and on the pod that its operator starts first. */
export const operatedPodRule: KindRule<PodRecord> = {
  edges(scan, pod) {
    const first = pod.phase === 'Pending' && askIntegrations(scan, (each) => each.awaitedBy?.(scan.view, pod));
    return [...conventionalEdges(scan, pod), ...(first ? [edgeToPod(first)] : [])];
  },
};

/** Reads any object by its conditions, state fields, owners and references. */
export const resourceRule: KindRule = {
  state({ view }, resource) {
    const complaint = complaintOf(resource);
    if (!complaint) return false;
    const { text, since, isAtWork } = complaint;
    // A state field has no clock, but is no older than its object.
    const isNew = view.isFuture((resource.createdAt ?? 0) + HOUR);
    return waiting(text, since ?? (isNew ? resource.createdAt : undefined), isAtWork ? HOUR : undefined);
  },

  edges: conventionalEdges,

  status(scan, resource) {
    if (isStopped(resource)) return { text: 'is paused or stopped on purpose', rule: 'paused' };
    const parts = runBy(scan, resource);
    const text = assuranceOf(resource) ?? (parts.length > 0 ? 'runs its pods' : undefined);
    return text ? { text, parts } : { health: 'unknown', text: 'exists, and does not say whether it is healthy' };
  },
};
