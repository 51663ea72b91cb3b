import { podsOnNode } from '../../cluster/indexes.ts';
import { Event, Pod } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { known } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import type { Severity } from '../../model/incident.ts';
import { byName, formatRef, shortName } from '../../model/ref.ts';
import { oncePerScan } from '../engine/context.ts';
import { driverNamed, scanner } from '../engine/scanner.ts';
import { withoutNames } from '../engine/statements.ts';
import { nameOf, nodeNamed, type Scan } from '../engine/vertex.ts';
import { DELETE_PVC_HARM, describeCommand, inspectCommand, names, says } from '../engine/wording.ts';
import { isLive, podTrouble, unsettledPods, waitingSince } from '../pods/pods.ts';
import { workloadOf } from '../workloads/workloads.ts';
import { callSignature, driverAdvice } from './driver-errors.ts';
import { knownMountError, type MountSite } from './mount-errors.ts';
import { mountFailureOf, type MountFault } from './mount-faults.ts';
import { volumeLabel } from './volumes.ts';

const SEVERITIES: Record<MountFault['sort'], Severity> = {
  source: 'warning',
  ownership: 'notice',
  driver: 'critical',
  nfs: 'critical',
  other: 'critical',
};

const SLOW_OWNERSHIP =
  ' If the pod sets fsGroup, the kubelet may only be changing the owner of a great many files, which fsGroupChangePolicy: OnRootMismatch avoids.';

function nodePluginOf({ view }: Scan, { nodeName = '' }: PodRecord, { driver }: MountFault): PodRecord | undefined {
  const plugins = byName(known(view.find(podsOnNode, nodeName))).filter(
    (pod) => isLive(pod) && pod.storagePlugin?.operations.includes('mount'),
  );
  return plugins.find(({ storagePlugin }) => driver && storagePlugin?.drivers.includes(driver));
}

