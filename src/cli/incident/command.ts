import type { Command } from 'commander';

const actions = (): Promise<typeof import('./actions.ts')> => import('./actions.ts');

export function incidentCommand(program: Command): void {
  const incident = program.command('incident').description('Read past and open incidents in STUCKBOT_DATABASE.');
  incident
    .command('list')
    .description('Show incidents, one per line, oldest first.')
    .action(async () => (await actions()).list());
  incident
    .command('show')
    .description("Show an incident's timeline.")
    .argument('<id>', 'from "incident list", or the bottom of its Details in Slack')
    .action(async (id: string) => (await actions()).show(id));
  incident
    .command('export')
    .description('Print its timeline and evidence as Markdown, for a post-mortem.')
    .argument('<id>', 'from "incident list", or the bottom of its Details in Slack')
    .action(async (id: string) => (await actions()).exportMarkdown(id));
}
