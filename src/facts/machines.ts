import type { MachineRecord, NodeRecord } from '../cluster/records/index.ts';
import { isFound, known, type Lookup, type View } from '../cluster/view.ts';

/** An object that a Node names as standing behind it. */
export interface Named {
  readonly kind: 'OpenShiftMachine' | 'ClusterApiMachine' | 'BareMetalHost' | 'NodeClaim';
  readonly name: string;
  readonly namespace?: string;
}

export function namedMachine({ annotations }: NodeRecord): Named | undefined {
  const [namespace, name] = annotations['machine.openshift.io/machine']?.split('/') ?? [];
  if (name) return { kind: 'OpenShiftMachine', namespace, name };
  const machine = annotations['cluster.x-k8s.io/machine'];
  const home = annotations['cluster.x-k8s.io/cluster-namespace'];
  return machine && home ? { kind: 'ClusterApiMachine', namespace: home, name: machine } : undefined;
}

/** From a provider id such as `baremetalhost:///namespace/host/uid` or `metal3://namespace/host/machine`. */
export function namedHost({ providerId = '' }: NodeRecord): Named | undefined {
  const [, namespace, name] = /^(?:baremetalhost:\/\/\/|metal3:\/\/)([^/]+)\/([^/]+)/.exec(providerId) ?? [];
  return name ? { kind: 'BareMetalHost', namespace, name } : undefined;
}

export function namedNodeClaim({ owner }: NodeRecord): Named | undefined {
  return owner?.kind === 'NodeClaim' ? { kind: 'NodeClaim', name: owner.name } : undefined;
}

export function lookUp(view: View, { kind, name, namespace }: Named): Lookup<MachineRecord> {
  return view.get(kind, name, namespace);
}

/** The Machine, NodeClaim and host that are known to stand behind a node, whichever of the two names the other. */
export function machinesOf(view: View, node: NodeRecord): MachineRecord[] {
  const named = [namedMachine(node), namedNodeClaim(node), namedHost(node)];
  const naming = (['openShiftMachinesOfNode', 'clusterApiMachinesOfNode', 'nodeClaimsOfNode'] as const)
    .flatMap((index) => known(view.find(index, node.name)))
    // A management cluster holds the Machines of other clusters, whose nodes may have the same names.
    .filter(({ providerId }) => !providerId || !node.providerId || providerId === node.providerId);
  return [...new Set([...named.flatMap((each) => (each ? [lookUp(view, each)] : [])).filter(isFound), ...naming])];
}

/** Whether the node, or what stands behind it, has been deleted. */
export function isBeingDeleted(view: View, node: NodeRecord): boolean {
  return [node, ...machinesOf(view, node)].some(({ deletedAt }) => deletedAt !== undefined);
}
