import { PersistentVolumeClaim, Pod } from '../cluster/kinds.ts';
import { webhookFailing } from '../diagnosis/cluster/webhook-failing.ts';
import { attachFailing } from '../diagnosis/volumes/attach-failing.ts';
import { claimPending } from '../diagnosis/volumes/claim-pending.ts';
import { detachFailing } from '../diagnosis/volumes/detach-failing.ts';
import { driverDown } from '../diagnosis/volumes/driver-down.ts';
import { mountFailing } from '../diagnosis/volumes/mount-failing.ts';
import { distinct, groupBy } from '../lib/order.ts';
import type { Diagnosis } from '../model/diagnosis.ts';
import type { Incident } from '../model/incident.ts';
import { formatRef, type Ref } from '../model/ref.ts';
import type { IncidentRow } from '../store/alert-tables.ts';
import type { Db } from '../store/store.ts';
import { selectOpen } from './rows.ts';

const TYPES = [webhookFailing.type];
const VOLUME_WAITS = [claimPending, attachFailing, detachFailing, mountFailing, driverDown].map(({ type }) => type);

/** Ties what a scan has found to the open incidents that it continues under another cause. */
export async function withContinuedIds(db: Db, diagnosis: Diagnosis): Promise<Diagnosis> {
  return withEarlierWaits(db, await withEarlierIds(db, diagnosis));
}

/**
 * An incident's id comes from its cause. Where a type's cause can change, as when a dead webhook is deleted,
 * this gives the new incident the id of the open one that had the same objects, so one outage stays one alert.
 */
async function withEarlierIds(db: Db, diagnosis: Diagnosis): Promise<Diagnosis> {
  const { cluster, incidents } = diagnosis;
  if (!incidents.some(({ type }) => TYPES.includes(type))) return diagnosis;
  const open = await openIncidents(db, cluster, TYPES);
  const taken = new Set(incidents.map(({ id }) => id));
  const continued = incidents.map((incident) => {
    if (!TYPES.includes(incident.type) || open.some(({ id }) => id === incident.id)) return incident;
    const affected = new Set(incident.affected.map(keyOf));
    const earlier = open.find(
      ({ id, type, objects }) =>
        type === incident.type && !taken.has(id) && objects.split('\n').some((object) => affected.has(object)),
    );
    if (!earlier) return incident;
    taken.add(earlier.id);
    return { ...incident, id: earlier.id };
  });
  return { ...diagnosis, incidents: continued };
}

/**
 * A pod that is moved, or gets one step further, waits for its disk under a new cause and with a new clock.
 * That wait absorbs the incident that it follows, which therefore stays open until the new one takes its place.
 */
async function withEarlierWaits(db: Db, diagnosis: Diagnosis): Promise<Diagnosis> {
  const { cluster, incidents, waiting } = diagnosis;
  const all = [...incidents, ...waiting];
  if (!all.some((each) => awaitedClaims(each).length > 0)) return diagnosis;
  const found = new Set(all.flatMap(({ id, absorbed }) => [id, ...absorbed]));
  const ended = (await openIncidents(db, cluster, VOLUME_WAITS)).filter(({ id }) => !found.has(id));
  const objects = ended.flatMap((row) => row.objects.split('\n').map((object) => ({ id: row.id, object })));
  const byObject = groupBy(objects, ({ object }) => object);
  const continued = <T extends Outline>(each: T): T => {
    const earlier = awaitedClaims(each).flatMap((claim) => byObject.get(keyOf(claim)) ?? []);
    return earlier.length > 0
      ? { ...each, absorbed: distinct([...each.absorbed, ...earlier.map(({ id }) => id)]) }
      : each;
  };
  return { ...diagnosis, incidents: incidents.map(continued), waiting: waiting.map(continued) };
}

type Outline = Pick<Incident, 'type' | 'affected' | 'absorbed'>;

function awaitedClaims({ type, affected }: Outline): Ref[] {
  const holdsPod = VOLUME_WAITS.includes(type) && affected.some(({ kind }) => kind === Pod.name);
  return holdsPod ? affected.filter(({ kind }) => kind === PersistentVolumeClaim.name) : [];
}

const keyOf = (ref: Ref): string => formatRef(ref).toLowerCase();

function openIncidents(
  db: Db,
  cluster: string,
  types: readonly string[],
): Promise<Pick<IncidentRow, 'id' | 'type' | 'objects'>[]> {
  return selectOpen(db, cluster)
    .select(['id', 'type', 'objects'])
    .where('type', 'in', types)
    .orderBy('opened_at')
    .execute();
}
