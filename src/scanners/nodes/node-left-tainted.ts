import { Node } from '../../cluster/kinds.ts';
import type { NodeRecord, Taint } from '../../cluster/records/nodes.ts';
import { known } from '../../cluster/view.ts';
import { lastWarning } from '../../facts/events.ts';
import { holdingsOf } from '../../facts/holdings.ts';
import { taintSince } from '../../facts/node-activity.ts';
import { isReady, OUT_OF_SERVICE } from '../../facts/nodes.ts';
import { MINUTE } from '../../model/duration.ts';
import type { TemporaryTaint } from '../hooks.ts';
import type { Scanner, Symptom } from '../scanner.ts';
import { describeCommand, evidence, names, says } from '../wording.ts';

const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized';

/** Worst first. */
const LEFTOVERS: readonly TemporaryTaint[] = [
  {
    key: OUT_OF_SERVICE,
    after: 0,
    title: 'is Ready but still marked out-of-service',
    meaning:
      'Kubernetes never removes it. While it stays, pods are evicted and volumes are detached without waiting for an unmount.',
    advice: 'Once its old pods and attachments are gone, remove the taint so that the node can work again.',
  },
  {
    key: UNINITIALIZED,
    after: 10 * MINUTE,
    title: 'was never initialized by its cloud provider',
    meaning: 'The cloud controller manager removes it once it has matched the node to an instance, and has not.',
    advice:
      'Check that the cloud controller manager is running and tolerates this taint, and read its log for bad credentials or a node name or provider id that it cannot match.',
    harm: 'Removing the taint by hand hides the fault: the node stays without its zone and addresses, so volumes and load balancers fail there.',
  },
];

interface TaintSymptom extends Symptom {
  readonly subject: NodeRecord;
  readonly taint: Taint;
  readonly leftover: TemporaryTaint;
}

export const nodeLeftTainted: Scanner<TaintSymptom> = {
  type: 'node-left-tainted',
  topic: 'nodes',
  reference: {
    when: "A Ready node has the out-of-service taint, the cloud provider's uninitialized taint, or `ToBeDeletedByClusterAutoscaler`.",
    after: 'At once, 10m and 1h, in that order',
    cause: 'The Node',
    severity: 'Warning; critical for the out-of-service taint if the node holds a volume',
  },
  needs: [Node],

  find: (scan) =>
    known(scan.view.list(Node))
      .filter((node) => node.taints.length > 0 && isReady(node))
      .flatMap((node) => {
        const leftover = [
          ...LEFTOVERS,
          ...scan.integrations.flatMap(({ temporaryTaints = [] }) => temporaryTaints),
        ].find(({ key }) => node.taints.some((taint) => taint.key === key));
        const taint = node.taints.find(({ key }) => key === leftover?.key);
        if (!leftover || !taint) return [];
        const fenced = taint.key === OUT_OF_SERVICE;
        return {
          subject: node,
          cause: node,
          taint,
          leftover,
          severity: fenced && holdingsOf(scan, node).holdsVolume ? 'critical' : 'warning',
          after: leftover.after,
          since: taintSince(taint) ?? (taint.key === UNINITIALIZED ? node.createdAt : undefined),
          routine: !fenced,
        };
      }),

  explain(scan, [{ subject: node, taint, leftover, since }]) {
    const fenced = taint.key === OUT_OF_SERVICE;
    const volumes = fenced ? holdingsOf(scan, node).volumes : [];
    return {
      title: `${node.name} ${leftover.title}`,
      chain: [{ text: `${node.name} is Ready but takes no pods` }, { text: `it has the taint ${taint.key}`, since }],
      explanation: [
        `${node.name} is Ready and has the taint ${taint.key}.`,
        leftover.meaning,
        volumes.length > 0 && `It holds ${names(volumes)}, which could be pulled from under a running pod.`,
        !fenced && says('Its latest warning', lastWarning(scan.view, node, /ScaleDown|Cloud|Sync/)),
      ],
      advice: [leftover.advice],
      harm: leftover.harm,
      evidence: [evidence('Taint', `${taint.key}${taint.value ? `=${taint.value}` : ''}:${taint.effect}`)],
      commands: [describeCommand(node)],
      affected: volumes,
    };
  },
};
