import type { Container, PodRecord } from '../../cluster/records/pods.ts';
import { formatDuration, SECOND } from '../../lib/duration.ts';
import { count, listed } from '../../lib/words.ts';
import { meaningOf } from '../engine/statements.ts';
import { missedMeshPluginOf, startAdvice } from '../pods/container-errors.ts';
import { hasCrashed, podTrouble } from '../pods/pods.ts';
import { exitOf, type Fault, wasReady } from './faults.ts';
import { allowanceOf, type ProbeResult } from './probes.ts';

/** A container that ignores SIGTERM runs on for its grace period. */
const USUAL_GRACE = 30 * SECOND;

const EXIT_CODES: Readonly<Record<number, string>> = {
  0: 'It ends with no error, and is started again. Give it a command that keeps running, or run it as a Job.',
  126: 'Exit code 126 usually means that its command is not executable.',
  127: 'Exit code 127 usually means that its command, or a library, is not in the image.',
  132: "Exit code 132 is SIGILL: the image may need instructions that the node's CPU lacks.",
  137: 'Exit code 137 is SIGKILL, as from a failed liveness probe or a lack of memory.',
  139: 'Exit code 139 is a segmentation fault.',
  143: 'Exit code 143 is SIGTERM, as from a failed liveness probe.',
};

const START_ERRORS: readonly (readonly [RegExp, string])[] = [
  [/executable file not found|exec: .*no such file/, 'Correct the command or the image: the command is not in it.'],
  [/PostStartHook/, 'Correct its postStart hook: the kubelet kills the container when that fails.'],
];

/** Follows the pod's name. */
export function faultText(pod: PodRecord, { reason, container, result }: Fault): string {
  if (!container) return reason === 'out-of-memory' ? 'runs out of memory before it starts' : podTrouble(pod);
  const { name, memoryLimit } = container;
  if (reason === 'liveness-probe') return `keeps restarting: container ${name} fails its ${result?.kind} probe`;
  if (reason === 'out-of-memory' && exitOf(container).reason !== 'OOMKilled')
    return `cannot start within the memory limit of container ${name}, ${memoryLimit}`;
  if (reason === 'readiness-probe') return 'runs but is not ready';
  return hasCrashed(container) ? podTrouble(pod) : `keeps restarting: container ${name} ${exitText(container)}`;
}

function exitText(container: Container): string {
  const { code, reason } = exitOf(container);
  const how = reason && !['Error', 'Completed'].includes(reason) ? ` (${reason})` : '';
  return `ended with ${code === undefined ? 'no known exit code' : `exit code ${code}`}${how}`;
}

/** The settings and figures that bear on it, as one line of evidence. */
export function faultFacts({ reason, container, result }: Fault): string | undefined {
  if (!container) return undefined;
  const { name, memoryLimit, restarts, ports } = container;
  const hasEnded = reason !== 'readiness-probe' && exitOf(container).code !== undefined;
  const lastRun = restarts?.lastRun === undefined ? '' : ` after ${formatDuration(restarts.lastRun)}`;
  const probe = result?.probe;
  const facts = [
    probe && `has its ${result.kind} probe (${probe.action})${probe.port ? ` on port ${probe.port}` : ''}`,
    probe?.port && (ports.length > 0 ? `declares ${portsOf(container)}` : 'declares no port'),
    reason === 'out-of-memory' && (memoryLimit ? `has a memory limit of ${memoryLimit}` : 'has no memory limit'),
    hasEnded && `${exitText(container)}${lastRun}`,
    hasEnded && restarts && `has restarted ${count(restarts.count, 'time')}`,
  ].flatMap((fact) => fact || []);
  return facts.length > 0 ? `Container ${name} ${listed(facts, facts.length)}` : undefined;
}

function portsOf({ ports }: Container): string {
  return `port ${ports.map(({ number }) => number).join(', ')}`;
}

