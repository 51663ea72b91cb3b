import { CronJob, Job, Pod } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { CronJobRecord, WorkloadRecord } from '../../cluster/records/workloads.ts';
import { ifFound, known } from '../../cluster/view.ts';
import { MINUTE } from '../../lib/duration.ts';
import { compareTimes, distinct } from '../../lib/order.ts';
import { count } from '../../lib/words.ts';
import { kubectl } from '../../model/kubectl.ts';
import { byName, compareRefs, type Ref, shortName } from '../../model/ref.ts';
import { oncePerRecord } from '../engine/context.ts';
import { vertexOf } from '../engine/graph.ts';
import { type Root, scanner, type Several, type Story, type Symptom } from '../engine/scanner.ts';
import { errorsOf } from '../engine/statements.ts';
import { nameOf, type Scan } from '../engine/vertex.ts';
import { describeCommand, evidence, says } from '../engine/wording.ts';
import { hasCrashed, whyEnded } from '../pods/pods.ts';
import { faultAdvice, faultFacts, faultText } from './fault-wording.ts';
import { exitOf, type Fault, faultOf } from './faults.ts';
import { failedRunsOf } from './jobs.ts';
import { livePodsOfWorkload, podsOfWorkload, workloadOf, workloadRecord } from './workloads.ts';

type Failure = Symptom & ({ pod: PodRecord; fault: Fault } | { runs: Several<WorkloadRecord> });

const TITLES: Readonly<Record<Fault['reason'], string>> = {
  'out-of-memory': 'runs out of memory',
  'liveness-probe': 'is restarted by a failing probe',
  'readiness-probe': 'runs but is not ready',
  crashing: 'keeps crashing',
};

export const workloadFailing = scanner<PodRecord | CronJobRecord, Failure>({
  type: 'workload-failing',
  topic: 'pods',
  severity: 'warning',
  after: 10 * MINUTE,
  reference: {
    when: "Its pods crash, keep restarting (twice or more, each run under 10m) or stay unready past a startup probe's allowance, and no other incident has them on its chain. Or a CronJob's last run failed.",
    cause: 'The workload',
    severity: 'warning if no pod of it works, else notice; notice for a pod with no owner',
    reasons: ['out-of-memory', 'liveness-probe', 'readiness-probe', 'crashing', 'job-failed'],
  },
  kinds: [Pod, CronJob],
  wants: () => [Pod],

  classify(scan, subject) {
    if (vertexOf(scan, subject).state?.health !== 'failing') return undefined;
    if ('schedule' in subject) {
      const [last, ...earlier] = failedRunsOf(scan, subject);
      return last && { reason: 'job-failed', runs: [last, ...earlier], borrowedClock: true };
    }
    const fault = faultOf(scan, subject);
    if (!fault) return undefined;
    const workload = workloadOf(scan.view, subject);
    const isDown = workload ? !works(scan, vertexOf(scan, workload).ref) : subject.owner || subject.mirror;
    return {
      cause: workload ? (cronJobOf(scan, workload) ?? workload) : subject,
      pod: subject,
      fault,
      reason: fault.reason,
      severity: isDown ? 'warning' : 'notice',
      borrowedClock: true,
    };
  },

  explain(scan, roots) {
    const [root] = roots;
    return 'runs' in root ? failedRuns(scan, root.cause, root.runs) : failingPods(scan, root, roots.length);
  },
});

const works = oncePerRecord((scan: Scan, workload: Ref): boolean => {
  const pods = livePodsOfWorkload(scan.view, workload);
  // A dump may hold only the pods that fail.
  const { created = 0, ready = 0 } = ifFound(workloadRecord(scan.view, workload)) ?? {};
  const unseen = created > pods.length && ready > 0;
  return unseen || pods.some((pod) => pod.ready && !faultOf(scan, pod));
});

/** Each run is a new Job, and they all have one fault. */
function cronJobOf({ view }: Scan, workload: Ref): Ref | undefined {
  const owner = workload.kind === Job.name ? ifFound(workloadRecord(view, workload))?.owner : undefined;
  return owner?.kind === CronJob.name ? owner : undefined;
}

