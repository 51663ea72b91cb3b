import { Failure } from '../../model/failure.ts';

export const MIB = 2 ** 20;
const GIB = 2 ** 30;

export const LIMITS = {
  /** One object, or one document that is not a list. An API server takes no object over 3 MiB. */
  object: 64 * MIB,
  /** One file in an archive. */
  entry: 8 * GIB,
  /** A zip has its index at the end, so one that is piped in or nested has to be held in memory. */
  heldZip: GIB,
  /** Archives inside archives. A .tar.gz counts as two. */
  nesting: 8,
  /** Objects that make no sense. */
  skipped: 100_000,
  /** Real dumps compress some 10 to 50 times. */
  expansion: 200,
  /** What any archive may expand to, however small it is. */
  expansionFloor: 512 * MIB,
};

export function formatSize(bytes: number): string {
  return bytes >= GIB ? `${Math.round(bytes / GIB)} GiB` : `${Math.round(bytes / MIB)} MiB`;
}

/** Stops an archive that expands out of all proportion to its size. */
export class Expansion {
  #packed = 0;
  #expanded = 0;
  #isPiped = false;

  opened(size: number): void {
    this.#packed += size;
  }

  piped(bytes: number): void {
    this.#packed += bytes;
    this.#isPiped = true;
  }

  /** Refuses early what an archive says is coming. A pipe's size is not known until it ends. */
  announced(bytes: number, name: string): void {
    if (!this.#isPiped) this.#check(this.#expanded + bytes, name);
  }

  expanded(bytes: number, name: string): void {
    this.#expanded += bytes;
    this.#check(this.#expanded, name);
  }

  #check(total: number, name: string): void {
    if (total <= Math.max(LIMITS.expansionFloor, this.#packed * LIMITS.expansion)) return;
    throw new Failure(
      `${name} expands past the limit of ${LIMITS.expansion} times its size. If you trust it, unpack it and scan the folder.`,
    );
  }
}
