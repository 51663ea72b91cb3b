import type { Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ResourceRecord } from '../../cluster/records/resources.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import type { Severity } from '../../model/incident.ts';
import type { Ref } from '../../model/ref.ts';
import { vertexOf, waitersOn } from '../engine/graph.ts';
import { conventionalEdges, isCustom, operatedAs, runBy } from '../engine/resources.ts';
import type { Root, Story } from '../engine/scanner.ts';
import { errorsAbout, nameOf, type Scan, type Vertex } from '../engine/vertex.ts';
import { describeCommand, says } from '../engine/wording.ts';
import { arrivalOf } from '../nodes/states.ts';
import { recoveredWebhookOf } from './admission.ts';

function isDown(scan: Scan, resource: Meta): boolean {
  const parts = runBy(scan, resource) as (PodRecord | WorkloadRecord)[];
  const pods = parts.filter(({ kind }) => kind === 'Pod');
  const workloads = parts.filter(({ kind }) => kind !== 'Pod');
  const isShort = (some: typeof parts): boolean => some.length > 0 && some.every(({ ready }) => !ready);
  return isShort(pods) || isShort(workloads);
}

function matters(scan: Scan, { kind, object }: Vertex): boolean {
  if (!kind || !object) return false;
  return (
    Boolean(scan.watchedGroups?.includes(kind.group)) ||
    Boolean(operatedAs(scan, object)?.matters?.(object as ResourceRecord)) ||
    isDown(scan, object)
  );
}

/** Clusters are full of resources that are not Ready, and that nobody needs. One that only sums up others needs none. */
export function severityOfResource(scan: Scan, resource: Ref): Severity {
  const start = vertexOf(scan, resource);
  const above = new Set([start]);
  for (const vertex of above) {
    if (matters(scan, vertex) || (vertex !== start && !isCustom(vertex.kind))) return 'warning';
    for (const waiter of waitersOn(scan, vertex.ref)) above.add(waiter);
  }
  return 'notice';
}

export function resourceAdvice(scan: Scan, resource: Meta): Pick<Story, 'advice' | 'harm'> {
  const operated = operatedAs(scan, resource);
  const pod = conventionalEdges(scan, resource).find(({ on }) => on.kind === 'Pod')?.on;
  const own = errorsAbout(scan, resource)[0]
    ? `Correct what the error names, in ${nameOf(resource)} or in what it uses. Its operator's log has more.`
    : `Read the status of ${nameOf(resource)}, and its operator's log.`;
  const usual = pod ? `Read the log of ${nameOf(pod)}, which it waits for, and then its operator's.` : own;
  const webhook = recoveredWebhookOf(scan, resource);
  const retry =
    webhook &&
    `Retry ${nameOf(resource)}. The webhook ${webhook} has changed since it failed, and its controller does not try again by itself.`;
  return {
    advice: [retry || operated?.advice?.(resource as ResourceRecord) || usual],
    harm:
      operated?.harm ??
      `Do not delete ${nameOf(resource)} to start again: its operator may delete what it manages, with its data.`,
  };
}

/** The resources in trouble that an object waits on by the conventions, nearest first. */
function resourcesBelow(scan: Scan, start: Vertex): Vertex[] {
  const found = new Set([start]);
  for (const { object } of found) {
    const edges = object ? conventionalEdges(scan, object) : [];
    for (const next of edges.map(({ on }) => vertexOf(scan, on))) if (isCustom(next.kind)) found.add(next);
  }
  return [...found].slice(1);
}

/** A missing Secret or node shows the wait. The resource that should have provided it knows why, and is what to mend. */
export function withResourcesBelow(scan: Scan, { subject, reason }: Root, story: Story): Story {
  const start = vertexOf(scan, subject);
  const below = reason === 'secret-missing' || arrivalOf(scan).has(subject) ? resourcesBelow(scan, start) : [];
  const { object, state } = below.at(-1) ?? {};
  if (!object || !state) return story;
  const text = `${nameOf(object)} ${state.text}`;
  const told = start.object ? errorsAbout(scan, start.object) : [];
  const [error, more] = errorsAbout(scan, object).filter((each) => !told.includes(each));
  const { advice, harm } = resourceAdvice(scan, object);
  return {
    ...story,
    chain: [...story.chain, { text, since: state.since }],
    explanation: [...story.explanation, `Behind that, ${text}.`, says('It', error, 'Its error'), says('It also', more)],
    advice,
    harm: [story.harm, harm].filter(Boolean).join(' '),
    commands: [describeCommand(object), ...(story.commands ?? [])],
    affected: [...(story.affected ?? []), ...below.map(({ ref }) => ref)],
  };
}
