import type { Step, Target } from './plan.ts';

type Patch = Extract<Step, { verb: 'patch' }>;

/** What Kubernetes' documentation gives the out-of-service taint, the only one that stuckbot adds. */
export const FENCE = { value: 'nodeshutdown', effect: 'NoExecute' } as const;

/** Makes any text one literal word for a POSIX shell. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The command that a person would type to do the same as a step. */
export function kubectlText(step: Step): string {
  const { target } = step;
  if (step.verb === 'patch') return kubectl(...patchWords(step));
  if (step.verb === 'delete') return kubectl('delete', ...addressOf(target), ...graceWords(step.gracePeriodSeconds));
  // kubectl has no verb that evicts one pod, and `delete` would ignore its disruption budget.
  const path = `/api/v1/namespaces/${target.namespace}/pods/${target.name}/eviction`;
  return `printf %s ${shellQuote(JSON.stringify(evictionOf(target)))} | ${kubectl('create', '--raw', path, '-f', '-')}`;
}

export function evictionOf({ name, namespace, uid }: Target, dryRun?: readonly string[]): object {
  return {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid }, dryRun },
  };
}

function patchWords({ target, change, operations }: Patch): string[] {
  const address = addressOf(target);
  switch (change.type) {
    case 'add-taint':
      // `taint` alone does not take `kind/name`.
      return ['taint', 'node', target.name, `${change.key}=${FENCE.value}:${FENCE.effect}`];
    case 'remove-taint':
      return ['taint', 'node', target.name, `${change.key}-`];
    case 'cordon':
    case 'uncordon':
      return [change.type, ...address];
    case 'retain':
      return ['patch', ...address, '-p', JSON.stringify({ spec: { persistentVolumeReclaimPolicy: 'Retain' } })];
    case 'remove-finalizer':
      return ['patch', ...address, '--type=json', '-p', JSON.stringify(operations)];
  }
}

function graceWords(seconds: number | undefined): string[] {
  if (seconds === undefined) return [];
  return [`--grace-period=${seconds}`, ...(seconds === 0 ? ['--force'] : [])];
}

/** `kind/name` in one word, so that no name can be read as a flag. */
function addressOf({ kind, name, namespace }: Target): string[] {
  return [`${kind.toLowerCase()}/${name}`, ...(namespace ? ['-n', namespace] : [])];
}

function kubectl(...words: string[]): string {
  return ['kubectl', ...words.map(shellQuote)].join(' ');
}
