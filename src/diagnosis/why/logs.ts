import { contextOf } from '../../catalog/context.ts';
import { podsOnNode } from '../../cluster/indexes.ts';
import { Node } from '../../cluster/kinds.ts';
import type { Container, PodRecord } from '../../cluster/records/pods.ts';
import { known } from '../../cluster/view.ts';
import { compareTimes, distinct, groupBy } from '../../lib/order.ts';
import type { Incident } from '../../model/incident.ts';
import type { FindLogs, FoundLogs, LogSource } from '../../model/logs.ts';
import { byName, formatRef, type Ref } from '../../model/ref.ts';
import { vertexOf } from '../engine/graph.ts';
import type { Scan } from '../engine/vertex.ts';
import { networkPluginsFor, networkPluginsOn } from '../nodes/network-plugins.ts';
import { hasCrashed, isOnLiveNode, podOf, sandboxSetupError } from '../pods/pods.ts';
import { controllerPodsOf } from '../volumes/drivers.ts';
import { callOf } from '../volumes/storage-calls.ts';
import { faultOf } from '../workloads/faults.ts';
import { podsOfWorkload } from '../workloads/workloads.ts';
import { examineAll, reportsOf } from './chain.ts';
import { findObjects } from './find.ts';
import type { Scanned } from './why.ts';

const MAX_OBJECTS = 30;
const MAX_SOURCES = 5;
/** What a storage driver's pod runs beside the driver itself. */
const CSI_SIDECAR = /registrar|liveness-?probe|provisioner|attacher|resizer|snapshotter|health-monitor/;

/** The logs that tell most about what a question names. */
export function findLogs({ view, diagnosis, settings }: Scanned, question: FindLogs): FoundLogs['matches'] {
  const scan = contextOf(view, settings);
  const incident = diagnosis.incidents.find(({ id }) => id === question.object);
  if (incident) return [{ object: bare(incident.cause), sources: logsOfIncident(scan, incident) }];
  const inquiry = { scan, reports: reportsOf(diagnosis) };
  const refs = findObjects(view, [], question)?.refs ?? [];
  return [...groupBy(byName(refs), ({ namespace }) => namespace).values()].map((namesakes) => {
    const verdicts = examineAll(inquiry, namesakes.slice(0, MAX_OBJECTS));
    const [{ ref, path, report } = { ref: namesakes[0], path: [], report: undefined }] = verdicts;
    const held = report && formatRef(report.cause) === formatRef(ref) ? report.affected : [];
    const telling = tellingLogs(scan, [...path, ...held]);
    const own = verdicts.flatMap((each) => podsOf(scan, each.ref).slice(0, MAX_SOURCES));
    const { container } = question;
    const sources = container
      ? [...own, ...telling.map(({ pod }) => pod)].flatMap((pod) => logOf(scan, pod, container) ?? [])
      : telling.length > 0
        ? telling
        : own.flatMap((pod) => logOf(scan, pod) ?? []);
    return { object: bare(ref), sources: sources.slice(0, MAX_SOURCES).map(sourceOf) };
  });
}

export function logsOfIncident(scan: Scan, { cause, affected }: Incident): LogSource[] {
  return tellingLogs(scan, [cause, ...affected]).map(sourceOf);
}

interface Log {
  readonly pod: PodRecord;
  readonly container: Container;
  readonly previous: boolean;
  readonly fails: boolean;
}

/** Of the containers that fail, and of the plugins that are waited for, from these objects down to their roots. */
function tellingLogs(scan: Scan, from: readonly Ref[]): Log[] {
  const queue = new Map(from.slice(0, MAX_OBJECTS / 3).map((ref) => [formatRef(ref), ref]));
  const logs = new Map<string, Log>();
  for (const ref of queue.values()) {
    const failing = podsOf(scan, ref).find((pod) => logOf(scan, pod)?.fails);
    for (const pod of distinct([failing, pluginAwaitedBy(scan, ref)])) {
      const log = isOnLiveNode(scan.view, pod) && logOf(scan, pod);
      if (log) logs.set(formatRef(pod), log);
    }
    if (logs.size >= MAX_SOURCES) break;
    for (const { on } of vertexOf(scan, ref).edges) if (queue.size < MAX_OBJECTS) queue.set(formatRef(on), on);
  }
  return [...logs.values()];
}

/** A pod itself, a workload's pods with the newest first, or a node's storage and network plugins. */
function podsOf(scan: Scan, ref: Ref): readonly PodRecord[] {
  const { view } = scan;
  if (ref.kind === Node.name) {
    const storage = known(view.find(podsOnNode, ref.name)).filter((pod) =>
      pod.storagePlugin?.operations.includes('mount'),
    );
    return [...byName(storage), ...networkPluginsOn(scan, ref.name)];
  }
  const pod = podOf(view, ref);
  return pod ? [pod] : byName(known(podsOfWorkload(view, ref))).sort((a, b) => compareTimes(b.createdAt, a.createdAt));
}

function pluginAwaitedBy(scan: Scan, ref: Ref): PodRecord | undefined {
  const { object, state } = vertexOf(scan, ref);
  const call = state && object && callOf(scan, object)?.call;
  if (call) {
    const pods = controllerPodsOf(scan, call.driver, call.operation);
    return call.operation === 'mount' ? pods.find(({ nodeName }) => nodeName === call.nodeName) : pods[0];
  }
  const pod = state && podOf(scan.view, ref);
  const error = pod && sandboxSetupError(scan.view, pod);
  return pod?.nodeName && error ? networkPluginsFor(scan, pod.nodeName, error)[0] : undefined;
}

/** Of the container with that name, or else of the one that fails, or else of the pod's main one. */
function logOf(scan: Scan, pod: PodRecord, name?: string): Log | undefined {
  const started = pod.containers.filter(hasStarted);
  const fault = faultOf(scan, pod);
  const failing = fault?.container ?? started.find((each) => !each.ephemeral && hasCrashed(each));
  const main = started.find((each) => !each.init && !(pod.storagePlugin && CSI_SIDECAR.test(each.name)));
  const container = name ? started.find((each) => each.name === name) : (failing ?? main ?? started.at(-1));
  if (!container || !hasStarted(container)) return undefined;
  const fails = container === failing;
  const hasRestarted = fails && container.lastExitCode !== undefined && fault?.reason !== 'readiness-probe';
  // For one that has ended, the kubelet's current log is of the run that failed.
  const previous = container.state === 'waiting' || (container.state === 'running' && hasRestarted);
  return { pod, container, previous, fails };
}

function hasStarted({ state, lastExitCode }: Container): boolean {
  return state === 'running' || state === 'terminated' || lastExitCode !== undefined;
}

function sourceOf({ pod, container, previous }: Log): LogSource {
  const others = pod.containers.filter((each) => each !== container && hasStarted(each)).map(({ name }) => name);
  return { namespace: pod.namespace ?? '', pod: pod.name, container: container.name, previous, others };
}

function bare({ kind, namespace, name }: Ref): Ref {
  return { kind, namespace, name };
}
