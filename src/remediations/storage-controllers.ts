import { volumesOfDriver } from '../cluster/indexes.ts';
import { PersistentVolumeClaim, VolumeAttachment } from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import type { ClaimRecord } from '../cluster/records/storage.ts';
import { ifFound, known, lookUpRef } from '../cluster/view.ts';
import { oncePerScan } from '../diagnosis/engine/context.ts';
import { withoutNames } from '../diagnosis/engine/statements.ts';
import { callsWaitingOn } from '../diagnosis/volumes/driver-down.ts';
import { grpcCodeOf } from '../diagnosis/volumes/driver-errors.ts';
import { controllerPodsOf, leadersOf } from '../diagnosis/volumes/drivers.ts';
import { LAPSED_LOGIN } from '../diagnosis/volumes/error-meanings.ts';
import { attacherSucceededAt } from '../diagnosis/volumes/sidecars.ts';
import { type Call, callOf, failedCallOf } from '../diagnosis/volumes/storage-calls.ts';
import { compareTimes, distinct, groupBy } from '../lib/order.ts';
import { byName } from '../model/ref.ts';
import type { Draft, Suited } from './fix.ts';
import { named } from './guard.ts';
import type { PlanContext } from './hooks.ts';

/** A call that hangs inside a driver keeps its volume's lock until the process ends. */
export const STALE_LOCK = /code = Aborted|operation.*already exists/i;
const UNANSWERED = /code = (DeadlineExceeded|Unavailable)/;

/** For a fix's `suits`. `pick` is given the Ready pods that may lead a controller which is stuck. */
export function forStuckControllers<T>(
  pick: (leaders: readonly PodRecord[], context: PlanContext) => T,
): Record<
  'attach-failing' | 'detach-failing' | 'claim-pending' | 'driver-down',
  (incident: Suited, context: PlanContext) => T
> {
  const ofCall = (stuck: Call | undefined, context: PlanContext): T =>
    pick(stuck ? leadersOf(context, stuck.call) : [], context);
  const ofWaiters = ({ subjects }: Suited, context: PlanContext): T => {
    const waiters = distinct(subjects.map((ref) => ifFound(lookUpRef(context.view, ref))));
    const calls = distinct(waiters.map((waiter) => callOf(context, waiter)));
    const stuck = calls.find((each) => needsRestart(context, each));
    return ofCall(stuck, context);
  };
  return {
    'attach-failing': ofWaiters,
    'detach-failing': ofWaiters,
    'claim-pending': ofWaiters,
    'driver-down'({ subjects }, context) {
      const calls = subjects.flatMap((root) => callsWaitingOn(context, root));
      const stuck = calls.find(({ driver, ...made }) =>
        driver?.reason === 'refused'
          ? hasLapsedLogin(context, { ...made, error: driver.error })
          : driver?.reason === 'frozen' || driver?.reason === 'not-answering',
      );
      return ofCall(stuck, context);
    },
  };
}

function needsRestart(context: PlanContext, made: Call): boolean {
  const { waiter, error } = made;
  // Even a call that hangs leaves an error, unless the sidecar is frozen.
  if (!error) return waiter.kind === VolumeAttachment.name;
  if (hasLapsedLogin(context, made)) return true;
  return STALE_LOCK.test(error) || (UNANSWERED.test(error) && !isOfItsNode(context, made));
}

/** A controller that has started since the call first failed has logged in afresh, and that did not help. */
function hasLapsedLogin(context: PlanContext, { call, error, since = 0 }: Call): boolean {
  return (
    LAPSED_LOGIN.test(withoutNames(error)) && leadersOf(context, call).some(({ createdAt = 0 }) => createdAt < since)
  );
}

/** A restart does not help where the calls for one node hang, and the driver has answered others since. */
function isOfItsNode(context: PlanContext, made: Call): boolean {
  const { call, since = Infinity } = made;
  return hangsOnOneNode(context).has(call.driver) && attacherSucceededAt(context, call.driver) > since;
}

/** The oldest comes first. */
const openCalls = oncePerScan((context: PlanContext): Call[] => {
  const { view } = context;
  const claims = known(view.list(PersistentVolumeClaim)).filter(({ phase }) => phase === 'Pending');
  const calls = [...known(view.list(VolumeAttachment)), ...claims].map((waiter) => callOf(context, waiter));
  return distinct(calls).sort((a, b) => compareTimes(a.since, b.since));
});

/** The drivers whose timeouts are all for the same node. */
const hangsOnOneNode = oncePerScan((context: PlanContext): Set<string> => {
  const timedOut = openCalls(context).filter(({ error = '' }) => UNANSWERED.test(error));
  const drivers = [...groupBy(timedOut, ({ call }) => call.driver)].filter(([, calls]) =>
    calls.every(({ call }) => call.nodeName !== undefined && call.nodeName === calls[0].call.nodeName),
  );
  return new Set(drivers.map(([driver]) => driver));
});

/** What follows from a restart of these pods, if they are a storage driver's controller. */
export function controllerEffects(
  context: PlanContext,
  pods: readonly PodRecord[],
): Pick<Draft, 'mitigation'> & { readonly waiters: Meta[]; readonly warnings: string[] } {
  if (!pods.some(({ storagePlugin }) => storagePlugin)) return { waiters: [], warnings: [] };
  const stuck = openCalls(context).filter(
    (made) =>
      (needsRestart(context, made) || failedCallOf(context, made.waiter)?.driver) &&
      controllerPodsOf(context, made.call.driver, made.call.operation).some((pod) => pods.includes(pod)),
  );
  const drivers = distinct(stuck.map(({ call }) => call.driver));
  const doomed = drivers
    .flatMap((driver) => known(context.view.find(volumesOfDriver, driver)))
    .filter(({ phase, reclaimPolicy }) => phase === 'Released' && reclaimPolicy === 'Delete');
  return {
    waiters: stuck.map(({ waiter }) => waiter),
    // The node may be at fault instead, so a move is tried first.
    ...(drivers.some((driver) => hangsOnOneNode(context).has(driver)) && { mitigation: true }),
    warnings:
      doomed.length > 0
        ? [`The driver may then delete the disks of Released PVs with the policy Delete: ${named(byName(doomed))}.`]
        : [],
  };
}

/** The PVC that this pod may still be filling from a snapshot or another PVC. Some drivers copy the files themselves. */
export function claimCopiedBy(context: PlanContext, pod: PodRecord): ClaimRecord | undefined {
  if (!pod.ready || !pod.storagePlugin?.operations.includes('provision')) return undefined;
  return openCalls(context).find(
    ({ call, error = '' }) =>
      call.claim?.dataSource &&
      (STALE_LOCK.test(error) || grpcCodeOf(error) === 'DeadlineExceeded') &&
      leadersOf(context, call).some(({ uid }) => uid === pod.uid),
  )?.call.claim;
}
