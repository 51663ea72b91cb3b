import { randomUUID } from 'node:crypto';
import { Violation } from './refusal.ts';

/** A trigger lets the bot open one modal, for a moment, for the person who acted. */
export class Triggers {
  readonly #issued = new Map<string, { user: string; at: number; used: boolean }>();
  readonly #now: () => number;
  readonly #lifetime: number;

  constructor(now: () => number, lifetime: number) {
    this.#now = now;
    this.#lifetime = lifetime;
  }

  issue(user: string): string {
    const id = `${this.#now()}.${this.#issued.size}.${randomUUID().replaceAll('-', '')}`;
    this.#issued.set(id, { user, at: this.#now(), used: false });
    return id;
  }

  /** Gives the person whose trigger it is. */
  exchange(id: string): string {
    const trigger = this.#issued.get(id);
    if (!trigger) throw new Violation('invalid_trigger_id');
    if (trigger.used) throw new Violation('exchanged_trigger_id');
    if (this.#now() - trigger.at > this.#lifetime) throw new Violation('expired_trigger_id');
    trigger.used = true;
    return trigger.user;
  }
}
