import { SECOND } from '../../../src/lib/duration.ts';
import { Books } from './books.ts';
import type { Controller } from './controller.ts';

export interface StorageFault {
  readonly operation: 'create' | 'attach' | 'detach' | 'delete';
  /** It fails only for this node. */
  readonly node?: string;
  /** What the driver answers. With none, the call hangs until the sidecar's timeout. */
  readonly error?: string;
}

/** In milliseconds. The real sidecars have 15 s (10 s for a create), 1 s and 5 minutes. */
export interface Timings {
  readonly timeout: number;
  readonly firstRetry: number;
  readonly longestRetry: number;
}

interface Call {
  readonly operation: StorageFault['operation'];
  readonly volume: string;
  readonly node?: string;
  /** The object that it is made for. When this changes, the call is made at once, whatever its back-off. */
  readonly cause: string;
  /** The sidecar's own error, where it does not call the driver at all. */
  readonly refusal?: string;
}

/** Gives nothing while the sidecar is down, backs off, or waits for the driver. */
type Answer = { readonly error?: string } | undefined;

const DEADLINE_EXCEEDED = 'rpc error: code = DeadlineExceeded desc = context deadline exceeded';

/** One CSI driver, as its sidecars meet it. Without a controller, it runs outside the cluster. */
export class Driver {
  readonly name: string;
  readonly books = new Books();
  timings: Timings = { timeout: SECOND, firstRetry: 100, longestRetry: 2 * SECOND };
  controller?: Controller;
  readonly #faults: ReadonlyMap<string, StorageFault>;
  readonly #retries = new Map<string, { failures: number; notBefore: number; hangs: boolean }>();

  /** `faults` are by the name of a PersistentVolume or a driver. */
  constructor(name: string, faults: ReadonlyMap<string, StorageFault>) {
    this.name = name;
    this.#faults = faults;
  }

  get isAtWork(): boolean {
    return !this.controller || this.controller.worker !== undefined;
  }

  call(call: Call): Answer {
    const { timeout, firstRetry, longestRetry } = this.timings;
    const now = Date.now();
    // A new pod remembers no back-off.
    const key = [this.controller?.worker, call.operation, call.cause].join();
    const { failures = 0, notBefore = 0, hangs = false } = this.#retries.get(key) ?? {};
    if (now < notBefore) return undefined;
    const fault = hangs ? { error: DEADLINE_EXCEEDED } : this.#fault(call);
    if (!fault) return {};
    if (!fault.error) {
      this.#retries.set(key, { failures, notBefore: now + timeout, hangs: true });
      return undefined;
    }
    const pause = Math.min(firstRetry * 2 ** failures, longestRetry);
    this.#retries.set(key, { failures: failures + 1, notBefore: now + pause, hangs: false });
    return fault;
  }

  #fault({ operation, volume, node, refusal }: Call): Answer {
    if (refusal) return { error: refusal };
    if (this.controller?.fault === 'wedged') return {};
    if (operation === 'attach' && this.books.isGone(volume)) {
      return { error: `rpc error: code = NotFound desc = volume ${handleOf(volume)} does not exist` };
    }
    return [volume, this.name]
      .map((name) => this.#faults.get(name))
      .find((fault) => fault?.operation === operation && (fault.node ?? node) === node);
  }
}

/** The storage system's name for a PersistentVolume's disk. */
export function handleOf(volume: string): string {
  return `vol-0${volume.replaceAll('-', '').slice(-16)}`;
}