/** `owner` is the name of what holds the pod's template. */
export function faultAdvice(pod: PodRecord, fault: Fault, owner: string): string {
  const { reason, container, result, error } = fault;
  if (reason === 'out-of-memory') return memoryAdvice(container, owner);
  if (!container) {
    return pod.unmetGate
      ? `Check the controller that sets the readiness gate ${pod.unmetGate.name}, usually a load balancer's, and its health check of ${pod.name}.`
      : `Describe ${pod.name}, and see which of its conditions is not met.`;
  }
  const log = `log of container ${container.name} in ${pod.name}`;
  if (result) return probeAdvice(result, container, owner, wasReady(pod, fault)) ?? unhealthyAdvice(result, log, owner);
  const mesh = missedMeshPluginOf(pod);
  if (mesh)
    return `Replace ${pod.name} once ${mesh} is ready on ${pod.nodeName}: it has not set up this pod's network, and tries only once. If the new pod fails too, restart ${mesh} there, so that it writes its CNI config again.`;
  if (container.noSpace)
    return `Find out what is full for container ${container.name} in ${pod.name}: its last output says that it has no space. Its log has the whole error.`;
  if (exitOf(container).reason === 'StartError') {
    const unstarted = `Correct what the runtime's error names in the events of ${pod.name}. Container ${container.name} never started, so it has no log.`;
    return meaningOf(START_ERRORS, error) ?? startAdvice(error) ?? unstarted;
  }
  const meaning = EXIT_CODES[exitOf(container).code ?? -1];
  return (
    meaningOf(START_ERRORS, error) ??
    `Read the ${log}, from its last run, and correct what its last lines name.${meaning ? ` ${meaning}` : ''}`
  );
}

function memoryAdvice(container: Container | undefined, owner: string): string {
  if (!container) return `Raise the memory limit of the pods of ${owner}.`;
  const { name, memoryLimit } = container;
  return memoryLimit
    ? `Raise the memory limit of container ${name} in ${owner} above ${memoryLimit}, and its request with it. That replaces its pods, and needs room on a node. If it fills any limit, look for a leak or a heap setting that is too large.`
    : `Give container ${name} in ${owner} a memory request that covers what it uses. It has no limit, so its node or its pod ran out of memory.`;
}

/** Where the probe itself seems to be wrong. One that has passed in this run is not. */
function probeAdvice(result: ProbeResult, container: Container, owner: string, hasPassed: boolean): string | undefined {
  const { kind, probe, mistake, error = '' } = result;
  const its = `the ${kind} probe of container ${container.name} in ${owner}`;
  if (hasPassed) return undefined;
  if (mistake === 'port')
    return `Correct the port of ${its}: nothing answers on ${probe?.port}, and the container declares ${portsOf(container)}. If ${probe?.port} is right, read its log to see why it does not listen there.`;
  if (mistake === 'protocol')
    return `Change ${its} to the protocol that its port speaks (HTTP, HTTPS or gRPC), or to tcpSocket. The port answers, but in another protocol.`;
  if (/statuscode: 40[134]/.test(error))
    return `Correct the path of ${its}: the application answers, but does not serve that path to the kubelet.`;
  const allowance = allowanceOf(probe);
  const neverUp =
    (container.restarts?.lastRun ?? Infinity) <= 2 * allowance + USUAL_GRACE && !error.includes('statuscode');
  return kind !== 'readiness' && neverUp
    ? `Give container ${container.name} in ${owner} more time to start, with ${kind === 'startup' ? 'a higher failureThreshold in its' : 'a'} startupProbe: its ${kind} probe allows only ${formatDuration(allowance)}. If it should be up by then, read the log of its last run, and check the probe's protocol.`
    : undefined;
}

function unhealthyAdvice({ kind, kills }: ProbeResult, log: string, owner: string): string {
  return kind === 'readiness' || (kind === 'startup' && kills === 0)
    ? `Read the ${log}, and check what its ${kind} probe depends on, such as another service.`
    : `Read the ${log}, from its last run, to see why it stops answering. If it is only slow, raise timeoutSeconds and failureThreshold of its ${kind} probe in ${owner}.`;
}
