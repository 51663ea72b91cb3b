import type { PodRecord } from '../../cluster/records/pods.ts';
import { isFound } from '../../cluster/view.ts';
import { askIntegrations } from '../../diagnosis/engine/context.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { workingInitContainer, workingJobContainers } from '../../diagnosis/pods/work.ts';
import { claimsOf } from '../../diagnosis/volumes/volumes.ts';
import { count, listed } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import { shortName } from '../../model/ref.ts';
import { named, withhold } from '../guard.ts';
import type { PlanContext } from '../hooks.ts';
import { targetOf } from '../steps.ts';
import { claimCopiedBy } from '../storage-controllers.ts';
import { type Guard, stoppedBy } from './proposal.ts';

/** No plan interrupts a migration, a restore or a Job, unless a person asks for it and confirms that it may. */
export const isItAtWork: Guard = (context, proposal) => {
  const working = stoppedBy(context.view, proposal).flatMap((pod) => {
    const work = workOf(context, pod);
    return work ? { pod, work } : [];
  });
  const [first] = working;
  if (!first) return {};
  const more = working.length > 1 ? ` The same goes for ${count(working.length - 1, 'more pod')}.` : '';
  const interruption = `It would interrupt ${first.work}.${more}`;
  if (!context.onRequest) {
    withhold(
      `${interruption} Let it finish. If it is stuck, ask for ${proposal.fix.id} with /stuck fix or stuckbot fix, and confirm that it may be stopped.`,
    );
  }
  const pods = working.map(({ pod }) => pod);
  const logs = kubectl('logs', '-n', first.pod.namespace ?? '', first.pod.name, '--all-containers', '--ignore-errors');
  return {
    risk: 'high',
    warnings: [`${interruption} It may leave data half written.`],
    interrupts: pods.map(targetOf),
    vouch: {
      statement: `the work in ${named(pods)} may be stopped`,
      name: proposal.subject.name,
      howToCheck: `Read the log to see whether the work goes on, and whether it can safely start again.\n${logs}`,
    },
  };
};

function workOf(context: PlanContext, pod: PodRecord): string | undefined {
  const name = shortName(pod);
  if (isBeingRestored(context, pod)) return `the restore of a volume of ${name}`;
  const copied = claimCopiedBy(context, pod);
  if (copied) return `the copy into ${nameOf(copied)}, which ${name} may still be making`;
  const init = workingInitContainer(context.view, pod);
  if (init) return `init container ${init.name} of ${name}, which is still running`;
  const containers = workingJobContainers(pod).map((each) => each.name);
  return containers.length > 0 ? `the Job's container ${listed(containers)}, still running in ${name}` : undefined;
}

function isBeingRestored(context: PlanContext, pod: PodRecord): boolean {
  const { view } = context;
  const claims = claimsOf(view, pod).filter(isFound);
  const expected = [
    askIntegrations(context, (each) => each.expectsPod?.(view, pod)),
    ...claims.map((claim) => askIntegrations(context, (each) => each.expectsClaim?.(view, claim))),
  ];
  const populating = claims.some(({ phase, dataSource }) => phase === 'Pending' && dataSource);
  return populating || expected.some((each) => each?.rule === 'being-filled');
}
