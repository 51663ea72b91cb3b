import { findSelection, findSubjects, requestContext } from '../../bot/subjects.ts';
import { type Scanned, why } from '../../diagnosis/why/why.ts';
import { Failure } from '../../lib/failure.ts';
import { distinct } from '../../lib/order.ts';
import { listed } from '../../lib/words.ts';
import type { Question } from '../../model/answer.ts';
import type { Plan } from '../../model/plan.ts';
import { formatRef, type Ref } from '../../model/ref.ts';
import type { Fix } from '../../remediations/fix.ts';
import { offer } from '../../remediations/offer.ts';

export type Planned = { readonly plan: Plan; readonly why: string } | { readonly withheld: string };

/** The plan that Slack would show. Its guards decide, so it needs no incident. */
export function planFor(scanned: Scanned, fix: Fix, question: Question): Planned {
  const subjects = subjectsOf(scanned, fix, question);
  const candidates = subjects.map((subject) => ({ fix, subject }));
  const { fixes, withheld } = offer(requestContext(scanned), candidates);
  if (fixes.length > 1) throw ambiguous(question, subjects);
  const [plan] = fixes;
  if (!plan) {
    const reasons = distinct(withheld.map(({ reason }) => reason));
    return { withheld: reasons.join(' ') || `It does not apply to ${listed(subjects.map(formatRef))}.` };
  }
  const isSame = (other: Plan): boolean => other.fix === fix.id && formatRef(other.subject) === formatRef(plan.subject);
  const incident = scanned.diagnosis.incidents.find((each) => each.fixes.some(isSame));
  return { plan, why: incident?.title ?? 'Asked for in a terminal' };
}

/** Unlike `why`, a fix takes no partial name and never picks among namespaces. */
function subjectsOf(scanned: Scanned, fix: Fix, question: Question): readonly Ref[] {
  const nodes = findSelection(scanned.view, fix, question);
  if (nodes && 'subject' in nodes) return [nodes.subject];
  if (nodes) throw new Failure('unread' in nodes ? 'The nodes could not be read.' : nodes.withheld);
  const matches = findSubjects(scanned, fix, question);
  if (!matches || matches.note) {
    const { summary, suggestions } = why(scanned, question);
    const near = matches ? matches.refs.slice(0, 3).map(formatRef) : suggestions;
    const problem = matches ? `Nothing is named exactly ${question.object}` : summary;
    throw new Failure(`${problem}.${near.length > 0 ? ` Did you mean ${near.join(' or ')}?` : ''}`);
  }
  const wanted = fix.takes;
  const refs = matches.refs.filter(({ kind }) => wanted?.includes(kind) ?? true);
  if (refs.length === 0)
    throw new Failure(`${fix.id} takes a ${wanted?.join(' or ')}, not ${listed(matches.refs.map(formatRef))}.`);
  if (new Set(refs.map(({ namespace }) => namespace)).size > 1) throw ambiguous(question, refs);
  return refs;
}

function ambiguous({ object }: Question, refs: readonly Ref[]): Failure {
  return new Failure(`${object} fits ${listed(refs.map(formatRef).sort(), 5)}. Name one of them in full.`);
}
