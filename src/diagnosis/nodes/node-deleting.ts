import { Node } from '../../cluster/kinds.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import { isFound } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { listed } from '../../lib/words.ts';
import { isHeld } from '../cluster/deletion.ts';
import { aboutFinalizers } from '../cluster/finalizer-advice.ts';
import { scanner } from '../engine/scanner.ts';
import { errorsOf } from '../engine/statements.ts';
import type { Scan } from '../engine/vertex.ts';
import { evidence, finalizersOf, names, says, webhookAdvice } from '../engine/wording.ts';
import { holdingsOf } from './down-nodes.ts';
import { namedMachines } from './node-activity.ts';
import { isReady } from './nodes.ts';

function whatStandsBehind(scan: Scan, node: NodeRecord): { kind: string; text: string; gone: boolean }[] {
  return namedMachines(scan, node).map(({ kind, name, found }) => {
    const its = `Its ${kind} ${name}`;
    if (isFound(found))
      return { kind, text: `${its} still exists${found.error ? ` (${found.error})` : ''}.`, gone: false };
    return found === 'absent'
      ? { kind, text: `${its} is gone.`, gone: true }
      : { kind, text: `${its} could not be read, so it may still exist.`, gone: false };
  });
}

export const nodeDeleting = scanner({
  type: 'node-deleting',
  topic: 'nodes',
  severity: 'warning',
  after: 15 * MINUTE,
  reference: {
    when: 'A node is deleted, and a finalizer holds it.',
    cause: 'The Node',
  },
  kinds: [Node],

  classify: (_, node) => isHeld(node) && {},

  explain(scan, [{ subject: node, since }]) {
    const behind = whatStandsBehind(scan, node);
    const abandoned = behind.length > 0 && behind.every(({ gone }) => gone);
    const kinds = behind.map(({ kind }) => kind);
    const [warning] = errorsOf(scan.view, node, /^(?!NodeNotReady|NodeStatus)/);
    const { volumes } = holdingsOf(scan, node);
    return {
      title: `${node.name} is deleted, but held by ${finalizersOf(node)}`,
      chain: [
        { text: `${node.name} cannot finish deleting`, since },
        { text: `held by ${finalizersOf(node)}` },
        ...(abandoned ? [{ text: `its ${listed(kinds)} ${kinds.length > 1 ? 'are' : 'is'} gone` }] : []),
      ],
      explanation: [
        `${node.name} was deleted and stays because of ${finalizersOf(node)}.`,
        ...aboutFinalizers(scan, node).explanation,
        ...behind.map(({ text }) => text),
        isReady(node) && 'The node is still Ready, so its machine is running.',
        volumes.length > 0 && `It still holds ${names(volumes)}.`,
        says('Its latest warning', warning),
      ],
      advice: [
        webhookAdvice(warning),
        abandoned && !isReady(node)
          ? 'Check that the machine itself is gone, and then remove the finalizer.'
          : "Check that the finalizer's controller is running, and read its log for this node. If the node still has a Machine or NodeClaim, delete that once no disk is attached, and let the controller finish. That destroys the machine, with any data on its local disks.",
      ],
      harm: 'Do not remove a finalizer whose controller still has work to do: that can leave a machine running that nothing tracks.',
      evidence: [evidence('Finalizers', node.finalizers.join(', ')), evidence('Provider ID', node.providerId)],
    };
  },
});
