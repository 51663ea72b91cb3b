import type { Logger } from 'pino';
import type { RequestDeps } from '../src/requests/authorize.ts';
import { Failure, messageOf } from '../src/model/failure.ts';
import { type Message, sentence } from '../src/slack/messages/blocks.ts';
import type { Look } from '../src/slack/messages/incident-parts.ts';

/** Slack hands each click to any one replica, so a handler knows nothing but the store and the config. */
export interface Deps extends RequestDeps {
  readonly look: Look;
  readonly incidentTypes: readonly string[];
  readonly log: Logger;
}

/** Whoever asked is always told, whatever went wrong. */
export function apology({ log }: Deps, error: unknown): Message {
  log.error(error instanceof Failure ? {} : { err: error }, `A request from Slack failed: ${messageOf(error)}`);
  const cause = error instanceof Failure ? error.message : "The cause is in stuckbot's log.";
  return sentence(`⚠️ stuckbot could not do that. ${cause} Try again in a moment.`);
}
