import type { HomeView } from '@slack/types';
import type { WebClient } from '@slack/web-api';
import { homeView, MAX_IN_HOME } from '../../src/slack/messages/handover.ts';
import { refusalMessage } from '../../src/slack/messages/replies.ts';
import { errorMessage, type Deps } from '../deps.ts';
import { currentHandover, withStoreWarning } from '../overview.ts';

export async function publishHome(deps: Deps, client: WebClient, userId: string): Promise<void> {
  const view = await drawHome(deps, userId).catch(
    (error: unknown): HomeView => ({ type: 'home', blocks: errorMessage(deps, error).blocks }),
  );
  await client.views.publish({ user_id: userId, view });
}

async function drawHome(deps: Deps, userId: string): Promise<HomeView> {
  const { authorizer, display } = deps;
  const verdict = await authorizer.authorize({ id: userId }, { act: 'view' });
  if (!verdict.allowed) return { type: 'home', blocks: refusalMessage(verdict).blocks };
  const view = currentHandover(deps, MAX_IN_HOME).then((handover) => homeView(handover, display));
  return withStoreWarning(deps, view);
}
