import type { Skipped } from '../../cluster/dump/collection.ts';
import type { View } from '../../cluster/view.ts';
import { diagnose } from '../../diagnosis/diagnose.ts';
import type { ScanSettings } from '../../model/diagnosis.ts';
import { SavedRancher } from '../../rancher/index.ts';
import { combine, type Report } from './report.ts';

export interface Source {
  readonly from?: string;
  readonly context?: string;
  readonly now?: number;
}

export function scanSource({ from, context, now }: Source): Promise<Report> {
  return from === undefined ? scanLive(context, now) : scanDump(from, { cluster: 'dump' }, now);
}

async function scanDump(path: string, settings: ScanSettings, now?: number): Promise<Report> {
  const { readDump } = await import('../../cluster/dump/read-dump.ts');
  const rancher = new SavedRancher();
  const { view, partlyRead, skipped } = await readDump(path, { now, claim: rancher.claim.bind(rancher) });
  const diagnoses = [view && diagnose(view, settings), rancher.isEmpty ? undefined : rancher.diagnose(settings, now)];
  const diagnosis = diagnoses.filter((part) => part !== undefined).reduce(combine);
  return { ...diagnosis, partlyRead, skipped: [...skipped, ...rancher.skipped] };
}

async function scanLive(context: string | undefined, now?: number): Promise<Report> {
  const { connect } = await import('../../cluster/live/connect.ts');
  const { readOnce } = await import('../../cluster/live/read-once.ts');
  const client = await connect({ context });
  try {
    const skipped: Skipped[] = [];
    const view = await readOnce(client, (reason) => skipped.push({ reason }));
    const settings = { cluster: client.name };
    return { ...diagnose(now === undefined ? view : judgedAt(view, now), settings), partlyRead: [], skipped };
  } finally {
    client.close();
  }
}

function judgedAt(view: View, now: number): View {
  return {
    now,
    get: view.get.bind(view),
    list: view.list.bind(view),
    find: view.find.bind(view),
    unread: view.unread.bind(view),
  };
}
