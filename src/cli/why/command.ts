import type { Command } from 'commander';
import { allNamespacesOption, withSourceOptions } from '../scan/command.ts';
import type { SourceOptions } from '../scan/scan.ts';

export function whyCommand(program: Command): void {
  const command = program
    .command('why')
    .description(
      'Say what one object waits for. Exits 0 if it is fine, 1 if it waits or fails, and 2 if it was not found or read.',
    )
    .argument('<object>', 'such as postgres, shop/postgres-0, sts/postgres, Pod/shop/web-0 or a disk id')
    .argument('[name]', 'the name, if the first word is a kind')
    .option('-n, --namespace <name>', 'look only here (default: every namespace)')
    .addOption(allNamespacesOption());
  withSourceOptions(command).action(async (object: string, name: string | undefined, options: SourceOptions) => {
    process.exitCode = await (await import('./why.ts')).why(name ? `${object}/${name}` : object, options);
  });
}
