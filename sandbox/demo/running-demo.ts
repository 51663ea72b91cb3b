import type { Bot } from '../../src/bot/bot.ts';
import type { Scenario } from '../scenarios/scenario.ts';
import type { Slack } from '../slack/start.ts';
import type { Stage } from './stage.ts';

export interface Demo {
  readonly stage: Stage;
  readonly slack: Slack;
  readonly bot: Bot;
  /** Those that it started with. */
  readonly scenarios: readonly Scenario[];
  readonly database: string;
  readonly logFile: string;
  /** May be called more than once. */
  stop(): Promise<void>;
}
