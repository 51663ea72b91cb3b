import { readPage } from '../../src/incidents/incidents.ts';
import type { FixRequest } from '../../src/model/request.ts';
import { findRequests } from '../../src/requests/read.ts';
import type { Scenario } from '../scenarios/scenario.ts';
import type { Message } from '../slack/messages.ts';
import type { Demo } from './running-demo.ts';

const MAX_INCIDENTS = 50;

/** The message about a scenario's incident, while that is open. */
export async function alertOf({ bot, slack }: Demo, scenario: Scenario): Promise<Message | undefined> {
  const { incidents } = await readPage(bot.store.db, {}, 0, MAX_INCIDENTS);
  const id = incidents.find(
    ({ facts }) => facts.type === scenario.incident && (!('node' in scenario) || facts.cause.name === scenario.node),
  )?.facts.id;
  return id ? slack.messages().find(({ blocks }) => JSON.stringify(blocks).includes(id)) : undefined;
}

/** Oldest first. */
export async function requestsFor({ bot }: Demo, fix: string, node: string): Promise<FixRequest[]> {
  return (await findRequests(bot.store.db, (all) => all)).filter(
    ({ plan }) => plan.fix === fix && plan.subject.name === node,
  );
}

export function hasWorked({ state }: FixRequest): boolean {
  return state === 'succeeded' || state === 'rehearsed';
}
