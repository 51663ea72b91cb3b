import { DaemonSet, Node } from '../../cluster/kinds.ts';
import { known } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { byName, type Ref, shortName } from '../../model/ref.ts';
import { scanner, WHOLE_CLUSTER } from '../engine/scanner.ts';
import { errorsOf } from '../engine/statements.ts';
import { evidence, names, oneOrMany, says } from '../engine/wording.ts';
import { podTrouble } from '../pods/pods.ts';
import { holdingsOf } from './down-nodes.ts';
import { taintSince } from './node-activity.ts';
import { nodePressure } from './node-pressure.ts';
import { isReady, OUT_OF_SERVICE } from './nodes.ts';
import { temporaryTaintOf } from './temporary-taints.ts';

export const nodeLeftTainted = scanner({
  type: 'node-left-tainted',
  topic: 'nodes',
  severity: 'warning',
  after: 10 * MINUTE,
  reference: {
    when: 'A Ready node has the out-of-service taint, a startup taint, or `ToBeDeletedByClusterAutoscaler`.',
    after: 'At once, 10m and 1h, in that order',
    cause: 'The Node; for one startup taint on several, the DaemonSet that should remove it',
    severity: 'Warning; critical for the out-of-service taint if the node holds a volume',
  },
  kinds: [Node],

  classify(scan, node) {
    const found = temporaryTaintOf(scan, node);
    if (!found || !isReady(node)) return undefined;
    const fenced = found.taint.key === OUT_OF_SERVICE;
    return {
      taint: found.taint,
      known: found.known,
      severity: fenced && holdingsOf(scan, node).holdsVolume ? 'critical' : 'warning',
      after: found.known.after,
      since: taintSince(found.taint) ?? (found.known.startup && node.createdAt),
      routine: !fenced,
      // Whatever else ails the node, its disks could be detached under a running pod.
      outranks: fenced ? nodePressure : undefined,
    };
  },

  shares: [
    {
      key: (root) => root.known.startup && root.taint.key,
      cause(group, { view }) {
        const removes = ({ name }: Ref): boolean => group[0].known.removedBy?.test(name) ?? false;
        return byName(known(view.list(DaemonSet)).filter(removes))[0] ?? (group.length > 2 ? WHOLE_CLUSTER : undefined);
      },
      fewest: 2,
    },
  ],

  explain(scan, roots) {
    const [{ subject: node, taint, known: about, since }] = roots;
    const nodes = roots.map(({ subject }) => subject);
    const fenced = taint.key === OUT_OF_SERVICE;
    const volumes = fenced ? holdingsOf(scan, node).volumes : [];
    const remover = holdingsOf(scan, node).pods.find(
      (pod) => !pod.ready && pod.owner && about.removedBy?.test(pod.owner.name),
    );
    return {
      title:
        nodes.length > 1
          ? `${nodes.length} nodes still have the startup taint ${taint.key}`
          : `${node.name} ${about.title}`,
      chain: [{ text: `${node.name} is Ready but takes no pods` }, { text: `it has the taint ${taint.key}`, since }],
      explanation: [
        `${names(nodes)} ${oneOrMany(nodes, 'is Ready and has', 'are Ready and have')} the taint ${taint.key}.`,
        about.meaning,
        remover && `${shortName(remover)} ${podTrouble(remover)}.`,
        volumes.length > 0 && `It holds ${names(volumes)}, which could be detached while a pod still writes.`,
        !fenced && says('Its latest warning', errorsOf(scan.view, node, /ScaleDown|Cloud|Sync/)[0]),
      ],
      advice: [about.advice],
      harm: about.harm,
      evidence: [evidence('Taint', `${taint.key}${taint.value ? `=${taint.value}` : ''}:${taint.effect}`)],
      affected: [...volumes, ...distinct([remover])],
    };
  },
});
