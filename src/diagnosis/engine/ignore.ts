import { Namespace } from '../../cluster/kinds.ts';
import type { Meta } from '../../cluster/records/meta.ts';
import { ifFound, lookUpRef, type View } from '../../cluster/view.ts';
import { matchesGlob } from '../../lib/glob.ts';
import type { Ignore } from '../../model/diagnosis.ts';
import { type Incident, namespacesOf } from '../../model/incident.ts';

const ANNOTATION = 'stuckbot/ignore';

/** These are shared by every namespace, so no namespace can speak for them. */
const SHARED = new Set(['Node', 'Zone', 'Cluster']);

function optsOut(record: Meta | undefined, type: string, ignore: Ignore | undefined): boolean {
  if (!record) return false;
  const types = record.annotations[ANNOTATION]?.split(',').map((word) => word.trim()) ?? [];
  const labelled =
    ignore !== undefined && Object.entries(ignore.labels).some(([key, value]) => record.labels[key] === value);
  return labelled || types.includes('true') || types.includes(type);
}

/** By its type, or by a label or annotation on the cause itself. */
export function isCauseIgnored(
  view: View,
  { type, cause }: Pick<Incident, 'type' | 'cause'>,
  ignore?: Ignore,
): boolean {
  return ignore?.types.includes(type) || optsOut(ifFound(lookUpRef(view, cause)), type, ignore);
}

/** An incident is ignored by namespace only if all that it touches is. */
export function isIgnoredIncident(
  view: View,
  incident: Pick<Incident, 'type' | 'cause' | 'affected'>,
  ignore?: Ignore,
): boolean {
  if (isCauseIgnored(view, incident, ignore)) return true;
  if ([incident.cause, ...incident.affected].some(({ kind }) => SHARED.has(kind))) return false;
  const namespaces = namespacesOf(incident);
  const isOut = (name: string): boolean =>
    ignore?.namespaces.some((pattern) => matchesGlob(pattern, name)) ||
    optsOut(ifFound(view.get(Namespace, name)), incident.type, ignore);
  return namespaces.length > 0 && namespaces.every(isOut);
}
