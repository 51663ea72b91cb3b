import type { Command } from 'commander';

export function initCommand(program: Command): void {
  program
    .command('init')
    .description(
      'Write a first config and an audit key, and print the link that creates the Slack app. Never overwrites.',
    )
    .option('--channel <id>', 'the channel for alerts, such as C0123ABCD')
    .option('--config <file>', 'where to write it (default: STUCKBOT_CONFIG, or stuckbot.yaml)')
    .action(async (options) => (await import('./init.ts')).init(options));
}
