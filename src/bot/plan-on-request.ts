import { fixesWith } from '../catalog/fixes.ts';
import { Event } from '../cluster/kinds.ts';
import { isRead, known, type View } from '../cluster/view.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { suggest } from '../lib/suggest.ts';
import type { Diagnosis, ScanSettings } from '../model/diagnosis.ts';
import { ANY_FIX, type FixAnswer, type FixQuestion } from '../model/fix-question.ts';
import type { Plan } from '../model/plan.ts';
import { byName, formatRef, plainRef, type Ref, shortName } from '../model/ref.ts';
import { checkDrain } from '../remediations/drain/check.ts';
import { selectionIn } from '../remediations/drain/selection.ts';
import type { Fix } from '../remediations/fix.ts';
import { drainNode } from '../remediations/fixes/drain-node.ts';
import type { PlanContext } from '../remediations/hooks.ts';
import { type Offer, offer } from '../remediations/offer.ts';
import { findSelection, findSubjects, type Known, requestContext } from './subjects.ts';

/** Finds the object that was named, and plans the fix for it with the same guards as in an incident. */
export function planOnRequest(
  settings: ScanSettings,
  view: View,
  question: FixQuestion,
  diagnosis?: Diagnosis,
): FixAnswer {
  const { cluster } = settings;
  const context = requestContext({ view, settings, diagnosis });
  const all = fixesWith(settings, view.kinds);
  const fix = all.find(({ id }) => id === question.fix);
  const nodes = findSelection(view, fix, question);
  if (nodes && 'subject' in nodes)
    return { cluster, matches: [nodes.subject], ...planFor(context, fix, nodes.subject) };
  // A selection that fits no node here may be meant for another cluster.
  if (nodes) return { cluster, matches: [], ...nodes };
  const found = findSubjects({ view, diagnosis }, fix, question);
  // A name that only resembles an object's is never enough to change that object.
  const exact = found && !found.note ? found.refs : [];
  const kinds = question.kinds ?? fix?.takes;
  const named = byName(exact.filter(({ kind }) => kinds?.includes(kind) ?? true)).map(plainRef);
  const matches = kinds ? named : worthFixing(context, fix ? [fix] : all, named);
  const [subject, another] = matches;
  if (!subject) return { cluster, matches, kinds, ...explainMiss(view, question.object, kinds) };
  if (another) return { cluster, matches };
  if (question.fix !== ANY_FIX) return { cluster, matches, ...planFor(context, fix, subject) };
  const { fixes, withheld } = offerFor(context, all, subject);
  return { cluster, matches, offered: fixes, refused: withheld.filter(({ needless }) => !needless) };
}

/** For `why`, where nobody has asked for a fix. So it leaves out those that hold only on a person's word. */
export function fixesThatSuit(scanned: Known, object: string): Plan[] {
  const subject = findSubjects(scanned, undefined, { object })?.refs.find((ref) => formatRef(ref) === object);
  if (!subject) return [];
  const context = requestContext(scanned);
  const all = fixesWith(scanned.settings, scanned.view.kinds);
  const unasked = offerFor({ ...context, onRequest: false }, all, subject).fixes;
  const fixes = all.filter(({ id }) => unasked.some(({ fix }) => fix === id));
  return offerFor(context, fixes, subject).fixes;
}

function offerFor(context: PlanContext, fixes: readonly Fix[], subject: Ref): Offer {
  const taking = fixes.filter(({ takes }) => takes?.includes(subject.kind) ?? true);
  const offered = offer(
    context,
    taking.map((fix) => ({ fix, subject })),
  );
  // Why a fix for any kind is not for this object is no news.
  return {
    ...offered,
    withheld: offered.withheld.filter(({ fix }) => fixes.some(({ id, takes }) => id === fix && takes)),
  };
}

/** A Deployment shares its name with a Service and a PDB. They drop out, unless there is a fix for them. */
function worthFixing(context: PlanContext, fixes: readonly Fix[], refs: readonly Ref[]): readonly Ref[] {
  const worth = refs.filter(
    (ref) => fixes.some(({ takes }) => takes?.includes(ref.kind)) || offerFor(context, fixes, ref).fixes.length > 0,
  );
  return worth.length > 0 ? worth : refs;
}

function planFor(
  context: PlanContext,
  fix: Fix | undefined,
  subject: Ref,
): Pick<FixAnswer, 'plan' | 'withheld' | 'drain'> {
  if (!fix) return { withheld: 'The replica that watches this cluster has no such fix.' };
  const { fixes, withheld } = offer(context, [{ fix, subject }]);
  const [plan] = fixes;
  const check = fix === drainNode ? checkDrain(context, selectionIn(subject)) : undefined;
  return {
    plan,
    withheld: plan ? undefined : (withheld[0]?.reason ?? `${fix.id} does not apply to ${nameOf(subject)}.`),
    drain: check && 'nodes' in check ? check : undefined,
  };
}

function explainMiss(
  view: View,
  object: string,
  kinds: readonly string[] | undefined,
): Pick<FixAnswer, 'unread' | 'suggestion'> {
  const searched = view.kinds.filter(({ name, optional, id }) =>
    kinds ? kinds.includes(name) : !optional && id !== Event.id,
  );
  const unread = searched.find((kind) => !isRead(view, kind));
  if (kinds && searched.length === 0) return { unread: `it has no ${kinds.join(' or ')} that stuckbot can read` };
  if (unread) return { unread: `its ${unread.plural} could not be read` };
  const objects = byName(searched.flatMap((kind) => known(view.list(kind))));
  const name = suggest(object.slice(object.lastIndexOf('/') + 1), new Set(objects.map((each) => each.name)));
  const meant = objects.find((each) => each.name === name);
  return { suggestion: meant && shortName(meant) };
}
