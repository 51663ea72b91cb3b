import { attachmentsOnNode, podsOnNode } from '../cluster/indexes.ts';
import type { Index } from '../cluster/kind.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { VolumeRecord } from '../cluster/records/storage.ts';
import { isFound, type Listing, type Lookup, lookUpRef, type View } from '../cluster/view.ts';
import { taintOf } from '../facts/nodes.ts';
import type { Change, Plan, Progress, Step, Target } from '../model/plan.ts';
import { type Ref, shortName } from '../model/ref.ts';
import { count, listed } from '../model/words.ts';

const MAX_LINES = 5;

const NOUNS = { Node: 'node', Pod: 'pod', PersistentVolume: 'volume', VolumeAttachment: 'attachment' } as const;

/** One thing that a fix should bring about. */
interface Goal {
  readonly target: Target;
  /** Without one, the goal is that the target is gone. */
  readonly change?: Change;
}

/** Counts a plan's steps, and what they displace, as done only where the cluster shows it. */
export function progressOf(view: View, plan: Plan): Progress {
  const current = finderFor(view, plan.subject);
  const goals = [...plan.steps.map(goalOf), ...plan.displaces.map((target): Goal => ({ target }))];
  const states = goals.map((goal) => ({ goal, object: current(goal.target) }));
  const met = states.filter(({ goal, object }) => isMet(goal, object)).map(({ goal }) => goal);
  const unmet = states.filter(({ goal, object }) => !isMet(goal, object));
  const pending = unmet.slice(0, MAX_LINES).map(({ goal, object }) => describeUnmet(goal, object));
  if (unmet.length > MAX_LINES) pending.push(`${count(unmet.length - MAX_LINES, 'more is', 'more are')} not done`);
  const seen = describeMet(met);
  return { worked: unmet.length === 0, done: met.length, total: goals.length, seen, pending, settling: false };
}

/** Whether a step's write is in effect, though what it set off may not have finished. */
export function hasLanded(view: View, step: Step): 'yes' | 'no' | 'gone' | 'unread' {
  const object = lookUp(view, step.target);
  if (object === 'unread') return object;
  if (isMet(goalOf(step), object)) return 'yes';
  if (object === 'absent') return 'gone';
  if (step.verb === 'patch') return 'no';
  const forced = step.verb === 'delete' && step.gracePeriodSeconds === 0;
  return (forced ? (object as PodRecord).graceSeconds === 0 : object.deletedAt !== undefined) ? 'yes' : 'no';
}

function goalOf(step: Step): Goal {
  return { target: step.target, change: step.verb === 'patch' ? step.change : undefined };
}

/** A later object of the same name is not the target. */
function sameAs({ uid }: Target, object: Lookup<Meta>): Lookup<Meta> {
  return isFound(object) && object.uid !== uid ? 'absent' : object;
}

function lookUp(view: View, target: Target): Lookup<Meta> {
  return sameAs(target, lookUpRef(view, target));
}

/** Pods and attachments never change node, so one listing answers for all that a plan has on its node. */
function finderFor(view: View, subject: Ref): (target: Target) => Lookup<Meta> {
  const listings = new Map<string, Map<string, Meta> | 'unread'>();
  return (target) => {
    const { kind } = target;
    if (subject.kind !== 'Node' || (kind !== 'Pod' && kind !== 'VolumeAttachment')) return lookUp(view, target);
    const index: Index = kind === 'Pod' ? podsOnNode : attachmentsOnNode;
    const listing = listings.get(kind) ?? byName(view.find(index, subject.name));
    listings.set(kind, listing);
    return listing === 'unread' ? listing : sameAs(target, listing.get(shortName(target)) ?? 'absent');
  };
}

function byName(listing: Listing<Meta>): Map<string, Meta> | 'unread' {
  return listing === 'unread' ? listing : new Map(listing.map((object) => [shortName(object), object]));
}

function isMet({ change }: Goal, object: Lookup<Meta>): boolean {
  if (object === 'unread') return false;
  if (object === 'absent') return !change || change.type === 'remove-finalizer' || change.type === 'remove-taint';
  switch (change?.type) {
    case undefined:
      return false;
    case 'add-taint':
    case 'remove-taint':
      return (taintOf(object as NodeRecord, change.key) !== undefined) === (change.type === 'add-taint');
    case 'cordon':
    case 'uncordon':
      return (object as NodeRecord).cordoned === (change.type === 'cordon');
    case 'retain':
      return (object as VolumeRecord).reclaimPolicy === 'Retain';
    case 'remove-finalizer':
      return !object.finalizers.includes(change.finalizer);
  }
}

/** Follows "is" or "are". */
function wanted({ change }: Goal): string {
  switch (change?.type) {
    case undefined:
      return 'gone';
    case 'add-taint':
      return 'fenced';
    case 'remove-taint':
      return 'back in service';
    case 'cordon':
    case 'uncordon':
      return `${change.type}ed`;
    case 'retain':
      return 'set to Retain';
    case 'remove-finalizer':
      return `free of ${change.finalizer}`;
  }
}

function describeMet(goals: readonly Goal[]): string[] {
  const groups = new Map<string, { goal: Goal; size: number }>();
  for (const goal of goals) {
    const key = `${goal.target.kind} ${wanted(goal)}`;
    groups.set(key, { goal, size: (groups.get(key)?.size ?? 0) + 1 });
  }
  return [...groups.values()].map(({ goal, size }) => {
    const noun = NOUNS[goal.target.kind];
    // An attachment's name is a hash, which tells nobody anything.
    const subject = size > 1 || noun === 'attachment' ? count(size, noun) : nameOf(goal.target);
    return `${subject} ${size > 1 ? 'are' : 'is'} ${wanted(goal)}`;
  });
}

function describeUnmet(goal: Goal, object: Lookup<Meta>): string {
  const name = nameOf(goal.target);
  if (object === 'unread') return `${name} could not be read`;
  if (object === 'absent') return `${name} no longer exists`;
  const held = !goal.change && object.deletedAt !== undefined && object.finalizers.length > 0;
  return held ? `${name} is still held by ${listed(object.finalizers)}` : `${name} is not ${wanted(goal)}`;
}

function nameOf(target: Target): string {
  return `${NOUNS[target.kind].replace(/^./, (first) => first.toUpperCase())} ${shortName(target)}`;
}
