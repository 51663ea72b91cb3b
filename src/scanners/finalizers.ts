import type { Meta } from '../cluster/records/meta.ts';
import type { WorkloadRecord } from '../cluster/records/workloads.ts';
import { isFound, type Lookup, type View } from '../cluster/view.ts';
import { controllerOf, knownFinalizer } from '../facts/deletion.ts';
import { podTrouble } from '../facts/pod-states.ts';
import { livePodsOfWorkload } from '../facts/workloads.ts';
import { distinct } from '../model/order.ts';
import { nameOf } from '../waits/wait.ts';
import type { Scan } from './hooks.ts';

/** What is known of the finalizers that hold an object, and what follows from that. */
export function aboutFinalizers(
  scan: Scan,
  object: Meta,
): { explanation: string[]; advice: string; destroys: boolean } {
  const parts = object.finalizers
    .slice(0, 4)
    .map((name) => ({ name, known: knownFinalizer(scan, name), controller: controllerOf(scan, name) }));
  const explanation = parts.flatMap(({ name, known, controller }) => {
    if (!known) return [];
    return [
      `${name} belongs to ${known.owner}. It ${known.does(object)}.`,
      ...distinct([stateOf(scan.view, controller)]),
    ];
  });
  const destroys = parts.some(({ known }) => known?.destroys?.(object));
  const controller = parts.map((part) => part.controller).find((each) => each !== 'unread');
  return { explanation, destroys, advice: adviceFor(controller, destroys) };
}

function stateOf(view: View, controller: Lookup<WorkloadRecord>): string | undefined {
  if (!isFound(controller)) return controller === 'absent' ? 'Its controller is not in the cluster.' : undefined;
  if (controller.ready > 0) return `Its controller, ${nameOf(controller)}, is running.`;
  const [pod] = livePodsOfWorkload(view, controller);
  return `Its controller, ${nameOf(controller)}, ${pod ? `is down: ${pod.name} ${podTrouble(pod)}` : 'has no pod'}.`;
}

function adviceFor(controller: Lookup<WorkloadRecord> | undefined, destroys: boolean): string {
  const isRunning = controller && isFound(controller) && controller.ready > 0;
  if (isRunning)
    return `Read the log of ${nameOf(controller)} to see why it does not finish.${destroys ? ' Before you unblock it, make sure that what it will delete is no longer wanted.' : ''}`;
  if (destroys) {
    return 'First decide whether what the finalizer would delete is still wanted. If it is, remove the finalizer while its controller is not running, and only then bring the controller back. If it is not, let the controller run and finish.';
  }
  if (controller)
    return 'Get the controller running, and it will finish that clean-up. If it was removed for good, do the clean-up by hand, and then remove the finalizer.';
  return 'Find the controller behind the finalizer, and read its log. If it is gone, find out what its clean-up deletes before you bring it back. To keep that, remove the finalizer and clean up by hand.';
}

export const RESTART_HARM =
  'Do not reinstall or restart its controller before you decide: it will carry out the deletion.';
