import { Node } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import { known } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { groupBy } from '../../lib/order.ts';
import { count } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import { byName, type Ref } from '../../model/ref.ts';
import { oncePerScan } from '../engine/context.ts';
import { scanner, type Story, WHOLE_CLUSTER } from '../engine/scanner.ts';
import { conditionText } from '../engine/statements.ts';
import type { Scan } from '../engine/vertex.ts';
import { inspectCommand, names, says } from '../engine/wording.ts';
import {
  aboutCertificates,
  APPROVE_CERTIFICATES,
  downNodes,
  excuseOf,
  holdingsOf,
  pendingKubeletRequests,
} from './down-nodes.ts';
import { lacksNetwork, networkPluginAdvice, networkPluginsFor } from './network-plugins.ts';
import { downTogether, readiness, readinessSince, zoneOf } from './nodes.ts';

const FEWEST = 3;

/** Splits the down nodes of a place into those that are part of an outage there and the rest. */
function split(down: readonly NodeRecord[], total: number): { lost: NodeRecord[]; rest: readonly NodeRecord[] } {
  const together = new Set(downTogether(down));
  if (together.size < FEWEST || together.size * 3 <= total) return { lost: [], rest: down };
  const { lost, rest } = split(
    down.filter((node) => !together.has(node)),
    total,
  );
  return { lost: [...together, ...lost], rest };
}

function nodesIn(scan: Scan, place: Ref): readonly NodeRecord[] {
  const nodes = known(scan.view.list(Node)).filter((node) => !excuseOf(scan, node));
  return place.kind === 'Zone' ? nodes.filter((node) => zoneOf(node) === place.name) : nodes;
}

/** For each node that is part of an outage, the cluster or the zone. */
const outages = oncePerScan((scan: Scan) => {
  const all = nodesIn(scan, WHOLE_CLUSTER);
  // Nodes that join a cluster with no network plugin share that fault, however far apart they join.
  const hasNoNetwork = all.length > 1 && all.every(lacksNetwork);
  const { lost, rest } = hasNoNetwork ? { lost: downNodes(scan), rest: [] } : split(downNodes(scan), all.length);
  const inZones = [...groupBy(rest, (node) => zoneOf(node) ?? '')].flatMap(([name, down]) => {
    const zone = { kind: 'Zone', name };
    const isEnough = name && down.length >= FEWEST;
    return isEnough ? split(down, nodesIn(scan, zone).length).lost.map((node) => [node, zone] as const) : [];
  });
  return new Map<NodeRecord, Ref>([...lost.map((node) => [node, WHOLE_CLUSTER] as const), ...inZones]);
});

function withoutNetwork(scan: Scan, node: NodeRecord, share: string): Story {
  const title = `${share} are NotReady: they have no pod network`;
  const [plugin] = networkPluginsFor(scan, node.name);
  return {
    title,
    chain: [{ text: title, since: readinessSince(node) }],
    explanation: [
      `${title}. The machines run, and their kubelets report.`,
      says(`The kubelet of ${node.name}`, conditionText(conditionOf(node, 'Ready'))),
    ],
    advice: [networkPluginAdvice(scan, node)],
    harm: 'Do not reboot, fence or delete the nodes: the fault is not in the machines.',
    commands: [plugin ? inspectCommand(plugin) : kubectl('get', 'daemonsets', '-A')],
  };
}

export const massOutage = scanner({
  type: 'mass-outage',
  topic: 'nodes',
  severity: 'critical',
  after: 5 * MINUTE,
  reference: {
    when: 'Three or more nodes went down within 30m of each other, and are over a third of the cluster or else of a zone. Or no node has a pod network.',
    cause: '`Cluster/all` or `Zone/<name>`',
  },
  kinds: [Node],

  classify: (scan, node) => outages(scan).has(node) && { cause: outages(scan).get(node), since: readinessSince(node) },

  explain(scan, roots) {
    const [{ cause, since }] = roots;
    const nodes = byName(roots.map(({ subject }) => subject));
    const holdings = nodes.map((node) => holdingsOf(scan, node));
    const volumes = holdings.flatMap((each) => each.volumes);
    const reporting = nodes.find((node) => readiness(node) === 'False');
    const inZone = cause.kind === 'Zone';
    const share = `${nodes.length} of ${count(nodesIn(scan, cause).length, 'node')}${inZone ? ` in zone ${cause.name}` : ''}`;
    const affected = [...holdings.flatMap((each) => each.pods), ...volumes];
    if (reporting && nodes.every(lacksNetwork)) return { ...withoutNetwork(scan, reporting, share), affected };
    return {
      title: `${share} are down`,
      chain: [
        { text: `${share} went NotReady together`, since },
        ...(pendingKubeletRequests(scan).length > 0
          ? [{ text: 'kubelets wait for their certificate requests to be approved' }]
          : []),
      ],
      explanation: [
        `${names(nodes, 6)} went down together.`,
        'So many at once points to something that they share, such as the network, power or the way to the API server. Their pods may still be running.',
        aboutCertificates(scan),
        reporting && says(`The kubelet of ${reporting.name}`, conditionText(conditionOf(reporting, 'Ready'))),
        volumes.length > 0 && `They hold ${count(volumes.length, 'volume')}.`,
      ],
      advice: [
        aboutCertificates(scan) && APPROVE_CERTIFICATES,
        inZone
          ? `Check the provider's status, the network and the power in ${cause.name}.`
          : "Check the network, the API server's load balancer, the kubelets' certificates, and any change that was just rolled out.",
        'Fence a node only after you have seen that it is powered off, and one at a time.',
      ],
      harm: 'Do not delete the nodes or force-delete their pods. If the nodes still run, that starts second copies on the same data.',
      commands: [kubectl('get', 'nodes', '-L', 'topology.kubernetes.io/zone')],
      affected,
    };
  },
});
