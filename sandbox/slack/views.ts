import { viewProblems } from './blocks/check.ts';
import { withIds } from './blocks/elements.ts';
import { type ViewContent, viewSchema } from './blocks/schema.ts';
import { Refusal, refuseProblems, Violation } from './refusal.ts';

const MAX_STACKED = 3;

/** A modal or Home view as it was at one moment: an update makes a new object. */
export type View = ViewContent & { id: string; hash: string; root_view_id: string; previous_view_id: string | null };

/** Each person's stack of modals, and their Home tab. */
export class Views {
  readonly #stacks = new Map<string, View[]>();
  readonly #homes = new Map<string, View>();
  readonly #changed: () => void;
  #serial = 0;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  stack(user: string): readonly View[] {
    return this.#stacks.get(user) ?? [];
  }

  home(user: string): View | undefined {
    return this.#homes.get(user);
  }

  open(user: string, sent: unknown): View {
    const view = this.#create(sent, 'modal');
    this.#setStack(user, [view]);
    return view;
  }

  push(user: string, sent: unknown): View {
    const stack = this.stack(user);
    const top = stack.at(-1);
    if (!top) throw new Refusal('not_found');
    if (stack.length >= MAX_STACKED) throw new Violation('push_limit_reached');
    const view = { ...this.#create(sent, 'modal'), root_view_id: top.root_view_id, previous_view_id: top.id };
    this.#setStack(user, [...stack, view]);
    return view;
  }

  update(id: string, sent: unknown, hash?: string): View {
    for (const [user, home] of this.#homes) {
      if (home.id === id) return this.publish(user, sent, hash);
    }
    for (const [user, stack] of this.#stacks) {
      const old = stack.find((view) => view.id === id);
      if (!old) continue;
      const view = succeed(old, this.#create(sent, 'modal'), hash);
      this.#setStack(user, stack.with(stack.indexOf(old), view));
      return view;
    }
    throw new Refusal('not_found');
  }

  publish(user: string, sent: unknown, hash?: string): View {
    const old = this.home(user);
    const fresh = this.#create(sent, 'home');
    const view = old ? succeed(old, fresh, hash) : fresh;
    this.#homes.set(user, view);
    this.#changed();
    return view;
  }

  /** Closes a modal, and any that lie on top of it. */
  close(user: string, id: string): void {
    const stack = this.stack(user);
    const index = stack.findIndex((view) => view.id === id);
    if (index >= 0) this.#setStack(user, stack.slice(0, index));
  }

  #create(sent: unknown, type: View['type']): View {
    refuseProblems(viewProblems(sent));
    const content = viewSchema.parse(sent);
    if (content.type !== type) throw new Violation('invalid_arguments', [`the view's type must be ${type}`]);
    const serial = String(++this.#serial).padStart(8, '0');
    const id = `V0${serial}`;
    const blocks = withIds(content.blocks);
    return { ...content, blocks, id, hash: `${serial}.standin`, root_view_id: id, previous_view_id: null };
  }

  #setStack(user: string, stack: View[]): void {
    this.#stacks.set(user, stack);
    this.#changed();
  }
}

function succeed(old: View, fresh: View, hash: string | undefined): View {
  if (hash && hash !== old.hash) throw new Refusal('hash_conflict');
  return { ...fresh, id: old.id, root_view_id: old.root_view_id, previous_view_id: old.previous_view_id };
}
