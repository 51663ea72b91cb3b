import { podsOnNode } from '../../cluster/indexes.ts';
import { Node } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import { known } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { count } from '../../lib/words.ts';
import type { Link } from '../../model/incident.ts';
import { shortName } from '../../model/ref.ts';
import { scanner, type Story } from '../engine/scanner.ts';
import { conditionText } from '../engine/statements.ts';
import type { Scan } from '../engine/vertex.ts';
import { describeCommand, evidence, names, podsOnNodeCommand, says } from '../engine/wording.ts';
import { isEvicted, podTrouble } from '../pods/pods.ts';
import { aboutCertificates, holdingsOf, isDown, isFlapping } from './down-nodes.ts';
import { networkPluginAdvice, networkPluginsFor, waitsForNodeNetwork } from './network-plugins.ts';
import { removalOf, updateOf } from './node-activity.ts';
import { isFenced, readiness, readinessSince } from './nodes.ts';
import { proofOfPowerOff, wasLeftOff } from './powered-off.ts';

const REASONS = [
  [
    /runtime (is down|status check)|runtime.*(not running|unreachable)/i,
    'runtime-down',
    'its container runtime is down',
  ],
  [/PLEG/, 'pleg-unhealthy', 'its container runtime hangs (PLEG is not healthy)'],
  [/network|cni/i, 'network-not-ready', 'its network plugin is not ready'],
] as const;

const DOWN_REASONS = ['kubelet-silent', 'powered-off', ...REASONS.map(([, reason]) => reason)];

const FORCE_DELETE_HARM =
  'Do not force-delete its pods or delete their VolumeAttachments. If the machine still runs, two copies write to one disk and corrupt it.';

export const nodeDown = scanner({
  type: 'node-down',
  topic: 'nodes',
  severity: 'warning',
  after: 5 * MINUTE,
  reference: {
    when: 'A node is not Ready. One that is being removed counts only while it holds a volume.',
    after: '5m; 30m if it is cordoned or being updated and holds no volume',
    cause: 'The Node',
    severity: 'Critical if it holds a volume, else warning',
    reasons: DOWN_REASONS,
  },
  kinds: [Node],

  classify(scan, node) {
    if (!isDown(scan, node)) return undefined;
    const { holdsVolume } = holdingsOf(scan, node);
    const planned = !holdsVolume && (node.cordoned || updateOf(scan, node));
    return {
      reason: downReason(scan, node),
      severity: holdsVolume ? 'critical' : 'warning',
      after: wasLeftOff(scan, node) && !isFenced(node) ? 0 : (planned ? 30 : 5) * MINUTE,
      since: readinessSince(node),
      // Each dip of a flapping node would otherwise open and close an incident of its own.
      routine: isFlapping(scan, node),
    };
  },

  explain(scan, [{ subject: node, since, reason }]) {
    const { pods, volumes, holdsVolume } = holdingsOf(scan, node);
    const ready = conditionText(conditionOf(node, 'Ready'));
    const activity = removalOf(scan, node) ?? updateOf(scan, node);
    const silent = readiness(node) === 'Unknown';
    const state = silent ? 'down' : 'NotReady';
    const held = volumes.length > 0 ? count(volumes.length, 'volume') : 'volumes';
    const used = pods.some(({ claims }) => claims.length > 0);
    const plugin =
      reason === 'network-not-ready' ? networkPluginsFor(scan, node.name).find((pod) => !pod.ready) : undefined;
    const proof = proofOfPowerOff(scan, node);
    const leftOff = wasLeftOff(scan, node);
    const isOff = leftOff || proof !== undefined;
    return {
      title: holdsVolume
        ? `${node.name} is ${state} and holds ${held}`
        : `${node.name} is ${state}${isFenced(node) ? ', and fenced' : ''}`,
      chain: chainOf(scan, node, since),
      explanation: [
        silent
          ? `${node.name} sends no heartbeat.${isOff ? '' : ' It may be off, or only cut off from the network and still running its pods.'}`
          : `${node.name} is NotReady, but its kubelet still reports, so its pods may still be running.`,
        says('Its Ready condition', ready, 'Ready condition'),
        plugin && `Its network plugin ${shortName(plugin)} ${podTrouble(plugin)}.`,
        leftOff && 'stuckbot powered it off.',
        proof && `The machine is shut down: ${proof.by} reported that after the last heartbeat (${proof.field}).`,
        activity ? `It is ${activity.text}.` : node.cordoned && 'It is cordoned.',
        volumes.length > 0 &&
          `It holds ${names(volumes)}. No other pod can use a volume while the old pod may be writing to it.`,
        isFenced(node) && 'It already has the out-of-service taint.',
        silent && aboutCertificates(scan),
      ],
      ...(silent ? whenSilent(node, { holdsVolume, used, isOff }) : whenReporting(scan, node, reason)),
      evidence: [evidence('Provider ID', node.providerId)],
      commands: [describeCommand(node), podsOnNodeCommand(node.name)],
      affected: [...pods, ...volumes, ...known(scan.view.find(podsOnNode, node.name)).filter(isEvicted)],
    };
  },
});

