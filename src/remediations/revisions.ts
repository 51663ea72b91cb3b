import { DaemonSet } from '../cluster/kinds.ts';
import { conditionOf } from '../cluster/records/meta.ts';
import type { Container, PodRecord } from '../cluster/records/pods.ts';
import type { WorkloadRecord } from '../cluster/records/workloads.ts';
import type { View } from '../cluster/view.ts';
import { nameOf } from '../diagnosis/engine/vertex.ts';
import { cannotPull, pullFaultOf, registryOf } from '../diagnosis/pods/image-pulls.ts';
import { cannotBeCreated, hasCrashed, isOnLiveNode, isStarting, podTrouble } from '../diagnosis/pods/pods.ts';
import { HOUR } from '../lib/duration.ts';
import { count } from '../lib/words.ts';
import { shortName } from '../model/ref.ts';
import { attempt, GuardFailed, withhold } from './guard.ts';
import { revisionsOf, type WorkloadRevision } from './history.ts';
import type { PlanContext } from './hooks.ts';
import { failingSince } from './plugin-releases.ts';

/** A fault that begins later than this after a rollout is not taken for the release's. */
const SOON_AFTER = HOUR;

type History = readonly [current: WorkloadRevision, ...older: WorkloadRevision[]];

interface Rollback {
  readonly current: WorkloadRevision;
  readonly target: WorkloadRevision;
  /** What is known of the current revision, in whole sentences. */
  readonly reason: string;
  /** Only its timing points at the current revision. */
  readonly circumstantial?: boolean;
}

/** The revision to return to. A release can be bad and pass its probes, so a person who asks needs no proof. */
export function chooseRevision(context: PlanContext, workload: WorkloadRecord, pods: readonly PodRecord[]): Rollback {
  const { view, onRequest } = context;
  const [current, ...older] = revisionsOf(view, workload, pods);
  if (!current || older.length === 0) withhold(`${nameOf(workload)} has no earlier revision.`, { needless: true });
  const history: History = [current, ...older];
  const proven = attempt(() => fromFailingPlugin(context, workload, history) ?? fromFaulty(view, workload, history));
  if (!(proven instanceof GuardFailed)) return proven;
  if (!onRequest) throw proven;
  return fromUnproven(view, history);
}

function fromFaulty(view: View, workload: WorkloadRecord, history: History): Rollback {
  const [current, ...older] = history;
  const revision = `revision ${current.number}`;
  if (current.pods.some(({ ready }) => ready))
    withhold(`A pod of ${revision} is ready, so nothing shows that it is at fault.`);
  const pod = current.pods.find((each) => isOnLiveNode(view, each) && !isStarting(each));
  if (!pod) withhold(`No pod of ${revision} has got as far as its containers, so nothing shows that it is at fault.`);
  const { release, previous } = releasesOf(history);
  const target = older.find(({ ready }) => ready > 0) ?? previous;
  if (!target || (target.ready === 0 && release !== current)) {
    withhold(`Revision ${current.number} is only a restart, so nothing shows that a release is at fault.`);
  }
  checkWouldHelp(view, current, target);
  // Without a ready pod of the older revision, it takes a rollout that never finished, or a crash soon after one.
  const circumstantial = target.ready === 0 && mayHaveFinished(workload);
  if (circumstantial && !crashedSoonAfter(view, pod, current)) {
    withhold(`The current revision of ${shortName(workload)} was ready before, so nothing shows that it is at fault.`);
  }
  if (target.ready === 0) checkNotUndone(release, target);
  const verdict = circumstantial ? 'has failed soon after its rollout' : 'does not work';
  const reason = `Revision ${current.number} ${verdict}: ${pod.name} ${podTrouble(pod)}.`;
  return { current, target, reason, circumstantial };
}

/** Its pods are Ready, so only what fails on their nodes since its rollout points at it. */
function fromFailingPlugin(context: PlanContext, { kind }: WorkloadRecord, history: History): Rollback | undefined {
  const [current, ...older] = history;
  const { release, previous: target } = releasesOf(history);
  const isUpgrade = target && target.template.images.join() !== current.template.images.join();
  if (kind !== DaemonSet.name || !isUpgrade || !current.pods.some(({ ready }) => ready)) return undefined;
  const delay = (failingSince(context, current, older) ?? Infinity) - (release.source.createdAt ?? 0);
  if (delay < 0 || delay >= SOON_AFTER) return undefined;
  checkNotUndone(release, target);
  checkWouldHelp(context.view, current, target);
  const reason = `Pods began to fail on several nodes soon after revision ${release.number} was rolled out there.`;
  return { current, target, reason, circumstantial: true };
}

