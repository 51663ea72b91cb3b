import type { App } from '@slack/bolt';
import { registerActions } from './actions/index.ts';
import { registerCommands } from './commands/index.ts';
import type { Deps } from './deps.ts';
import { registerEvents } from './events/index.ts';
import { registerModals } from './modals/index.ts';

export function registerHandlers(app: App, deps: Deps): void {
  registerCommands(app, deps);
  registerActions(app, deps);
  registerModals(app, deps);
  registerEvents(app, deps);
}
