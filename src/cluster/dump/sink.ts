import type { Raw } from './identify.ts';

/** Takes what the JSON and YAML readers find. */
export interface Sink {
  /** An item of a list whose end is still to come. `head` has the list's fields so far, and is absent for a bare array. */
  item(item: unknown, head: Raw | undefined): void;
  /** A whole document, less the items that have been handed over. */
  document(document: unknown): void;
  /** The file may be cut off. `object` is one that is about to be handed over, and looks incomplete. */
  mayBeCut(sign: string, object?: Raw): void;
}