function failingPods(scan: Scan, root: Root & { pod: PodRecord; fault: Fault }, failing: number): Story {
  const { cause, pod, fault, since } = root;
  const { reason, error } = fault;
  const workload = workloadOf(scan.view, pod);
  const all = workload ? livePodsOfWorkload(scan.view, workload).length : 1;
  const state = `${shortName(pod)} ${faultText(pod, fault)}`;
  const facts = faultFacts(fault);
  // An operator often knows why its pod fails.
  const { object: owner, kind } = vertexOf(scan, cause);
  const [complaint] = owner && kind?.custom ? errorsOf(scan.view, owner) : [];
  const isHeld = workload?.kind === 'StatefulSet' && !pod.ready;
  return {
    title: `${nameOf(cause)} ${TITLES[reason]}${failing < all ? ` in ${failing} of ${all} pods` : ''}`,
    chain: [
      ...(compareRefs(cause, pod) === 0
        ? []
        : [{ text: `${nameOf(cause)} has ${failing} of ${count(Math.max(all, failing), 'pod')} failing` }]),
      { text: state, since },
    ],
    explanation: [
      `${state}.`,
      facts && `${facts}.`,
      says('The kubelet', error, fault.result ? 'Probe' : 'Error'),
      says(nameOf(cause), complaint, 'Status'),
    ],
    evidence: [evidence('Container', facts)],
    advice: [
      faultAdvice(pod, fault, nameOf(cause)),
      isHeld &&
        `After you change the template, delete ${pod.name} if it stays: a StatefulSet may not replace a pod that is not ready.`,
    ],
    harm:
      pod.claims.length > 0
        ? 'Do not delete its PVC or its files unless you know that another replica has all its data: they may be the only copy.'
        : reason === 'readiness-probe'
          ? 'Do not remove the readiness probe: traffic would go to pods that may not be able to serve it.'
          : undefined,
    commands: distinct([logsOf(pod, fault), describeCommand(pod)]),
  };
}

/** The log of the run that failed, if it has had one. */
function logsOf({ name, namespace = '' }: PodRecord, { container, reason }: Fault): string | undefined {
  if (!container || (container.state !== 'running' && exitOf(container).code === undefined)) return undefined;
  const previous = reason !== 'readiness-probe' && container.state !== 'terminated' ? ['--previous'] : [];
  return kubectl('logs', name, '-n', namespace, '-c', container.name, ...previous);
}

function failedRuns({ view }: Scan, cronJob: Ref, runs: Several<WorkloadRecord>): Story {
  const [job] = runs;
  const pods = byName(known(podsOfWorkload(view, job))).sort((a, b) => compareTimes(a.createdAt, b.createdAt));
  const pod = pods.findLast(({ phase }) => phase === 'Failed');
  const container = pod?.containers.find(hasCrashed);
  const [error] = errorsOf(view, job);
  const ended = pod && `its pod ${pod.name} has ended (${whyEnded(pod)})`;
  const remedy =
    pod && container?.reason === 'OOMKilled'
      ? faultAdvice(pod, { reason: 'out-of-memory', container }, nameOf(cronJob))
      : error?.includes('DeadlineExceeded')
        ? `Find out why Job ${job.name} took so long, or raise activeDeadlineSeconds in ${nameOf(cronJob)}.`
        : pod
          ? `Read the log of ${pod.name}, and correct what its last lines name.`
          : `Read the events of Job ${job.name}, and the log of the next run while its pod exists.`;
  return {
    title: `The last run of ${nameOf(cronJob)} failed`,
    chain: distinct([`${nameOf(job)} has failed`, ended]).map((text) => ({ text })),
    explanation: [
      `${nameOf(job)} has failed${ended ? `, and ${ended}` : ''}.`,
      runs.length > 1 && `The last ${runs.length} runs all failed.`,
      says('Kubernetes', error, 'Job'),
    ],
    advice: [remedy, 'This ends when a run succeeds.'],
    harm: 'Do not start a run by hand before you know what the failed one did: it may do that work twice.',
    commands: distinct([
      pod && kubectl('logs', pod.name, '-n', pod.namespace ?? '', ...(container ? ['-c', container.name] : [])),
      describeCommand(job),
    ]),
    affected: [job],
  };
}
