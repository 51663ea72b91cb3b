import { Node, Pod } from '../../cluster/kinds.ts';
import { distinct, groupBy } from '../../lib/order.ts';
import type { Evidence, Incident, Link } from '../../model/incident.ts';
import type { Ref } from '../../model/ref.ts';
import { isFinished, podOf, staysWithNode } from '../pods/pods.ts';
import { WORKLOAD_KINDS } from '../workloads/workloads.ts';
import { worstFirst } from './affected.ts';
import { type Finding, hasType, WEIGHT, weightOf } from './classify.ts';
import { keyOf, type Problem, type Waiter } from './fold.ts';
import { pathFrom, vertexOf } from './graph.ts';
import type { Several, Story } from './scanner.ts';
import { isSameError, isVague, statementsOf } from './statements.ts';
import { type Edge, nameOf, type Scan } from './vertex.ts';
import { describeCommand, names, type Quote, sentenceOf } from './wording.ts';

const MAX_ABSORBED_TOLD = 3;
const MAX_OTHER_QUOTES = 2;
const MAX_ASKED = 20;

type Explanation = Pick<
  Incident,
  'title' | 'chain' | 'explanation' | 'evidence' | 'advice' | 'harm' | 'precaution' | 'commands'
>;

function paragraph(sentences: Story['explanation']): string {
  return sentences
    .map((each) => (typeof each === 'object' ? sentenceOf(each) : each))
    .filter(Boolean)
    .join(' ');
}

function quotesOf({ explanation }: Story): Quote[] {
  return explanation.filter((each) => typeof each === 'object');
}

function evidenceOf(stories: readonly Story[], more: readonly Quote[]): Evidence[] {
  const all = [...stories.flatMap((story) => [...quotesOf(story), ...(story.evidence ?? [])]), ...more];
  const labelled = all.flatMap((each) => (each && each.label ? { label: each.label, text: each.text } : []));
  return labelled.filter(({ text }, at) => !labelled.slice(0, at).some((earlier) => earlier.text.endsWith(text)));
}

/** The findings of other types that deserve a word, grouped by cause. Those that can endanger data come first. */
function absorbedToTell({ absorbed, roots, scanner }: Problem): Several<Finding>[] {
  // What each of many roots has besides, as each node of a lost zone is down, is no news.
  const many = new Set(roots.length > 1 ? roots.map(({ subject }) => subject) : []);
  const others = absorbed.filter(
    (each) => hasType(each) && !each.minor && each.scanner !== scanner && !many.has(each.cause),
  );
  const risksData = ([first]: Several<Finding>): number => Number(first.scanner.precaution !== undefined);
  return [...groupBy(others, keyOf).values()].sort((a, b) => risksData(b) - risksData(a)).slice(0, MAX_ABSORBED_TOLD);
}

/** The objects whose words may explain an incident: its root, what that waits on, and then what it holds up. */
function speakersOf(scan: Scan, { roots: [oldest] }: Problem, affected: readonly Ref[]): Ref[] {
  const { ref, edges } = vertexOf(scan, oldest.subject);
  const pod = affected.find(({ kind }) => kind === Pod.name);
  // A workload only repeats what its pods say.
  const others = affected.filter(({ kind }) => kind !== Pod.name && !WORKLOAD_KINDS.some(({ name }) => name === kind));
  return distinct([ref, ...edges.slice(0, MAX_ASKED).map(({ on }) => on), ...others.slice(0, MAX_ASKED), pod]);
}

/** The most telling thing that the cluster says of each object, where the story has not quoted it. */
function otherQuotes(scan: Scan, story: Story, objects: readonly Ref[]): Quote[] {
  const told = quotesOf(story);
  const own = told.length;
  for (const { object } of objects.map((ref) => vertexOf(scan, ref))) {
    const statement = object && statementsOf(scan.view, object).find((each) => !isVague(each));
    if (!statement || told.some(({ text }) => isSameError(text, statement.message))) continue;
    const speaker = statement.source === 'event' ? `An event of ${nameOf(object)}` : nameOf(object);
    // What a pod or a node is told is seldom the cause, so it must not take the place of the root's evidence.
    const isEvidence = object.kind !== Pod.name && object.kind !== Node.name;
    told.push({ speaker, text: statement.message.trim(), label: isEvidence ? `${object.kind} error` : undefined });
    if (told.length === own + MAX_OTHER_QUOTES) break;
  }
  return told.slice(own);
}

