// A plugin's probes do not try a mount or a sandbox, so a release can be Ready and still fail every one.
import { podsOnNode } from '../cluster/indexes.ts';
import type { PodRecord } from '../cluster/records/pods.ts';
import { known } from '../cluster/view.ts';
import { errorSignature } from '../diagnosis/engine/statements.ts';
import { networkPluginsFor } from '../diagnosis/nodes/network-plugins.ts';
import { staysWithNode, waitingSince } from '../diagnosis/pods/pods.ts';
import { knownMountError } from '../diagnosis/volumes/mount-errors.ts';
import { mountFailureOf } from '../diagnosis/volumes/mount-faults.ts';
import { distinct, earliest, groupBy } from '../lib/order.ts';
import { volumesOf } from '../scheduling/placement.ts';
import type { WorkloadRevision } from './history.ts';
import type { PlanContext } from './hooks.ts';
import { isNodePlugin, nodePluginOf, pluginErrorOf } from './plugins.ts';

interface Failure {
  readonly pod: PodRecord;
  readonly error: string;
}

/** The node plugin that fails to mount this pod's volume, or the network plugins that fail to set up its sandbox. */
export function pluginsFailing(context: PlanContext, pod: PodRecord): { plugins: PodRecord[]; error: string } {
  const { nodeName = '' } = pod;
  const sandbox = pluginErrorOf(context.view, pod);
  if (sandbox) return { plugins: networkPluginsFor(context, nodeName, sandbox), error: sandbox };
  const { sort, driver, error = '' } = mountFailureOf(context, pod) ?? {};
  // An error that comes with a warning is of the storage system or the data, whatever the plugin's version.
  const mayBePlugin = driver && (sort === 'driver' || (sort === 'other' && error && !knownMountError(error)?.harm));
  return { plugins: mayBePlugin ? distinct([nodePluginOf(context, driver, nodeName)]) : [], error };
}

/**
 * When pods began to fail, if a plugin's new revision fails them alike on several nodes. Nothing if it has served a
 * pod, or if an older revision fails too.
 */
export function failingSince(
  context: PlanContext,
  current: WorkloadRevision,
  older: readonly WorkloadRevision[],
): number | undefined {
  const failures = current.pods.flatMap((plugin) => failuresOf(context, plugin));
  const isWidespread = [...groupBy(failures, ({ error }) => errorSignature(error)).values()].some(
    (alike) => new Set(alike.map(({ pod }) => pod.nodeName)).size > 1,
  );
  const isCleared =
    !isWidespread ||
    current.pods.some((plugin) => hasServed(context, plugin)) ||
    older.some(({ pods }) => pods.some((plugin) => failuresOf(context, plugin).length > 0));
  return isCleared ? undefined : earliest(failures.map(({ pod }) => pod.deletedAt ?? waitingSince(pod)));
}

function failuresOf(context: PlanContext, plugin: PodRecord): Failure[] {
  return neighboursOf(context, plugin).flatMap((pod) => {
    const { plugins, error } = pluginsFailing(context, pod);
    return plugins.some(({ uid }) => uid === plugin.uid) ? { pod, error } : [];
  });
}

function hasServed(context: PlanContext, plugin: PodRecord): boolean {
  const { nodeName = '', readySince = Infinity } = plugin;
  // A pod that stays with its node often uses the host's network.
  const needsIt = (pod: PodRecord): boolean =>
    isNodePlugin(context.view, plugin)
      ? volumesOf(context, pod).some(({ driver }) => nodePluginOf(context, driver, nodeName)?.uid === plugin.uid)
      : !staysWithNode(pod);
  return neighboursOf(context, plugin).some((pod) => pod.ready && (pod.scheduledAt ?? 0) > readySince && needsIt(pod));
}

function neighboursOf({ view }: PlanContext, { nodeName = '' }: PodRecord): readonly PodRecord[] {
  return known(view.find(podsOnNode, nodeName));
}