function chainOf(scan: Scan, node: NodeRecord, since: number | undefined): Link[] {
  const { holdsVolume } = holdingsOf(scan, node);
  const proof = proofOfPowerOff(scan, node);
  const stopped = proof ? `, and ${proof.by} reports it stopped` : '';
  const reported = REASONS.find(([, reason]) => reason === downReason(scan, node))?.[2] ?? 'its kubelet says so';
  const root = {
    text: `${node.name} is NotReady${readiness(node) === 'Unknown' ? `${stopped}, no heartbeat` : `: ${reported}`}`,
    since,
  };
  if (isFenced(node)) return holdsVolume ? [root] : [root, { text: 'it is fenced, and holds no volume' }];
  return mayBeWriting(scan, node) ? [root, { text: 'Kubernetes will not release its volumes by itself' }] : [root];
}

function mayBeWriting(scan: Scan, node: NodeRecord): boolean {
  return holdingsOf(scan, node).pods.some((pod) => pod.claims.length > 0 && !waitsForNodeNetwork(node, pod));
}

function downReason(scan: Scan, node: NodeRecord): string | undefined {
  if (readiness(node) === 'Unknown') return proofOfPowerOff(scan, node) ? 'powered-off' : 'kubelet-silent';
  const message = conditionOf(node, 'Ready')?.message ?? '';
  return REASONS.find(([pattern]) => pattern.test(message))?.[1];
}

function whenSilent(
  node: NodeRecord,
  { holdsVolume, used, isOff }: Record<'holdsVolume' | 'used' | 'isOff', boolean>,
): Pick<Story, 'advice' | 'harm'> {
  const look = `Check the machine${node.providerId ? ` (${node.providerId})` : ''} in its console. Start it or its kubelet if you can.`;
  if (isFenced(node)) {
    return {
      advice: [
        holdsVolume && 'What is still there tolerates the taint, has a finalizer, or waits for its driver to detach.',
        'Repair or replace the machine. Keep it off until its volumes have moved. Unfence the node once it is Ready.',
      ],
    };
  }
  if (!holdsVolume) return { advice: [look, 'If it is gone for good, remove it with the tool that created it.'] };
  return {
    advice: [
      look,
      used
        ? `If you cannot, ${isOff ? '' : 'make sure that it is powered off. Then '}fence the node, so that its pods and volumes can move.`
        : "No pod there uses its volumes any more, so Kubernetes detaches them after about 6 minutes, unless forced detach is switched off. If they stay, check that the driver's controller runs on a healthy node.",
      'Delete the machine only after its disks are detached: some platforms delete attached disks with it.',
    ],
    harm: FORCE_DELETE_HARM,
  };
}

const ETCD_ROLE = /^node-role\.kubernetes\.io\/(etcd|control-?plane|master)$/;

function whenReporting(scan: Scan, node: NodeRecord, reason: string | undefined): Pick<Story, 'advice' | 'harm'> {
  const mayRunEtcd = Object.keys(node.labels).some((key) => ETCD_ROLE.test(key));
  // Powering off cures no network plugin, and is worth it only to free a volume.
  if (reason === 'network-not-ready' && !mayBeWriting(scan, node)) return { advice: [networkPluginAdvice(scan, node)] };
  return {
    advice: [
      reason === 'network-not-ready'
        ? networkPluginAdvice(scan, node)
        : reason
          ? `Restart the container runtime on ${node.name}. With containerd or CRI-O its containers keep running. If the fault comes back, read the runtime's log, and look for a full disk or a hung mount.`
          : `Log in to ${node.name}, and read the logs of the kubelet and the container runtime. Restarting the runtime often fixes it.`,
      'If you cannot fix it, power it off. It can be fenced once its heartbeat has stopped.',
      mayRunEtcd && 'It may still vote in etcd, so check first that the other members have a quorum without it.',
    ],
    harm: FORCE_DELETE_HARM,
  };
}
