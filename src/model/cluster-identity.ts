import { shellQuote } from './kubectl.ts';

/** Why the cluster that answers cannot be taken for the one that owns its name. */
export interface IdentityProblem {
  /** True when it is certainly another cluster, and false when its uid could not be read. */
  readonly different: boolean;
  readonly reason: string;
}

/** Resolves to nothing when it is the right cluster. */
export type CheckIdentity = () => Promise<IdentityProblem | undefined>;

export function adoptCommand(cluster: string, uid: string): string {
  return `stuckbot cluster adopt ${shellQuote(cluster)} ${shellQuote(uid)}`;
}
