import type { Command } from 'commander';

export function reportCommand(program: Command): void {
  program
    .command('report')
    .description('Sum up the incidents in STUCKBOT_DATABASE, and how they were handled.')
    .option('--since <time>', 'those that opened from this time on: an age such as 30d, or 2026-03-02', '7d')
    .option('--json', 'print JSON')
    .action(async (options) => (await import('./report.ts')).report(options));
}
