import { Job, Pod } from '../../cluster/kinds.ts';
import { ifFound } from '../../cluster/view.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import { count, listed } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import { formatRef, shortName } from '../../model/ref.ts';
import { oncePerScan } from '../engine/context.ts';
import { vertexOf } from '../engine/graph.ts';
import { scanner } from '../engine/scanner.ts';
import type { Scan } from '../engine/vertex.ts';
import { evidence, says } from '../engine/wording.ts';
import { workloadOf, workloadRecord } from '../workloads/workloads.ts';
import { isEvicted, isTerminating, unsettledPods, whyEnded } from './pods.ts';

const FEWEST = 5;

const piledUp = oncePerScan((scan: Scan) => {
  const evicted = unsettledPods(scan).filter((pod) => isEvicted(pod) && !isTerminating(pod));
  // Those that a node under pressure takes in do not count with the rest.
  const piles = groupBy(evicted, (pod) => {
    const workload = workloadOf(scan.view, pod);
    return workload && `${formatRef(workload)} ${vertexOf(scan, pod).edges.length > 0}`;
  });
  return new Set([...piles].flatMap(([key, pile]) => (key && pile.length >= FEWEST ? pile : [])));
});

export const evictedPods = scanner({
  type: 'evicted-pods',
  topic: 'pods',
  severity: 'notice',
  after: 0,
  reference: {
    when: 'One workload has five or more evicted or shut-down pods. They are history, not an outage.',
    cause: 'The workload: a Deployment, not its ReplicaSet',
  },
  kinds: [Pod],

  classify: (scan, pod) =>
    piledUp(scan).has(pod) && {
      cause: workloadOf(scan.view, pod),
      since: pod.disruption?.since ?? pod.readySince ?? pod.createdAt,
    },

  explain({ view }, evictions) {
    const [{ cause, since }] = evictions;
    const pods = evictions.map(({ subject }) => subject);
    // Reasons of one sort differ only in their figures.
    const sorts = groupBy(pods.toReversed().map(whyEnded), (reason) => reason.replaceAll(/\d+/g, ''));
    const reasons = [...sorts.values()].map(([reason]) => reason);
    const workload = cause.kind === Job.name ? undefined : ifFound(workloadRecord(view, cause));
    const nodes = distinct(pods.map(({ nodeName }) => nodeName)).sort();
    const pile = count(pods.length, pods.some(({ reason }) => reason === 'Evicted') ? 'evicted pod' : 'shut-down pod');
    const health =
      workload &&
      `${workload.ready} of ${count(workload.wanted, 'replica')} ${workload.ready === 1 ? 'is' : 'are'} ready`;
    return {
      title: `${shortName(cause)} has ${pile} left over`,
      chain: [
        { text: `the ${cause.kind} ${shortName(cause)} has ${pile}`, since },
        ...(health ? [{ text: `they are history: ${health}` }] : []),
      ],
      explanation: [
        `The ${cause.kind} ${shortName(cause)} has ${pile}, from ${listed(nodes) || 'its nodes'}.`,
        `They are history, not an outage${health ? `: ${health}` : ''}.`,
        says('The latest', reasons[0]),
        says('Another', reasons[1]),
      ],
      advice: [
        'They use no resources, and can be deleted once their reasons are recorded. If more keep coming, look at those nodes, and at what the workload requests.',
      ],
      harm: 'Do not look for the cause of a failing rollout in them: their containers and logs are gone.',
      evidence: reasons.slice(0, 3).map((reason) => evidence('Reason', reason)),
      commands: [kubectl('get', 'pods', '-n', cause.namespace ?? '', '--field-selector', 'status.phase=Failed')],
    };
  },
});
