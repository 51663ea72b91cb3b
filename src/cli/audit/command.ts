import { type Command, Option } from 'commander';

const actions = (): Promise<typeof import('./actions.ts')> => import('./actions.ts');

const HEAD = 'a head that was posted in Slack or printed earlier, which the log must still contain';

function withFilters(command: Command): Command {
  return command
    .option('--since <time>', 'from this time on: 2026-03-02, 2026-03-02T11:46Z, or an age such as 12h')
    .option('--until <time>', 'before this time')
    .option('--person <who>', "a Slack user's id or name")
    .option('--object <name>', 'worker-2, shop/postgres-0, or Pod/shop/postgres-0')
    .option('--action <action>', 'such as request.break-glass')
    .option('--cluster <name>', 'on this cluster')
    .option('--incident <id>', 'about this incident')
    .option('--request <id>', 'about this request');
}

export function auditCommand(program: Command): void {
  const audit = program.command('audit').description('Read and check the audit log in STUCKBOT_DATABASE.');
  withFilters(audit.command('list').description('Show the latest entries, one per line.'))
    .option('--limit <count>', 'how many', '50')
    .action(async (options) => (await actions()).list(options));
  audit
    .command('show')
    .description('Show one entry in full, or every entry of a request.')
    .argument('<entry>', "an entry's number, or a request's id")
    .action(async (entry: string) => (await actions()).show(entry));
  withFilters(audit.command('export').description('Print every entry, oldest first.'))
    .addOption(new Option('--format <format>', 'JSON Lines or CSV').choices(['jsonl', 'csv']).default('jsonl'))
    .action(async (options) => (await actions()).exportLog(options));
  audit
    .command('verify')
    .description('Check the hashes and, with the audit key, the signatures. Exits 1 if the log was changed.')
    .option('--head <head>', HEAD)
    .action(async (options) => (await actions()).verify(options));
  audit
    .command('seal')
    .description('Start signing an existing log with the audit key, or with a new key.')
    .option('--head <head>', HEAD)
    .action(async (options) => (await actions()).seal(options));
}
