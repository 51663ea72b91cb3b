import { DaemonSet } from '../cluster/kinds.ts';
import { largestOf, type PodTerm } from '../cluster/records/pod-placement.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { WorkloadRecord } from '../cluster/records/workloads.ts';
import { ifFound } from '../cluster/view.ts';
import { oncePerRecord } from '../diagnosis/engine/context.ts';
import { workloadRecord } from '../diagnosis/workloads/workloads.ts';

/** The pod that a controller would make in place of another. */
export interface Successor {
  /** The pod that goes. */
  readonly pod: PodRecord;
  /** A copy of it, with the labels, demands and PVCs that the new pod would have. */
  readonly next: PodRecord;
  readonly images: readonly string[];
  /** What would make it, where that is a workload that was read. */
  readonly controller?: WorkloadRecord;
  /** It is made from another template, so the old pod's faults say nothing of it. */
  readonly revised: boolean;
}

const REVISION = 'controller-revision-hash';

export function ordinalOf({ name }: PodRecord): number {
  return Number(name.slice(name.lastIndexOf('-') + 1));
}

/** After the pod is deleted or evicted. */
export const successorOf = oncePerRecord(({ view }, pod: PodRecord): Successor => {
  const controller = pod.owner && ifFound(workloadRecord(view, pod.owner));
  if (controller && isOutdated(pod, controller)) return successorFrom(controller, pod);
  // A resize changes only the pod, so the new one asks for what its template says.
  const requests = largestOf(pod.placement.requests, controller?.template.placement.requests ?? {});
  const next = { ...pod, resizing: undefined, placement: { ...pod.placement, requests } };
  return { pod, next, images: pod.containers.map(({ image }) => image), controller, revised: false };
});

function isOutdated(pod: PodRecord, { kind, stateful, updated, created = 0 }: WorkloadRecord): boolean {
  if (kind === DaemonSet.name) return updated !== undefined && updated < created;
  const revision = pod.labels[REVISION];
  if (!stateful?.updateRevision || !revision) return false;
  return revision !== stateful.updateRevision && ordinalOf(pod) >= stateful.partition;
}

/** After a change to this workload's template. */
export function successorFrom(controller: WorkloadRecord, pod: PodRecord): Successor {
  const { labels, images, placement, claims } = controller.template;
  const added = claims
    .filter((name) => !pod.claims.some((claim) => claim.name === name))
    .map((name) => ({ name, volume: name, ephemeral: false, readOnly: false }));
  const next = {
    ...pod,
    resizing: undefined,
    labels: { ...pod.labels, ...labels },
    claims: [...pod.claims, ...added],
    // A DaemonSet ties each pod to its node.
    placement: controller.kind === DaemonSet.name ? { ...placement, terms: pod.placement.terms } : placement,
  };
  return { pod, next, images, controller, revised: true };
}

/**
 * After a restart, which makes a new revision of the same pod. The API server has written the old pod's values for
 * `matchLabelKeys` into its selectors, and the new pod gets its own.
 */
export function restarted(successor: Successor): Successor {
  const { labels, placement } = successor.next;
  const unmerged = <T extends PodTerm>(term: T): T => ({
    ...term,
    selector: term.selector?.filter(({ key }) => !term.sameLabels.includes(key)),
  });
  const hashes = ['pod-template-hash', REVISION].filter((label) => label in labels).map((label) => [label, '(new)']);
  const next = {
    ...successor.next,
    labels: { ...labels, ...Object.fromEntries(hashes) },
    placement: {
      ...placement,
      affinity: placement.affinity.map(unmerged),
      antiAffinity: placement.antiAffinity.map(unmerged),
      spread: placement.spread.map(unmerged),
    },
  };
  return { ...successor, next };
}
