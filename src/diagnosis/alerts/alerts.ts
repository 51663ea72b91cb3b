import { Pod } from '../../cluster/kinds.ts';
import { Alert, type AlertRecord } from '../../cluster/records/alerts.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import { ifFound, known, lookUpRef, type View } from '../../cluster/view.ts';
import { compareText, compareTimes, groupBy } from '../../lib/order.ts';
import { compareSeverity } from '../../model/incident.ts';
import { formatRef, type Ref } from '../../model/ref.ts';

/** An alert, and the object that it names. */
export interface Alerted {
  readonly object: Meta;
  readonly alert: AlertRecord;
}

function objectOf(view: View, { about }: AlertRecord): Meta | undefined {
  if (!about) return undefined;
  if (about.kind !== Pod.name) return ifFound(lookUpRef(view, about));
  const pod = ifFound(view.get(Pod, about.name, about.namespace));
  if (about.meansItsNode) return ifFound(lookUpRef(view, { kind: 'Node', name: pod?.nodeName ?? '' }));
  return about.uid && pod?.uid && about.uid !== pod.uid ? undefined : pod;
}

/** The worst first, and then the oldest. */
export function compareAlerts(a: AlertRecord, b: AlertRecord): number {
  return compareSeverity(a.severity, b.severity) || compareTimes(a.since, b.since) || compareText(a.name, b.name);
}

type Group = readonly [Alerted, ...Alerted[]];

const byView = new WeakMap<View, ReadonlyMap<string, Group>>();

/** By `formatRef`, the alerts of each object that exists, suppressed or not. */
export function alertsByObject(view: View): ReadonlyMap<string, Group> {
  const cached = byView.get(view);
  if (cached) return cached;
  // A view of direct reads would ask the API server for any kind.
  const alerts = view.kinds.some(({ id }) => id === Alert.id) ? known(view.list(Alert)) : [];
  const alerted = alerts.toSorted(compareAlerts).flatMap((alert) => {
    const object = objectOf(view, alert);
    return object ? { object, alert } : [];
  });
  const grouped = groupBy(alerted, ({ object }) => formatRef(object));
  byView.set(view, grouped);
  return grouped;
}

/** Those that Alertmanager would notify of, the worst first. */
export function alertsOn(view: View, object: Ref): AlertRecord[] {
  const all = alertsByObject(view);
  const own = all.size > 0 ? all.get(formatRef(object)) : undefined;
  return own?.map(({ alert }) => alert).filter(({ suppressed }) => !suppressed) ?? [];
}

export function alertText({ alertname, message }: AlertRecord): string {
  return message ? `${alertname}: ${message}` : alertname;
}

export function lacksSpace({ alertname }: AlertRecord): boolean {
  return alertname === 'KubePersistentVolumeFillingUp';
}

export function lacksInodes({ alertname }: AlertRecord): boolean {
  return alertname === 'KubePersistentVolumeInodesFillingUp';
}

/** A warning is a forecast for days ahead, so only a critical explains an error now. */
export function showsFull(alert: AlertRecord): boolean {
  return alert.severity === 'critical' && (lacksSpace(alert) || lacksInodes(alert));
}

/** Whether new pods would suffer on its node. */
export function showsUnfitNode({ alertname }: AlertRecord): boolean {
  return /^(KubeNodeReadinessFlapping|KubeletPlegDurationHigh|KubeletPodStartUpLatencyHigh)$/.test(alertname);
}
