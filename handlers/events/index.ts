import type { App } from '@slack/bolt';
import type { Deps } from '../deps.ts';
import { publishHome } from './home.ts';

export function registerEvents(app: App, deps: Deps): void {
  app.event('app_home_opened', async ({ event, client }) => {
    if (event.tab === 'home') await publishHome(deps, client, event.user);
  });
}
