import type { Command } from 'commander';
import { tuneHeapForSize } from '../heap.ts';

export function runCommand(program: Command): void {
  program
    .command('run')
    .description('Run the bot.')
    .option('--config <file>', 'the config (default: STUCKBOT_CONFIG, or stuckbot.yaml)')
    .option('--context <name>', 'the kubeconfig context, for a config that lists no clusters')
    .action(async (options) => {
      tuneHeapForSize();
      await (await import('./run.ts')).run(options);
    });
}
