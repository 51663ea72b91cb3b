import type { Command } from 'commander';

export function configCommand(program: Command): void {
  program
    .command('config')
    .description('Work with the config file.')
    .command('check')
    .description('Check a config, with no token, cluster or store. Exits 1 if it cannot be used.')
    .argument('[file]', 'the config (default: STUCKBOT_CONFIG, or stuckbot.yaml)')
    .option('--config <file>', 'the same, as the other commands take it')
    .action(async (file: string | undefined, options: { config?: string }) => {
      process.exitCode = (await import('./check.ts')).check(file ?? options.config);
    });
}
