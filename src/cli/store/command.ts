import type { Command } from 'commander';

export function storeCommand(program: Command): void {
  program
    .command('store')
    .description('Look after the database.')
    .command('copy')
    .description('Copy a SQLite store into an empty PostgreSQL database.')
    .argument('[from]', 'the SQLite file', './stuckbot.db')
    .argument('[to]', 'a postgres:// URL (default: STUCKBOT_DATABASE, which keeps its password off the command line)')
    .action(async (from: string, to?: string) => (await import('./copy.ts')).copy(from, to));
}
