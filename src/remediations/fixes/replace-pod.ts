import { podsInNamespace } from '../../cluster/indexes.ts';
import { DaemonSet, Node, PersistentVolume, Pod, StatefulSet } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import { askIntegrations } from '../../diagnosis/engine/context.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { drainOf } from '../../diagnosis/nodes/drains.ts';
import { networkPluginsFor } from '../../diagnosis/nodes/network-plugins.ts';
import { whyNewPodHelps } from '../../diagnosis/pods/container-errors.ts';
import { isLive, isOnLiveNode } from '../../diagnosis/pods/pods.ts';
import { missingClaimsOf, statefulSetThatMakes } from '../../diagnosis/volumes/volumes.ts';
import { isHung } from '../../diagnosis/workloads/faults.ts';
import { stallOf, statefulSetStuckOn, workloadRecord } from '../../diagnosis/workloads/workloads.ts';
import { MINUTE } from '../../lib/duration.ts';
import { compareTimes, distinct } from '../../lib/order.ts';
import { byName, compareRefs, plainRef, type Ref, shortName } from '../../model/ref.ts';
import { containerGain, mainContainerRuns } from '../blocked-containers.ts';
import { DELETE_PODS, type Fix, type Suited } from '../fix.ts';
import { existing, named, needless, read, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import {
  type Gain,
  pluginGain,
  podOfDownDriver,
  rejectingDevicePlugin,
  restoresNetwork,
  silentDevicePlugin,
  stuckNetworkPlugin,
  stuckNodePlugin,
  taintRemovers,
  unregisteredPlugin,
} from '../plugins.ts';
import { awaitedSuccessor, replacementProgress } from '../replacements.ts';
import { restartEffects } from '../restarts.ts';
import { podsUsingUp, siblingGain, UNREADY_FOR } from '../siblings.ts';
import { deletion } from '../steps.ts';
import { forStuckControllers } from '../storage-controllers.ts';
import { itsBadRelease } from './roll-back.ts';

/** Where any of several may lead, `restart-workload` restarts them all. */
const THE_LEADER = forStuckControllers((leaders) => (leaders.length === 1 ? leaders : []));

export const replacePod: Fix = {
  id: 'replace-pod',
  takes: ['Pod'],
  // One pod at a time: if its successor fails too, the others are no worse off.
  suits: {
    ...THE_LEADER,
    'attach-failing': (incident, context) =>
      [...unregisteredPlugin(context, incident.cause), ...THE_LEADER['attach-failing'](incident, context)].slice(0, 1),
    'network-failing'(incident, context) {
      const pods = podsOf(incident, context);
      const blocked = pods.length === 1 ? pods.filter((pod) => whyNewPodHelps(context.view, pod)) : [];
      return [...blocked, ...stuckNetworkPlugin(context, pods)];
    },
    'node-down': ({ cause }, context) =>
      networkPluginsFor(context, cause.name)
        .slice(0, 1)
        .filter((pod) => restoresNetwork(context, pod)),
    'still-waiting': itsBlockedPod,
    'workload-failing'(incident, context) {
      const hung = podsOf(incident, context).filter((pod) => isHung(context, pod) && siblingGain(context, pod));
      return [...itsBlockedPod(incident, context), ...hung].slice(0, 1);
    },
    'driver-down': (incident, context) =>
      // A new pod of a bad release would crash too.
      itsBadRelease(incident, context).length > 0
        ? []
        : [...podOfDownDriver(context, incident.subjects), ...THE_LEADER['driver-down'](incident, context)].slice(0, 1),
    'mount-failing': (incident, context) => stuckNodePlugin(context, podsOf(incident, context)),
    'node-left-tainted': ({ subjects }, context) => taintRemovers(context, subjects).slice(0, 1),
    'node-unhealthy': ({ subjects }, context) =>
      byName(subjects)
        .flatMap((node) => rejectingDevicePlugin(context, node))
        .slice(0, 1),
    'pod-unschedulable'(incident, context) {
      const [oldest] = podsOf(incident, context).sort((a, b) => compareTimes(a.createdAt, b.createdAt));
      if (!oldest) return [];
      return oldest.gates.length > 0 ? [oldest] : silentDevicePlugin(context, oldest).slice(0, 1);
    },
    'drain-blocked': ({ cause, subjects }, context) =>
      byName(subjects)
        .map(({ name }) => context.view.get(Node, name))
        .filter(isFound)
        .flatMap((node) => drainOf(context, node)?.blocked ?? [])
        .flatMap(({ pod, budget }) => (!pod.ready && budget && compareRefs(budget, cause) === 0 ? pod : []))
        .concat(podsUsingUp(context, cause))
        .slice(0, 1),
    'claim-missing': (incident, context) =>
      podsOf(incident, context).filter((pod) => statefulSetThatMakes(context.view, pod, incident.cause)),
    'rollout-stalled'({ cause }, context) {
      const workload = ifFound(workloadRecord(context.view, cause));
      return distinct([workload && stallOf(context, workload)?.outdated]);
    },
  },
  reference: {
    risk: 'medium; high for a CSI node plugin that may serve mounts itself (FUSE, nbd), with the pods named',
    does: "Deletes one unready pod, or a storage, network or device plugin's pod, with its grace period. Its controller creates it again.",
    onlyIf:
      "The new pod would differ, or it is a plugin's pod, or a scheduling gate may have missed it, or a stale mount or a reserved name blocks its container or sandbox, or it started before its service mesh's CNI plugin, or it serves nothing and its PDB holds a drain, or it has no PVC and hangs beside a ready pod of its ReplicaSet. Its node is Ready, or it is the network plugin of one that lacks only its network.",
    workedWhen: 'Its successor stays ready, and what waited on a plugin has gone on. In a drain, it is gone.',
  },
  rules: [DELETE_PODS],
  deadline: 10 * MINUTE,

  plan(context, subject) {
    const { view } = context;
    const name = shortName(subject);
    if (subject.kind !== Pod.name) withhold(`Only a pod can be replaced, not ${nameOf(subject)}.`);
    const pod = existing(view.get(Pod, subject.name, subject.namespace), `Pod ${name}`);
    if (!isLive(pod)) needless(`${name} has finished, or is already being deleted.`);
    const controller = controllerOf(view, pod);
    if (pod.nodeName && !isOnLiveNode(view, pod) && !restoresNetwork(context, pod))
      withhold(`${pod.nodeName} is not Ready, so it could not stop ${name}.`);
    const { benefit, warnings = [], needsNoSuccessor, ...gain } = gainOf(context, pod);
    const effects = restartEffects(context, [pod]);
    return {
      risk: 'medium',
      label: 'Replace pod',
      title: `Replace ${name}`,
      summary: `Deletes ${name}, and ${nameOf(controller)} creates a new pod. ${benefit}`,
      why: benefit,
      ...gain,
      // A drain needs only the old pod to go.
      ...(!needsNoSuccessor && effects),
      steps: [deletion(pod, { text: `Delete ${name}` })],
      removes: [pod],
      successor: needsNoSuccessor ? undefined : awaitedSuccessor(view, pod, controller),
      warnings: [...warnings, ...effects.warnings, "The pod's logs are deleted with it."],
      namespaces: [pod.namespace ?? ''],
    };
  },

  worked: replacementProgress,
};

/** What several pods of one node share is the node's fault. */
function itsBlockedPod(incident: Suited, context: PlanContext): PodRecord[] {
  const pods = incident.cause.kind === Node.name ? [] : podsOf(incident, context);
  return pods.filter((pod) => whyNewPodHelps(context.view, pod)).slice(0, 1);
}

function podsOf({ subjects }: Suited, { view }: PlanContext): PodRecord[] {
  const refs = subjects.filter(({ kind }) => kind === Pod.name);
  return byName(distinct(refs.map(({ name, namespace }) => ifFound(view.get(Pod, name, namespace)))));
}

export function controllerOf(view: View, pod: PodRecord): Ref {
  const { owner } = pod;
  if (!owner?.controller || !['ReplicaSet', StatefulSet.name, DaemonSet.name].includes(owner.kind)) {
    withhold(`${shortName(pod)} has no ReplicaSet, StatefulSet or DaemonSet that would create it again.`);
  }
  const controller = plainRef(owner);
  const found = read(workloadRecord(view, controller), nameOf(controller));
  if (found === 'absent' || found.deletedAt !== undefined) {
    withhold(`${nameOf(controller)} is deleted, so nothing would create ${shortName(pod)} again.`);
  }
  return controller;
}

/** Why a new pod could do better. Withholds the fix if it would be the same. */
function gainOf(context: PlanContext, pod: PodRecord): Gain {
  const { view } = context;
  const missing = missingClaimsOf(view, pod);
  if (missing.length > 0 && missing.every((claim) => statefulSetThatMakes(view, pod, claim))) {
    return {
      benefit: 'It also creates the missing PVC.',
      mitigation: true,
      loss: `It would start ${shortName(pod)} on an empty PVC, without its old data.`,
      warnings: missing.map((claim) => emptyClaim(view, claim)),
    };
  }
  if (statefulSetStuckOn(view, pod)) {
    return { benefit: "The new pod has the StatefulSet's current template, and the same PVCs.", warnings: [] };
  }
  return (
    gateGain(view, pod) ??
    containerGain(context, pod) ??
    drainGain(context, pod) ??
    pluginGain(context, pod) ??
    siblingGain(context, pod) ??
    withhold(`A new pod would be the same as ${shortName(pod)}, so replacing it would not help.`)
  );
}

function gateGain(view: View, pod: PodRecord): Gain | undefined {
  const { gates, namespace = '', createdAt = 0 } = pod;
  if (gates.length === 0) return undefined;
  if (gates.some((gate) => gate.startsWith('kueue.x-k8s.io/'))) {
    withhold(`${shortName(pod)} waits for its turn in Kueue, and a new pod would start at the back of the queue.`);
  }
  const later = read(view.find(podsInNamespace, namespace), `The pods in ${namespace}`).filter(
    (other) => (other.createdAt ?? 0) > createdAt + MINUTE && other.gates.some((gate) => gates.includes(gate)),
  );
  if (later.length > 0)
    withhold(`The gate also holds ${named(later)}, which came later, so it would hold a new pod too.`);
  return { benefit: 'The controller of its scheduling gate gets to see the new pod, in case it missed this one.' };
}

function drainGain(context: PlanContext, pod: PodRecord): Gain | undefined {
  const { view } = context;
  const node = pod.ready ? undefined : ifFound(view.get(Node, pod.nodeName ?? ''));
  const budget = node && drainOf(context, node)?.blocked.find((each) => each.pod.uid === pod.uid)?.budget;
  if (!budget) return undefined;
  const name = shortName(pod);
  if (askIntegrations(context, (each) => each.budgetAdvice?.(budget))) {
    withhold(`An operator keeps ${name} there with ${nameOf(budget)}, and knows best when it may go.`);
  }
  const crashes = pod.containers.some(({ reason }) => reason === 'CrashLoopBackOff');
  // One crashing sidecar makes a pod unready, while its database runs on.
  if (pod.claims.length > 0 && (!crashes || mainContainerRuns(pod)))
    withhold(`${name} is unready but running, and may be recovering its data, or voting in a quorum.`);
  if (!crashes && view.isFuture((pod.readySince ?? Infinity) + UNREADY_FOR))
    withhold(`${name} has only just turned unready.`);
  return {
    benefit: `The drain of ${node.name} can then go on. The new pod may be just as unready.`,
    warnings: [`This goes past ${nameOf(budget)}, which does not count an unready pod as serving.`],
    needsNoSuccessor: true,
    drains: true,
  };
}

function emptyClaim(view: View, ref: Ref): string {
  const [old] = byName(
    known(view.list(PersistentVolume)).filter(({ claim }) => claim && shortName(claim) === shortName(ref)),
  );
  return `The new ${nameOf(ref)} is empty.${old ? ` The old data may still be on PV ${old.name}, which the new pod will not use.` : ''}`;
}
