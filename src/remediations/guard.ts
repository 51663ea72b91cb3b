import { Node } from '../cluster/kinds.ts';
import type { NodeRecord } from '../cluster/records/nodes.ts';
import type { Listing, Lookup, View } from '../cluster/view.ts';
import { compareText } from '../lib/order.ts';
import { listed } from '../lib/words.ts';
import { type Ref, shortName } from '../model/ref.ts';

interface Circumstances {
  /** Nothing is unsafe: there is just nothing left to do. */
  readonly needless?: boolean;
  /** Something that a guard needs was not read. */
  readonly unread?: boolean;
  /** The deleted claims whose disks the fix would destroy. */
  readonly unprotected?: readonly Ref[];
}

/** Ends the planning of a fix. Its message is shown to people as it is. */
export class GuardFailed extends Error {
  readonly circumstances: Circumstances;

  constructor(reason: string, circumstances: Circumstances) {
    super(reason);
    this.circumstances = circumstances;
  }
}

export function withhold(reason: string, circumstances: Circumstances = {}): never {
  throw new GuardFailed(reason, circumstances);
}

export function needless(reason: string): never {
  withhold(reason, { needless: true });
}

/** Withholds the fix when `what` was not read, since a guard cannot hold on what nobody has seen. */
export function read<T>(answer: Listing<T>, what: string): readonly T[];
export function read<T>(answer: Lookup<T>, what: string): T | 'absent';
export function read(answer: unknown, what: string): unknown {
  if (answer === 'unread')
    withhold(`${what} could not be read, so there is no telling whether this is safe.`, { unread: true });
  return answer;
}

export function existing<T>(answer: Lookup<T>, what: string): T {
  const found = read<T>(answer, what);
  return found === 'absent' ? needless(`${what} no longer exists.`) : found;
}

export function existingNode(view: View, { name }: Ref): NodeRecord {
  return existing(view.get(Node, name), `Node ${name}`);
}

/** Listings come in no order, and a plan must not depend on one. */
export function sorted<T extends Omit<Ref, 'kind'>>(objects: readonly T[]): T[] {
  return objects.toSorted((a, b) =>
    a.namespace === b.namespace ? compareText(a.name, b.name) : compareText(shortName(a), shortName(b)),
  );
}

/** `shop/db-0, shop/db-1 and 3 more`. */
export function named(objects: readonly Omit<Ref, 'kind'>[]): string {
  return listed(sorted(objects).map(shortName));
}

/** Gives a failed guard as a value. */
export function attempt<T>(planning: () => T): T | GuardFailed {
  try {
    return planning();
  } catch (error) {
    if (error instanceof GuardFailed) return error;
    throw error;
  }
}
