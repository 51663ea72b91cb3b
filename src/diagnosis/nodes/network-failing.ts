import { Event, Pod } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import { shortName } from '../../model/ref.ts';
import { scanner, WHOLE_CLUSTER } from '../engine/scanner.ts';
import { errorSignature, errorsOf, meaningOf } from '../engine/statements.ts';
import { nodeNamed } from '../engine/vertex.ts';
import { describeCommand, logsCommand, names, ROLLBACK_HARM, says } from '../engine/wording.ts';
import { isTerminating, podTrouble, waitingSince } from '../pods/pods.ts';
import { workloadOf } from '../workloads/workloads.ts';
import { networkPluginsFor, sandboxErrorOf } from './network-plugins.ts';

const RANGE_FULL = /no IP addresses available in range set/;
const OLD_BRIDGE = /already has an IP address different from/;

const NETWORK_FAULTS: readonly (readonly [RegExp, string])[] = [
  [
    /unauthorized/i,
    "Restart the network plugin's pod on the node: its token is refused, and a restart writes a new one. Running pods keep their networks.",
  ],
  [
    RANGE_FULL,
    "If the node runs fewer pods than its range has addresses, they have leaked: drain it, stop its containers, clear /var/lib/cni/networks and start it again. Clearing that under running pods hands out an IP address twice. If the range is really full, lower the node's maxPods.",
  ],
  [
    /failed to assign an IP address to container/,
    "Add free IP addresses to the node's subnet, or use prefix delegation. If the subnet has room, the machine is at its limit of network interfaces: lower its maxPods.",
  ],
  [
    /loadFlannelSubnetEnv|failed to load flannel|check that the \S+ container is running/,
    "Get the network plugin's pod running on the node: it writes the file that is missing. If that plugin was uninstalled, remove its config from /etc/cni/net.d.",
  ],
  [
    /failed to find plugin/,
    'Install the CNI binary that the error names on the node, in the directory that its container runtime uses.',
  ],
  [
    /Pod sandbox changed/,
    "The node cannot tear down the pod's old sandbox, most often because its network plugin fails. Search the kubelet's log for StopPodSandbox, which gives the error.",
  ],
  [
    OLD_BRIDGE,
    'Drain the node, and delete the bridge that the error names, or reboot it: the bridge still has an address from an earlier pod range.',
  ],
  [
    /no (available |free )?IP|assign an IP|allocate for range|IP addresses available|range is full|insufficient ?free ?addresses|IPAM/i,
    'The node cannot get an IP address for the pod. Check the free addresses in its subnet or pool, and look for addresses that deleted pods have leaked.',
  ],
];

/** Errors for which the network plugin is not to blame. */
const OTHER_FAULTS: typeof NETWORK_FAULTS = [
  [
    /(cannot find|failed to get) a network-?attachment-?definition|network-?attachment-?definition\S* \S+ not found/i,
    'Create the NetworkAttachmentDefinition that the pod names, or correct the name.',
  ],
  [
    /sandbox image|pause:/i,
    "The node cannot pull the runtime's sandbox (pause) image. Check its access to that registry.",
  ],
  [
    /no runtime for|RuntimeHandler/i,
    "The node's container runtime lacks the handler of the pod's RuntimeClass. Add it to the runtime's configuration, or keep these pods on nodes that have it.",
  ],
  [
    /no space left|too many open files|cannot allocate memory/i,
    'The node has run out of a kernel resource or of disk. Read its kernel log.',
  ],
];

/** The plugin is not to blame, or the fault is in the node's own files and devices. */
export function outlastsPlugin(error: string): boolean {
  return meaningOf(OTHER_FAULTS, error) !== undefined || RANGE_FULL.test(error) || OLD_BRIDGE.test(error);
}

function networkAdvice(errors: readonly string[], nodeName: string, plugin: PodRecord | undefined): string {
  const advice = meaningOf(NETWORK_FAULTS, ...errors);
  if (!plugin) return advice ?? `Check the network plugin and the container runtime on ${nodeName}.`;
  return advice
    ? `${advice} On ${nodeName} the network plugin's pod is ${shortName(plugin)}.`
    : `Read the log of the network plugin's pod ${shortName(plugin)}.`;
}

export const networkFailing = scanner({
  type: 'network-failing',
  topic: 'nodes',
  severity: 'warning',
  after: 5 * MINUTE,
  reference: {
    when: 'Pod sandboxes cannot be set up or torn down.',
    cause:
      "The Node; for one error on several nodes, the network plugin's DaemonSet if the error is the network's, else `Cluster/all`",
  },
  kinds: [Pod],
  needs: [Event],
  breaksCircles: true,

  classify({ view }, pod) {
    const { nodeName = '' } = pod;
    const error = sandboxErrorOf(view, pod);
    return (
      error !== undefined && { cause: nodeNamed(nodeName), nodeName, error, since: pod.deletedAt ?? waitingSince(pod) }
    );
  },

  shares: [
    {
      // Setting up and tearing down word one fault differently, and end alike.
      key: ({ error }) => errorSignature(error.slice(-60)).split(' ').slice(-3).join(' ') || 'any',
      cause(group, scan) {
        if (meaningOf(OTHER_FAULTS, group[0].error)) return WHOLE_CLUSTER;
        const [plugin] = distinct(group.map(({ nodeName }) => nodeName)).flatMap((name) =>
          networkPluginsFor(scan, name, group[0].error),
        );
        return (plugin && workloadOf(scan.view, plugin)) ?? WHOLE_CLUSTER;
      },
      fewest: 2,
    },
  ],

  explain(scan, roots) {
    const [{ subject: pod, nodeName, error, since }] = roots;
    const nodes = distinct(roots.map((each) => each.nodeName)).sort();
    const where = nodes.length > 1 ? count(nodes.length, 'node') : nodeName;
    const verb = isTerminating(pod) ? 'torn down' : 'set up';
    const otherFault = meaningOf(OTHER_FAULTS, error);
    const [plugin] = otherFault ? [] : networkPluginsFor(scan, nodeName, error);
    const broken = plugin && !plugin.ready ? `${shortName(plugin)} ${podTrouble(plugin)}` : undefined;
    return {
      title: `Pod ${otherFault ? 'sandboxes' : 'networks'} cannot be ${verb} on ${where}`,
      chain: [
        { text: `${shortName(pod)} cannot ${isTerminating(pod) ? 'terminate' : 'start'}`, since },
        { text: `its sandbox cannot be ${verb} on ${nodeName}` },
        ...(broken ? [{ text: `the network plugin ${broken}` }] : []),
      ],
      explanation: [
        `The sandbox of ${names(roots.map(({ subject }) => subject))} cannot be ${verb} on ${listed(nodes)}.`,
        says('The kubelet', error, 'Sandbox error'),
        broken && `The network plugin ${broken}.`,
      ],
      advice: [
        otherFault ?? networkAdvice([...errorsOf(scan.view, pod), error], nodeName, plugin),
        nodes.length > 1
          ? plugin && 'Try any restart of the plugin on one node first.'
          : 'A cordon keeps new pods away from the node meanwhile.',
      ],
      harm: isTerminating(pod)
        ? 'Do not force-delete the pods: that leaves their sandboxes and IP addresses behind.'
        : ROLLBACK_HARM,
      commands: [describeCommand(pod), ...(plugin ? [logsCommand(plugin)] : [])],
      affected: plugin && broken ? [plugin] : [],
    };
  },
});