/** A DaemonSet does not say whether its pods have been ready. */
function mayHaveFinished(workload: WorkloadRecord): boolean {
  const { kind, stateful } = workload;
  if (stateful) return stateful.currentRevision === stateful.updateRevision;
  return kind === DaemonSet.name || conditionOf(workload, 'Progressing')?.reason === 'NewReplicaSetAvailable';
}

/** A container with no readiness probe is ready for a moment before it crashes, and that completes a rollout. */
function crashedSoonAfter(view: View, pod: PodRecord, { source }: WorkloadRevision): boolean {
  const isBroken = pod.containers.some((each) => hasCrashed(each) || cannotBeCreated(each));
  return isBroken && (pod.readySince ?? view.now) - (source.createdAt ?? 0) < SOON_AFTER;
}

function fromUnproven(view: View, history: History): Rollback {
  const [current] = history;
  const { release, previous: target } = releasesOf(history);
  const name = `Revision ${current.number}`;
  const restart = `${name} is only a restart of revision ${release.number}`;
  if (!target) withhold(`${restart}, and there is no earlier one.`);
  checkNotUndone(release, target);
  checkWouldHelp(view, current, target);
  const { pods } = current;
  const state = `${name} has ${pods.filter(({ ready }) => ready).length} of ${count(pods.length, 'pod')} ready, and stuckbot cannot tell whether it is at fault.`;
  return { current, target, reason: release === current ? state : `${state} ${restart}, so both are undone.` };
}

/** A restart makes a revision too. Undoing only that would leave the release in place, and look like a success. */
function releasesOf([current, ...older]: History): { release: WorkloadRevision; previous?: WorkloadRevision } {
  const [next, ...rest] = older;
  if (next && isRestartOf(current, next)) return releasesOf([next, ...rest]);
  return { release: current, previous: older.find(({ ready }) => ready > 0) ?? next };
}

function isRestartOf({ template: later }: WorkloadRevision, { template: earlier }: WorkloadRevision): boolean {
  const isLater = Date.parse(later.restartedAt) > (Date.parse(earlier.restartedAt) || 0);
  return isLater && later.images.join() === earlier.images.join();
}

/** A rollback gives an old revision the newest number, so the one before it is the one that was given up. */
function checkNotUndone(release: WorkloadRevision, target: WorkloadRevision): void {
  if ((release.source.createdAt ?? 0) >= (target.source.createdAt ?? 0)) return;
  withhold(
    `It has already been rolled back, from revision ${target.number}. Another rollback would bring that release back. To choose a revision, use kubectl rollout undo --to-revision.`,
  );
}

function checkWouldHelp(view: View, current: WorkloadRevision, target: WorkloadRevision): void {
  const revision = `revision ${target.number}`;
  const pod = current.pods.find(({ containers }) => containers.some(cannotPull));
  const unpulled = pod?.containers.filter(cannotPull) ?? [];
  // A container that is not in the template was injected, and would be in any revision.
  const declared = unpulled.filter(({ name }) => current.template.containers.includes(name));
  if (pod && !declared.some((container) => isWrongImage(view, pod, container, target))) {
    withhold(
      `The pull of ${unpulled[0]?.image} fails for a reason that ${revision} could meet too. Fix the pull instead.`,
    );
  }
  if (target.ready === 0 && target.pods.length > 0) {
    withhold(`The pods of ${revision} are not ready either, so a rollback would not help.`);
  }
}

/** Whether the reference is wrong, and not the registry, the credentials or the node. */
function isWrongImage(view: View, pod: PodRecord, container: Container, { template }: WorkloadRevision): boolean {
  const { image } = container;
  if (template.images.includes(image)) return false;
  const differsIn = (part: (image: string) => string): boolean => !template.images.map(part).includes(part(image));
  const { reason, advice } = pullFaultOf(view, pod, container);
  if (reason === 'registry-denied') return differsIn((each) => each.replace(/(:[\w.-]+)?(@.*)?$/, ''));
  if (reason?.startsWith('registry')) return differsIn(registryOf);
  // A known fault with no reason is the node's.
  return reason !== undefined || advice === undefined;
}
