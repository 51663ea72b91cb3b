import { type Command, Option } from 'commander';
import { SEVERITIES } from '../../model/incident.ts';

const actions = (): Promise<typeof import('./actions.ts')> => import('./actions.ts');

const ID = 'from "incident list", or the bottom of its Details in Slack. Add .1 for the first time that it opened';
const STATUSES = ['open', 'resolved', 'superseded', 'ignored', 'abandoned'];

export function incidentCommand(program: Command): void {
  const incident = program.command('incident').description('Read past and open incidents in STUCKBOT_DATABASE.');
  incident
    .command('list')
    .description('Show each time that an incident opened, one per line, oldest first.')
    .option('--since <time>', 'opened from this time on: 2026-03-02, 2026-03-02T11:46Z, or an age such as 12h')
    .option('--until <time>', 'opened before this time')
    .option('--cluster <name>', 'on this cluster')
    .option('-n, --namespace <name>', 'that touched this namespace')
    .option('--type <type>', 'such as node-down')
    .addOption(new Option('--severity <severity>', 'at its worst').choices(SEVERITIES))
    .addOption(new Option('--status <status>', 'open, or how it ended').choices(STATUSES))
    .option('--json', 'print JSON')
    .action(async (options) => (await import('./list.ts')).list(options));
  incident
    .command('show')
    .description("Show an incident's timeline.")
    .argument('<id>', ID)
    .action(async (id: string) => (await actions()).show(id));
  incident
    .command('export')
    .description('Print a post-mortem as Markdown: impact, cause, changes, fixes, notes, timeline and evidence.')
    .argument('<id>', ID)
    .action(async (id: string) => (await actions()).exportMarkdown(id));
}
