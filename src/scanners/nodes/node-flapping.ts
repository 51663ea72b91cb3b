import type { EventRecord, NodeRecord } from '../../cluster/records/index.ts';
import { known } from '../../cluster/view.ts';
import { MINUTE } from '../../model/duration.ts';
import { eventsAbout, lastWarning } from '../../facts/events.ts';
import { earliest, groupBy } from '../../model/order.ts';
import { oncePerRecord, type Scan } from '../../facts/context.ts';
import type { Scanner, Symptom } from '../scanner.ts';
import { describeCommand, evidence, podsOnNodeCommand, says } from '../wording.ts';
import { removalOf } from '../../facts/node-activity.ts';

export const FLAP_WINDOW = 30 * MINUTE;
const FEWEST = 3;
const MAX_COUNTED = 100;

/** An event keeps only its first and last time, so the repeats are taken to be evenly spread between them. */
function occurrences({ count, firstAt, lastAt }: EventRecord): number[] {
  if (lastAt === undefined) return [];
  const gap = count > 1 ? (lastAt - (firstAt ?? lastAt)) / (count - 1) : 0;
  return Array.from({ length: Math.min(count, MAX_COUNTED) }, (_, index) => Math.round(lastAt - index * gap));
}

const recentOutages = oncePerRecord(({ view, outages }, node: NodeRecord): readonly number[] => {
  const isRecent = (time: number): boolean => time >= view.now - FLAP_WINDOW;
  const events = eventsAbout(view, node).filter(({ reason }) => reason === 'NodeNotReady');
  const reported: number[] = [];
  for (const ofOneWriter of groupBy(events, ({ source }) => source ?? '').values()) {
    // The kubelet and the node controller can both report one outage.
    const isNew = (time: number): boolean => reported.every((other) => Math.abs(other - time) > MINUTE);
    reported.push(...ofOneWriter.flatMap(occurrences).filter(isRecent).filter(isNew));
  }
  const seen = Object.hasOwn(outages, node.name) ? (outages[node.name] ?? []).filter(isRecent) : [];
  return seen.length > reported.length ? seen : reported;
});

export function isFlapping(scan: Scan, node: NodeRecord): boolean {
  return recentOutages(scan, node).length >= FEWEST && !removalOf(scan.view, node);
}

export const nodeFlapping: Scanner<Symptom & { readonly subject: NodeRecord }> = {
  type: 'node-flapping',
  topic: 'nodes',
  reference: {
    when: 'A node went NotReady three times in 30 minutes, by its events or as the bot saw.',
    after: 'At once',
    cause: 'The Node',
    severity: 'Warning',
    fixes: ['cordon-node', 'drain-node'],
  },
  needs: ['Node'],

  find: (scan) =>
    known(scan.view.list('Node'))
      .filter((node) => isFlapping(scan, node))
      .map((node) => ({
        subject: node,
        cause: node,
        severity: 'warning',
        after: 0,
        since: earliest(recentOutages(scan, node)),
        borrowedClock: true,
        basis: ['Event'],
      })),

  explain(scan, [{ subject: node }]) {
    const times = recentOutages(scan, node).length;
    const warning = lastWarning(scan.view, node, /^(?!NodeNotReady)/);
    return {
      title: `${node.name} keeps going NotReady`,
      chain: [{ text: `${node.name} went NotReady ${times} times in 30 minutes` }],
      explanation: [
        `${node.name} is flapping: it went NotReady ${times} times in 30 minutes. Each time, its pods drop out of their Services.`,
        says('Its latest warning', warning),
      ],
      advice: [
        'Cordon it so that nothing new lands there, or drain it.',
        "Then look in the kubelet's log for a slow container runtime (PLEG), too little memory, or lost connections to the API server.",
      ],
      harm: 'Do not fence it or force-delete its pods: the machine is running, and so are they.',
      evidence: [evidence('Latest warning', warning)],
      commands: [describeCommand(node), podsOnNodeCommand(node.name)],
      candidates: [
        { fix: 'cordon-node', subject: node },
        { fix: 'drain-node', subject: node },
      ],
    };
  },
};
