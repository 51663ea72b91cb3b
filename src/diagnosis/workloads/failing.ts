import { ifFound } from '../../cluster/view.ts';
import { groupBy } from '../../lib/order.ts';
import { compareFailing, type FailingWorkload } from '../../model/diagnosis.ts';
import { byName, formatRef, plainRef, type Ref } from '../../model/ref.ts';
import { expectationOf, vertexOf } from '../engine/graph.ts';
import type { Scan, Vertex } from '../engine/vertex.ts';
import { isLive, podOf } from '../pods/pods.ts';
import { workloadOf, workloadRecord } from './workloads.ts';

/** The failing workloads that no incident of another type lists. Those with the fewest ready pods come first. */
export function failingWorkloads(scan: Scan, graph: readonly Vertex[], listed: readonly Ref[]): FailingWorkload[] {
  const { view } = scan;
  const faulty = graph.flatMap(({ ref, state }) => (state?.health === 'failing' && podOf(view, ref)) || []);
  const unlisted = new Map(faulty.map((pod) => [formatRef(pod), pod]));
  for (const ref of listed) unlisted.delete(formatRef(ref));
  const pods = byName([...unlisted.values()].filter((pod) => isLive(pod) && !expectationOf(scan, pod)));
  return [...groupBy(pods, (pod) => formatRef(workloadOf(view, pod) ?? pod)).values()]
    .map((group) => {
      const [pod] = group;
      const object = plainRef(workloadOf(view, pod) ?? pod);
      const { ready = 0, wanted = group.length } = ifFound(workloadRecord(view, object)) ?? {};
      return { object, ready, wanted, text: `${pod.name} ${vertexOf(scan, pod).state?.text}` };
    })
    .sort(compareFailing);
}
