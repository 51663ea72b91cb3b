import { lookUp, namedHost, namedMachine, namedNodeClaim } from '../../facts/machines.ts';
import { isReady } from '../../facts/nodes.ts';
import { kindInfo } from '../../cluster/kinds.ts';
import type { Meta, NodeRecord } from '../../cluster/records/index.ts';
import { isFound, known, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../model/duration.ts';
import { listed } from '../../model/words.ts';
import { lastWarning } from '../../facts/events.ts';
import { byName, distinct } from '../../model/order.ts';
import type { Scanner, Symptom } from '../scanner.ts';
import { describeCommand, evidence, finalizersOf, names, oneOrMany, says, webhookAdvice } from '../wording.ts';
import { holdingsOf } from '../../facts/holdings.ts';

const OWNERS = new Map([
  ['metal3.io/capbm', "the bare-metal machine controller, which removes it while it deletes the node's Machine"],
  ['karpenter.sh/termination', 'Karpenter, which removes it once the node is drained and its instance has ended'],
  ['wrangler.cattle.io/node', 'k3s or RKE2, which removes it after its own clean-up'],
  ['wrangler.cattle.io/managed-etcd-controller', 'k3s or RKE2, which removes it once the node has left etcd'],
  ['controller.cattle.io/node-controller', 'Rancher, which removes it after its own clean-up'],
]);

export function isHeld({ deletedAt, finalizers }: Meta): boolean {
  return deletedAt !== undefined && finalizers.length > 0;
}

function whatStandsBehind(view: View, node: NodeRecord): { kind: string; text: string; gone: boolean }[] {
  return distinct([namedMachine(node), namedHost(node), namedNodeClaim(node)]).map((named) => {
    const found = lookUp(view, named);
    const kind = kindInfo(named.kind).name;
    const its = `Its ${kind} ${named.name}`;
    if (isFound(found))
      return { kind, text: `${its} still exists${found.error ? ` (${found.error})` : ''}.`, gone: false };
    return found === 'absent'
      ? { kind, text: `${its} is gone.`, gone: true }
      : { kind, text: `${its} could not be read, so it may still exist.`, gone: false };
  });
}

/** Pods that Karpenter will not evict, and so waits for. */
export function undisruptable(view: View, nodeName: string): string | undefined {
  const running = known(view.find('podsOnNode', nodeName)).filter(({ phase }) => phase === 'Running');
  for (const annotation of ['karpenter.sh/do-not-disrupt', 'karpenter.sh/do-not-evict']) {
    const pods = running.filter(({ annotations }) => annotations[annotation] === 'true');
    if (pods.length > 0) return `${annotation} is set on ${names(byName(pods))}, so the drain waits.`;
  }
  return undefined;
}

export const nodeDeleting: Scanner<Symptom & { readonly subject: NodeRecord }> = {
  type: 'node-deleting',
  topic: 'nodes',
  reference: {
    when: 'A node is deleted, and a finalizer holds it.',
    after: '15m',
    cause: 'The Node',
    severity: 'Warning',
    fixes: ['remove-finalizer'],
  },
  needs: ['Node'],

  find: ({ view }) =>
    known(view.list('Node'))
      .filter(isHeld)
      .map((node) => ({ subject: node, cause: node, severity: 'warning', after: 15 * MINUTE, since: node.deletedAt })),

  explain(scan, [{ subject: node, since }]) {
    const behind = whatStandsBehind(scan.view, node);
    const abandoned = behind.length > 0 && behind.every(({ gone }) => gone);
    const kinds = behind.map(({ kind }) => kind);
    const warning = lastWarning(scan.view, node, /^(?!NodeNotReady)/);
    const { volumes } = holdingsOf(scan, node);
    return {
      title: `${node.name} is deleted, but held by ${finalizersOf(node)}`,
      chain: [
        { text: `${node.name} cannot finish deleting`, since },
        { text: `held by ${finalizersOf(node)}` },
        ...(abandoned
          ? [{ text: `its ${listed(kinds)} ${kinds.length > 1 ? 'are' : 'is'} gone, so nothing will free it` }]
          : []),
      ],
      explanation: [
        `${node.name} was deleted and stays because of ${finalizersOf(node)}.`,
        ...node.finalizers.map(
          (name) => OWNERS.has(name) && `${oneOrMany(node.finalizers, 'That', name)} belongs to ${OWNERS.get(name)}.`,
        ),
        ...behind.map(({ text }) => text),
        isReady(node) && 'The node is still Ready, so its machine is running.',
        volumes.length > 0 && `It still holds ${names(volumes)}.`,
        undisruptable(scan.view, node.name),
        says('Its latest warning', warning),
      ],
      advice: [
        webhookAdvice(warning),
        abandoned && !isReady(node)
          ? 'Check that the machine itself is gone, and then remove the finalizer.'
          : "Check that the finalizer's controller is running, and read its log for this node. If a Machine or NodeClaim still stands behind the node, delete that, and let the controller finish.",
      ],
      harm: 'Removing a finalizer whose controller still has work to do skips that work, and can leave a machine running that nothing tracks.',
      evidence: [evidence('Finalizers', node.finalizers.join(', ')), evidence('Provider id', node.providerId)],
      commands: [describeCommand(node)],
      candidates: [{ fix: 'remove-finalizer', subject: node }],
    };
  },
};
