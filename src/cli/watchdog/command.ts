import type { Command } from 'commander';
import { tuneHeapForSize } from '../heap.ts';

export function watchdogCommand(program: Command): void {
  program
    .command('watchdog')
    .description('Post in Slack when the bot is down, and when it is back. The Helm chart runs this in a second pod.')
    .argument('<deployment>', "the bot's Deployment, as namespace/name")
    .option('--after <duration>', 'how long the bot may have no Ready pod, unless its node is NotReady', '5m')
    .option('--config <file>', 'the config (default: STUCKBOT_CONFIG, or stuckbot.yaml)')
    .action(async (deployment: string, options) => {
      tuneHeapForSize();
      await (await import('./watchdog.ts')).watchdog(deployment, options);
    });
}
