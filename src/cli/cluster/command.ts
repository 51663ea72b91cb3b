import type { Command } from 'commander';

export function clusterCommand(program: Command): void {
  program
    .command('cluster')
    .description('Manage the clusters that STUCKBOT_DATABASE knows.')
    .command('adopt')
    .description("Give a name to a rebuilt cluster. The old cluster's incidents and requests are closed.")
    .argument('<name>', "the cluster's name in stuckbot")
    .argument('<uid>', 'the uid of the new kube-system namespace, as Slack and "doctor" show it')
    .action(async (name: string, uid: string) => (await import('./adopt.ts')).adopt(name, uid));
}
