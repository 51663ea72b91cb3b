import type { HomeView } from '@slack/types';
import type { WebClient } from '@slack/web-api';
import { readHandover } from '../../src/incidents/handover.ts';
import { homeView, MAX_IN_HOME } from '../../src/slack/messages/handover.ts';
import { refusalMessage } from '../../src/slack/messages/replies.ts';
import { apology, type Deps } from '../deps.ts';

export async function publishHome(deps: Deps, client: WebClient, userId: string): Promise<void> {
  const view = await drawHome(deps, userId).catch(
    (error: unknown): HomeView => ({ type: 'home', blocks: apology(deps, error).blocks }),
  );
  await client.views.publish({ user_id: userId, view });
}

async function drawHome({ authorizer, store, look }: Deps, userId: string): Promise<HomeView> {
  const verdict = await authorizer.authorize({ id: userId }, { act: 'view' });
  if (!verdict.allowed) return { type: 'home', blocks: refusalMessage(verdict).blocks };
  return homeView(await readHandover(store, MAX_IN_HOME), look);
}
