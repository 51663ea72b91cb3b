import { lastWarning } from '../facts/events.ts';
import { isStarting } from '../facts/pod-states.ts';
import { isFinished, staysWithNode } from '../facts/pods.ts';
import { lockOn } from '../facts/volume-needs.ts';
import type { Evidence, Incident } from '../model/incident.ts';
import { groupBy } from '../model/order.ts';
import { formatRef, type Ref } from '../model/ref.ts';
import type { Scan } from '../scanners/hooks.ts';
import type { Optional, Several, Story } from '../scanners/scanner.ts';
import { names, says } from '../scanners/wording.ts';
import { podOf } from './affected.ts';
import { linksAbove } from './chain.ts';
import type { Problem } from './fold.ts';
import type { Finding } from './follow.ts';

const MAX_ABSORBED_TOLD = 3;

type Explanation = Pick<
  Incident,
  'title' | 'chain' | 'explanation' | 'evidence' | 'advice' | 'harm' | 'precaution' | 'commands'
>;

export function storyOf(scan: Scan, [first, ...rest]: Several<Finding>): Story {
  return first.scanner.explain(scan, [first.symptom, ...rest.map(({ symptom }) => symptom)]);
}

function paragraph(sentences: readonly Optional<string>[]): string {
  return sentences.filter(Boolean).join(' ');
}

function evidenceOf(stories: readonly Story[]): Evidence[] {
  const all = stories.flatMap(({ evidence = [] }) => evidence).filter((each) => typeof each === 'object');
  return [...groupBy(all, ({ text }) => text).values()].map(([first]) => first);
}

function absorbedStories(scan: Scan, { absorbed, scanner }: Problem): Story[] {
  const told = [scanner.type, ...(scanner.covers ?? [])];
  const others = absorbed.filter((each) => !each.yields && !told.includes(each.scanner.type));
  const groups = [...groupBy(others, (each) => `${each.scanner.type} ${formatRef(each.symptom.cause)}`).values()];
  const risksData = ([{ symptom }]: Several<Finding>): number => Number(symptom.endangersData ?? false);
  return groups
    .sort((a, b) => risksData(b) - risksData(a))
    .slice(0, MAX_ABSORBED_TOLD)
    .map((findings) => storyOf(scan, findings));
}

/** What the pod that is hurt most was told, which is the error that its owner sees and searches for. */
function complaintOf({ view }: Scan, ref: Ref | undefined): string | undefined {
  const pod = ref && podOf(view, ref);
  return pod && isStarting(pod) ? (lockOn(view, pod) ?? lastWarning(view, pod, /FailedAttachVolume/)) : undefined;
}

/** Adds to a root's own story what hangs from it. */
export function explain(scan: Scan, problem: Problem, story: Story, affected: readonly Ref[]): Explanation {
  const absorbed = absorbedStories(scan, problem);
  const own = paragraph(story.explanation);
  const pods = affected.filter((ref) => {
    const pod = podOf(scan.view, ref);
    return pod && !isFinished(pod) && !staysWithNode(pod);
  });
  const unnamed = pods.slice(0, 4).some(({ name }) => !own.includes(name));
  const titles = absorbed.map(({ title }) => title.replace(/^(The|No|More) /, (word) => word.toLowerCase()));
  const error = evidenceOf(absorbed).find(({ label }) => /error/i.test(label))?.text;
  const quoted = evidenceOf([story, ...absorbed]).some(({ label }) => /error|event/i.test(label));
  const precaution = paragraph(absorbed.map((each) => each.precaution));
  return {
    title: story.title,
    chain: [...linksAbove(scan, problem), ...story.chain],
    explanation: paragraph([
      own,
      problem.waiters.some(({ inCircle }) => inCircle) && 'These waits form a circle, so none of them ends by itself.',
      unnamed && `It affects ${names(pods)}.`,
      titles.length > 0 && `Also: ${titles.join('; ')}.`,
      !evidenceOf([story]).some(({ text }) => text === error) && says('Kubernetes also', error),
      !quoted && says(`An event of ${names(pods.slice(0, 1))}`, complaintOf(scan, pods[0])),
    ]),
    evidence: evidenceOf([story, ...absorbed]),
    advice: paragraph([precaution, ...story.advice]),
    harm: story.harm,
    ...(precaution && { precaution }),
    commands: story.commands,
  };
}
