import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { parseAllDocuments, stringify } from 'yaml';
import { CHANNELS } from '../../sandbox/slack/workspace.ts';
import { testFolder } from './live.ts';
import { programsOrSkip } from './programs.ts';

const programs = await programsOrSkip({ id: 'helm', programs: ['helm'], packages: ['kubernetes-helm'] });

export const noHelm = !programs;

const LEAST_VALUES = {
  image: { repository: 'registry.example/stuckbot' },
  config: { slack: { channel: CHANNELS.incidents } },
};

/** Real Helm, with the least values that the chart takes and then `values`. It sees no kubeconfig but the one given. */
export async function helm(args: string[], values?: object, kubeconfig = '/nonexistent') {
  const folder = testFolder();
  const files = values
    ? [LEAST_VALUES, values].flatMap((each, at) => ['-f', folder.write(`${at}.yaml`, stringify(each))])
    : [];
  return promisify(execFile)(programs!.helm, [...args, ...files], {
    env: { HOME: folder.path, KUBECONFIG: kubeconfig },
  });
}

/** The objects that the chart makes. */
export async function render(values: object) {
  const { stdout } = await helm(['template', 'stuckbot', 'deploy', '--namespace', 'ops'], values);
  return parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
}
