import { Node, Pod } from '../../cluster/kinds.ts';
import type { Taint } from '../../cluster/records/nodes.ts';
import { ifFound, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { compareTimes, distinct, groupBy } from '../../lib/order.ts';
import { listed } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import { compareRefs, type Ref, shortName } from '../../model/ref.ts';
import { tolerates } from '../../scheduling/constraints.ts';
import { waitersOn } from '../engine/graph.ts';
import { scanner, type Story } from '../engine/scanner.ts';
import { nameOf, type Scan } from '../engine/vertex.ts';
import { describeCommand, inspectCommand, says } from '../engine/wording.ts';
import { podTrouble, waitingSince } from '../pods/pods.ts';
import { workloadRecord } from '../workloads/workloads.ts';
import { DRIVER_REASONS, type DriverFault } from './drivers.ts';
import { SIDECARS } from './sidecars.ts';
import { type FailedCall, failedCallOf, storageEdgesOf } from './storage-calls.ts';

/** The oldest call to each driver or backend that this object keeps from being answered. A node has types of its own. */
export function callsWaitingOn(scan: Scan, ref: Ref): FailedCall[] {
  const calls = distinct(waitersOn(scan, ref).map(({ object }) => object && failedCallOf(scan, object)));
  if (calls.length === 0) return calls;
  const own = calls.filter(
    ({ waiter }) => ref.kind !== Node.name && storageEdgesOf(scan, waiter).some(({ on }) => compareRefs(on, ref) === 0),
  );
  const byFault = groupBy(
    own.sort((a, b) => compareTimes(a.since, b.since)),
    ({ driver, backend }) => driver ?? backend?.object,
  );
  return [...byFault.values()].map(([oldest]) => oldest);
}

const HARM =
  'Do not drain or reboot nodes, or delete the waiting pods or their VolumeAttachments: each pod that moves needs the driver too.';

export const driverDown = scanner({
  type: 'driver-down',
  topic: 'volumes',
  severity: 'notice',
  after: 5 * MINUTE,
  reference: {
    when: 'Volumes wait, and their driver does not work: its pods crash or are missing, a sidecar does not renew its Lease, it was uninstalled, or its creates, attaches and detaches fail alike.',
    cause: "The driver's workload, or else `CSIDriver/<name>`",
    reasons: DRIVER_REASONS,
    severity: 'That of what waits',
  },
  needs: [Pod],
  breaksCircles: true,

  classify: (scan, ref) =>
    callsWaitingOn(scan, ref).flatMap(({ driver: fault, call: { driver, operation }, since }) =>
      fault
        ? { cause: fault.workload, reason: fault.reason, fault, driver, operation, since, borrowedClock: true }
        : [],
    ),

  explain({ view }, roots) {
    const [{ cause, fault, driver, operation }] = roots;
    if (fault.reason) return storyOf(fault, driver, SIDECARS[operation].name);
    const [pod] = fault.pods;
    const nodes = distinct(roots.map((each) => each.fault.nodeName)).sort();
    const where = nodes.length > 0 ? ` on ${listed(nodes, 2)}` : '';
    const taint = pod ? undefined : untoleratedTaint(view, fault);
    const state = pod
      ? `${shortName(pod)} ${podTrouble(pod)}`
      : `${nameOf(cause)} has no pod${where}${taint ? `: it does not tolerate the taint ${taint.key}` : ''}`;
    const missing = taint
      ? `Add a toleration for ${taint.key} to ${nameOf(cause)}. Leave the taint, which is there for a reason.`
      : ifFound(workloadRecord(view, cause))?.wanted === 0 && nodes.length === 0
        ? `Scale ${nameOf(cause)} up: it is set to 0 replicas.`
        : `Check the replicas, node selector and events of ${nameOf(cause)}.`;
    return {
      title: `The storage driver ${driver} is down${where}`,
      chain: [{ text: state, since: pod && waitingSince(pod) }],
      explanation: [
        `${nameOf(cause)} runs the ${nodes.length > 0 ? 'node plugin' : 'controller'} of ${driver}, and ${state}.`,
      ],
      advice: [
        pod
          ? `Fix what stops ${shortName(pod)}: its log or its events say what. If ${nameOf(cause)} was just changed, roll it back. If not, check the driver's credentials.`
          : missing,
        'The volumes go on by themselves once the driver runs.',
      ],
      harm: HARM,
      commands: [pod ? inspectCommand(pod) : describeCommand(cause)],
    };
  },
});

/** For a driver that does not work, though none of its pods fails. */
function storyOf({ reason, pods, lease, error, workload }: DriverFault, driver: string, sidecar: string): Story {
  const [pod] = pods;
  const controller = pod && pods.length === 1 ? `the pod ${shortName(pod)}` : `the controller of ${driver}`;
  const restart = `Restart ${controller}. That does not touch mounted disks.`;
  const stale = `its ${sidecar} does not renew the leader Lease ${lease && shortName(lease)}`;
  const { state, sign, advice } = {
    frozen: lease
      ? { state: 'is frozen', sign: stale, advice: restart }
      : {
          state: 'does not answer',
          sign: `its ${sidecar} reports neither a result nor an error`,
          advice: `${restart} If that does not help, look in the log of its ${sidecar} for a leader Lease that it cannot take.`,
        },
    leaderless: {
      state: 'has no leader',
      sign: stale,
      advice: pod
        ? `Give the service account of ${nameOf(workload)} the right to get, create and update Leases in ${lease?.namespace}. A restart is unlikely to help: a new or standby ${sidecar} has not taken the Lease either. If it has that right, its log in ${shortName(pod)} says what else stops it.`
        : `Start ${controller} again, with its ${sidecar}. If your provider runs it, ask them.`,
    },
    'not-answering': {
      state: 'does not answer',
      sign: 'its calls for different steps and nodes all get no answer',
      advice: `${restart} If calls still time out, check that the storage system is up, and that the controller can reach it.`,
    },
    refused: {
      state: 'is refused by its storage system',
      sign: 'its calls for different steps and nodes are all refused',
      advice: `Renew the credentials of ${driver}, or give it the permission that the error names.`,
    },
    uninstalled: {
      state: 'is not installed',
      sign: 'no node has it registered, and nothing answers for it',
      advice: `Install ${driver} again, and keep it until its volumes are gone. It will at once delete the disk of each Released PV with reclaim policy Delete, so first set Retain on any that you need.`,
    },
  }[reason ?? 'frozen'];
  return {
    title: `The storage driver ${driver} ${state}`,
    chain: [{ text: `${driver} ${state}`, since: lease?.renewedAt }, { text: sign }],
    explanation: [
      `${driver} ${state}: ${sign}.`,
      pod?.ready && `Its controller pod ${shortName(pod)} is Ready all the same.`,
      says('The driver', error, 'Driver error'),
    ],
    advice: [advice],
    harm:
      reason === 'uninstalled'
        ? 'Do not remove the finalizers of its PVs or VolumeAttachments: the disks would stay attached, and still cost money.'
        : HARM,
    commands: distinct([
      pod && kubectl('logs', pod.name, '-n', pod.namespace ?? '', '--all-containers', '--tail=50'),
      lease && describeCommand(lease),
      kubectl('get', 'volumeattachments'),
    ]),
  };
}

function untoleratedTaint(view: View, { workload, nodeName = '' }: DriverFault): Taint | undefined {
  const template = ifFound(workloadRecord(view, workload))?.template;
  const taints = ifFound(view.get(Node, nodeName))?.taints ?? [];
  // A DaemonSet's pods are given tolerations for the taints of Kubernetes itself.
  return (
    template &&
    taints.find(
      (taint) =>
        taint.effect !== 'PreferNoSchedule' &&
        !taint.key.startsWith('node.kubernetes.io/') &&
        !tolerates(template, taint),
    )
  );
}