function siteOf(scan: Scan, pod: PodRecord, fault: MountFault): MountSite {
  const { need: { volume } = {}, driver, cause, error = '' } = fault;
  const plugin = nodePluginOf(scan, pod, fault);
  const server = cause.kind === 'NFSServer' ? cause.name : /[\s"]\/\/([\w.-]+)\//.exec(error)?.[1];
  return {
    node: pod.nodeName ?? 'the node',
    plugin: plugin ? `the pod ${shortName(plugin)}` : `the node plugin of ${driver ?? 'the driver'} on ${pod.nodeName}`,
    volume: volume ? nameOf(volume) : 'the volume',
    secret: volume?.mountSecret ? `Secret ${volume.mountSecret}` : "the volume's Secret",
    server: server ?? 'the file server',
  };
}

/** Storage that runs in the cluster, such as OpenEBS or JuiceFS, names the pods that serve a volume after its PV. */
const unreadyServers = oncePerScan((scan: Scan) =>
  groupBy(
    byName(unsettledPods(scan).filter((pod) => isLive(pod) && !pod.ready && pod.name.includes('pvc-'))),
    ({ name }) => /pvc-[\da-f-]{36}/.exec(name)?.[0] ?? '',
  ),
);

function serversOf(scan: Scan, { need, sort }: MountFault): readonly PodRecord[] {
  const name = (sort === 'other' || sort === 'nfs') && need?.volume?.name;
  return (name && unreadyServers(scan).get(name)) || [];
}

/** What the state of the volume's own servers, or else the error, says to do. */
function cureFor(scan: Scan, pod: PodRecord, fault: MountFault): { advice: string; harm?: string } | undefined {
  const [server] = serversOf(scan, fault);
  if (server) {
    return {
      advice: `Get ${shortName(server)} running first, as it serves this volume: read its log. If replicas have diverged, keep the one with the newest data, and let the others rebuild from it.`,
      harm: 'Do not run fsck, wipe every replica or delete the PVC while the storage is down: each can destroy the data.',
    };
  }
  const meaning = knownMountError(fault.error, fault.otherError);
  return (
    meaning && {
      advice: meaning.advice(siteOf(scan, pod, fault)),
      ...(meaning.harm && { harm: fault.need ? `${meaning.harm} ${DELETE_PVC_HARM}` : meaning.harm }),
    }
  );
}

function wordsFor(scan: Scan, pod: PodRecord, fault: MountFault): { root: string; advice: string; harm?: string } {
  const { sort, cause, driver, error = '' } = fault;
  const name = shortName(cause);
  switch (sort) {
    case 'source':
      return {
        root: `the ${cause.kind} ${name} ${error.includes('non-existent') ? 'lacks a key that is asked for' : 'does not exist'}`,
        advice: `Create or fix the ${cause.kind} ${cause.name}, or whatever should have made it, such as a Helm hook or an operator. The pods then start by themselves.`,
      };
    case 'driver':
      return driver?.startsWith('kubernetes.io/') || /helper program|unknown filesystem type/.test(error)
        ? {
            root: `${name} lacks the mount helper or kernel module for this file system`,
            advice: `Install the mount helper for this file system on ${name}: nfs-common or nfs-utils for NFS, cifs-utils for SMB. Add it to the node's image too.`,
            harm: DELETE_PVC_HARM,
          }
        : {
            root: `${name} lacks the driver${driver ? ` ${driver}` : ''}`,
            advice: `Check that the driver's node plugin runs on ${name}, tolerates its taints and uses the kubelet's directory. If it does, restart it, so that it registers again.`,
            harm: DELETE_PVC_HARM,
          };
    case 'nfs':
      return {
        root: `mounts from the NFS server ${name} fail`,
        advice: /denied|no such file|not permitted/i.test(withoutNames(error))
          ? `Check that ${name} exports that path, and to the nodes' addresses.`
          : `Check that ${name} is up, and that the nodes can resolve it and reach port 2049. The kubelet mounts from the node, not from inside the pod's network.`,
        harm: 'Do not restart the pods: that does not help, and a pod that has the share mounted may hang as it stops.',
        ...cureFor(scan, pod, fault),
      };
    case 'ownership':
      return {
        root: `the kubelet is still changing the owner of every file in ${name} to match fsGroup`,
        advice:
          'Leave the pod alone: it starts when that is done. Set fsGroupChangePolicy: OnRootMismatch to skip this next time.',
        harm: 'Do not delete the pod: the change would start again from the first file.',
      };
    case 'other':
      return {
        root: cause.kind === 'Pod' ? `a volume of ${name} does not mount` : `PVC ${name} does not mount`,
        advice:
          driverAdvice(scan, error) ??
          `Read the log of ${fault.need?.volume?.csi ? `${siteOf(scan, pod, fault).plugin}, and of ` : ''}the kubelet on ${pod.nodeName}.${/timed out waiting/.test(error) ? SLOW_OWNERSHIP : ''}`,
        harm: cause.kind === 'Pod' ? undefined : DELETE_PVC_HARM,
        ...cureFor(scan, pod, fault),
      };
  }
}

function sourceReason({ cause, error = '' }: MountFault): string {
  if (error.includes('non-existent')) return 'key-missing';
  return cause.kind === 'ConfigMap' ? 'configmap-missing' : 'secret-missing';
}

export const mountFailing = scanner({
  type: 'mount-failing',
  topic: 'volumes',
  severity: 'critical',
  after: 5 * MINUTE,
  reference: {
    when: 'A pod still waits, and its mounts fail.',
    cause:
      "What the failures share: `NFSServer/<host>`, a missing Secret, ConfigMap or SecretProviderClass, or the Node that lacks the driver; the Node or driver, for one error on three or more volumes, or on two if it is known to be the node's; else the PVC; with no PVC, the Pod, or the workload of several",
    severity: 'Critical; warning for a Secret or ConfigMap; notice while the ownership of files is being changed',
    reasons: ['secret-missing', 'configmap-missing', 'key-missing'],
  },
  kinds: [Pod],
  needs: [Event],

  classify(scan, pod) {
    const fault = mountFailureOf(scan, pod);
    if (!fault) return undefined;
    const reason = fault.sort === 'source' ? sourceReason(fault) : undefined;
    return {
      cause: fault.cause,
      fault,
      reason,
      severity: SEVERITIES[fault.sort],
      since: waitingSince(pod),
      routine: true,
    };
  },

  shares: [
    {
      // Replicas have the same inline volumes, so one that fails in all of them is a fault of their template.
      key: ({ subject, cause }, { view }) => cause === subject && formatRef(workloadOf(view, subject) ?? subject),
      cause: ([{ subject }], { view }) => workloadOf(view, subject),
      fewest: 2,
    },
    {
      key: ({ fault: { sort, driver, error } }) =>
        (sort === 'other' || sort === 'driver') && driver && `${driver} ${callSignature(error)}`,
      cause(group) {
        const [node = '', ...others] = distinct(group.map(({ subject }) => subject.nodeName));
        return others.length === 0 ? nodeNamed(node) : driverNamed(group[0].fault.driver);
      },
      fewest: 3,
    },
    {
      key({ subject, cause, fault }) {
        const meaning = cause.kind === 'PersistentVolumeClaim' && knownMountError(fault.error);
        return meaning && meaning.ofNode && `${subject.nodeName} ${meaning.pattern.source}`;
      },
      cause: ([{ subject }]) => nodeNamed(subject.nodeName ?? ''),
      fewest: 2,
    },
  ],

  explain(scan, roots) {
    const { subject: pod, fault, since } = roots.find((each) => each.fault.sort !== 'ownership') ?? roots[0];
    const { need, error, otherError } = fault;
    const { root: own, advice, harm } = wordsFor(scan, pod, fault);
    const claims = distinct(roots.map((each) => each.fault.need?.claim));
    const nodes = distinct(roots.map(({ subject }) => subject.nodeName)).sort();
    const isShared = fault.sort === 'other' && claims.length > 1;
    const root = isShared ? `${count(claims.length, 'volume')} do not mount on ${listed(nodes, 2)}` : own;
    const servers = distinct(roots.flatMap((each) => serversOf(scan, each.fault)));
    const [server] = servers;
    const logged = server ?? nodePluginOf(scan, pod, fault);
    const pods = roots.map(({ subject }) => subject);
    const volume = need && volumeLabel(need.claim, need.volume);
    return {
      title:
        fault.sort === 'ownership'
          ? `${names(pods, 1)} waits while its files change owner`
          : `${pods.length > 1 ? count(pods.length, 'pod') : shortName(pod)} cannot start: ${root}`,
      chain: [
        { text: `${shortName(pod)} cannot start`, since },
        { text: `waits for ${volume ?? 'a volume'} to mount on ${pod.nodeName}` },
        { text: root },
      ],
      explanation: [
        `${names(pods)} cannot start, because ${root}.`,
        volume && `It waits for ${volume} on ${pod.nodeName}.`,
        server && `The volume's own storage is down: ${shortName(server)} ${podTrouble(server)}.`,
        servers.length > 1 && `Its other replicas or servers are not ready either: ${names(servers.slice(1))}.`,
        says('The kubelet', error, 'Mount error'),
        says('It also', otherError, 'Mount error'),
        !error &&
          fault.sort !== 'driver' &&
          'No event is left to confirm it: a very slow image pull would look the same.',
      ],
      advice: [advice],
      harm,
      commands: [describeCommand(pod), ...(logged ? [inspectCommand(logged)] : [])],
      affected: [...claims, ...servers],
    };
  },
});
