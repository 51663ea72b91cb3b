import type { Command } from 'commander';

export function storeCommand(program: Command): void {
  const store = program.command('store').description('Back up, restore or move the database in STUCKBOT_DATABASE.');
  store
    .command('backup')
    .description(
      'Write a verified copy of a SQLite store. Safe while the bot runs. Exits 1 if its audit log is broken.',
    )
    .argument('<file>', 'a new file, or - for standard output')
    .action(async (file: string) => (await import('./backup.ts')).backup(file));
  store
    .command('restore')
    .description('Verify a backup, and replace the SQLite store with it. Stop the bot first.')
    .argument('<file>', 'the backup, or - for standard input')
    .action(async (file: string) => (await import('./restore.ts')).restore(file));
  store
    .command('copy')
    .description('Copy a SQLite store into an empty PostgreSQL database.')
    .argument('[from]', 'the SQLite file', './stuckbot.db')
    .argument('[to]', 'a postgres:// URL (default: STUCKBOT_DATABASE, which keeps its password off the command line)')
    .action(async (from: string, to?: string) => (await import('./copy.ts')).copy(from, to));
}