/** Adds to a root's own story what hangs from it. */
export function describe(scan: Scan, problem: Problem, story: Story, affected: readonly Ref[]): Explanation {
  const told = absorbedToTell(problem);
  const absorbed = told.map((findings) => findings[0].scanner.explain(scan, findings));
  const own = paragraph(story.explanation);
  const pods = affected.filter((ref) => {
    const pod = podOf(scan.view, ref);
    return pod && !isFinished(pod) && !staysWithNode(pod);
  });
  const unnamed = pods.slice(0, 4).some(({ name }) => !own.includes(name));
  // A story that names a failing pod has told of its failure.
  const isNews = ([first]: Several<Finding>): boolean =>
    weightOf(first) !== WEIGHT.failure || !own.includes(first.subject.name);
  const titles = told.flatMap((findings, at) => (isNews(findings) && absorbed[at]?.title) || []);
  const quotes = otherQuotes(scan, story, speakersOf(scan, problem, affected));
  const precaution = paragraph(told.map((findings) => findings[0].scanner.precaution?.(scan, findings)));
  return {
    title: story.title,
    chain: [...linksAbove(scan, problem), ...story.chain],
    explanation: paragraph([
      own,
      problem.waiters.some(({ inCircle }) => inCircle) && 'These waits form a circle, so none of them ends by itself.',
      unnamed && `It affects ${names(pods)}.`,
      titles.length > 0 && `Also: ${titles.join('; ')}.`,
      ...quotes,
    ]),
    evidence: evidenceOf([story, ...absorbed], quotes),
    advice: paragraph([precaution, ...story.advice]),
    harm: story.harm,
    ...(precaution && { precaution }),
    commands: story.commands ?? [describeCommand(problem.roots[0].subject)],
  };
}

/** The links from what hurts most down to the subject of a root, where the scanner's own chain takes over. */
function linksAbove(scan: Scan, { waiters, roots, scanner }: Problem): Link[] {
  const [oldest] = roots;
  const members = new Map(
    waiters.filter((each) => each.roots.some((root) => root.scanner === scanner)).map((each) => [each.ref, each]),
  );
  const memberAt = ({ on }: Edge): Waiter | undefined => members.get(vertexOf(scan, on).ref);
  const subjects = new Set<Ref | undefined>(roots.map(({ subject }) => subject));
  // A scanner tells the story of its oldest root, so the chain should lead there.
  const leadsOn = (waiter: Waiter | undefined): boolean =>
    waiter?.roots.some(({ subject }) => subject === oldest.subject) ?? false;
  // A pod's own story says more than its workload's.
  const repeats = ({ ref, edges }: Waiter): boolean =>
    WORKLOAD_KINDS.some(({ name }) => name === ref.kind) &&
    edges
      .filter(memberAt)
      .every((edge) => subjects.has(memberAt(edge)?.ref) && ['Pod', 'ReplicaSet'].includes(edge.on.kind));
  const above = [...members.values()].filter(
    (each) =>
      each.edges.some(memberAt) && each.ref.kind !== 'VolumeAttachment' && !subjects.has(each.ref) && !repeats(each),
  );
  const ranked = worstFirst(scan.view, above, ({ ref }) => ref);
  const top = oldest.subject.kind === 'Node' ? ranked[0] : (ranked.find(leadsOn) ?? ranked[0]);
  if (!top) return [];
  const path = pathFrom(scan, vertexOf(scan, top.ref), (onward, { ref }) =>
    subjects.has(ref) ? undefined : (onward.find((edge) => leadsOn(memberAt(edge))) ?? onward.find(memberAt)),
  );
  const pod = podOf(scan.view, top.ref);
  const state = top.state?.text ?? (pod ? (pod.ready ? 'is still running' : 'is not ready') : 'waits');
  return [{ text: `${nameOf(top.ref)} ${state}` }, ...path.map(({ reason }) => ({ text: reason }))];
}
