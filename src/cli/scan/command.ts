import { Argument, type Command, Option } from 'commander';
import { TOPICS, type Topic } from '../../model/incident.ts';
import type { ScanOptions } from './scan.ts';

/** The options of every command that reads a cluster or a dump once. */
export function withSourceOptions(command: Command): Command {
  return command
    .option('--from <path>', 'a dump: a file, a folder, a .tar.gz, a .zip, or - for standard input')
    .option('--now <time>', 'judge it at this time, such as 2026-03-02T12:00:00Z (default: when it was taken)')
    .option('--json', 'print JSON')
    .addOption(new Option('--context <name>', 'a kubeconfig context').conflicts(['from', 'cluster']))
    .option('--config <file>', 'take thresholds, ignore rules and clusters from here (default: STUCKBOT_CONFIG)')
    .option('--cluster <name>', "one of the config's clusters (default: the first)");
}

export function scanCommand(program: Command): void {
  const command = program
    .command('scan')
    .description('Scan a cluster or a dump once. Exits 1 if something is stuck, and 2 if it could not scan.')
    .addArgument(new Argument('[topic]', 'report only this').choices(TOPICS));
  withSourceOptions(command).action(async (topic: Topic | undefined, options: ScanOptions) => {
    process.exitCode = await (await import('./scan.ts')).scan(topic, options);
  });
}
