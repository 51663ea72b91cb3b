import type { Command } from 'commander';
import { withReadOptions } from '../scan/command.ts';
import type { DumpCommandOptions } from './dump.ts';

export function dumpCommand(program: Command): void {
  const command = program
    .command('dump')
    .description('Save what a scan reads, and nothing else, to send to someone. "scan --from" reads it.')
    .argument('<file>', 'a JSON file, compressed if it ends in .gz, or - for standard output')
    .option('-n, --namespace <name>', "what to read if all namespaces are forbidden (default: the context's)");
  withReadOptions(command).action(async (file: string, options: DumpCommandOptions) => {
    await (await import('./dump.ts')).dump(file, options);
  });
}
