import type { Command } from 'commander';
import { withSourceOptions } from '../scan/command.ts';
import type { DrainOptions } from './drain.ts';

export function drainCommand(program: Command): void {
  const command = program
    .command('drain')
    .description(
      'Check whether a drain would finish, and what it would cost. Exits 0 if it is safe, 1 if not, and 2 if it could not check.',
    )
    .argument('<node...>', 'the nodes to drain at the same time')
    .option('--check', 'required: this command changes nothing');
  withSourceOptions(command).action(async (nodes: string[], options: DrainOptions) => {
    process.exitCode = await (await import('./drain.ts')).drain(nodes, options);
  });
}
