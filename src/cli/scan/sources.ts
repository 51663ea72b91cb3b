import { CATALOG } from '../../catalog/catalog.ts';
import { SCANNERS } from '../../catalog/scanners.ts';
import type { Skipped } from '../../cluster/dump/collection.ts';
import { Snapshot } from '../../cluster/snapshot.ts';
import type { View } from '../../cluster/view.ts';
import { scanRules } from '../../config/scan-rules.ts';
import type { ClusterConfig, Config } from '../../config/schema.ts';
import { diagnose } from '../../diagnosis/diagnose.ts';
import type { Scanned } from '../../diagnosis/why/why.ts';
import type { ScanSettings } from '../../model/diagnosis.ts';
import { Failure } from '../../model/failure.ts';
import { powerRulesOn } from '../../model/power.ts';
import { listed } from '../../model/words.ts';
import { RANCHER_CHECKS, SavedRancher, watchRancher } from '../../rancher/index.ts';
import { checkedTypes, combine, type Report } from './report.ts';

export interface ScanSource {
  readonly from?: string;
  readonly context?: string;
  readonly config?: string;
  readonly cluster?: string;
  readonly now?: number;
}

export interface SourceReport extends Report {
  /** Its view has no kinds if the source is Rancher alone. */
  readonly scanned: Scanned;
}

const RANCHER_TIME =
  "The time of Rancher's output is a guess: its latest creation time. Give the real time with --now.";

export async function scanSource(source: ScanSource): Promise<SourceReport> {
  const { from, context, now } = source;
  const path = source.config ?? process.env.STUCKBOT_CONFIG;
  const config = path ? (await import('../../config/load.ts')).loadConfig(path) : undefined;
  const cluster = chooseCluster(config, source);
  if (from !== undefined) return scanDump(from, settingsFor(config, source.cluster ?? 'dump'), now);
  if (!cluster?.rancher) return scanLive(cluster ?? { context }, config, now);
  if (now !== undefined) throw new Failure('--now has no meaning for a live Rancher environment. Leave it out.');
  return scanRancher(cluster.rancher, settingsFor(config, cluster.name));
}

/** A single scan has no store, so it does not know what stuckbot has powered off. */
function settingsFor(config: Config | undefined, cluster: string): ScanSettings {
  if (!config) return { cluster };
  const rules = powerRulesOn(config.power, cluster);
  return { ...scanRules(config), cluster, power: { rules, ownHosts: [], poweredOff: new Map() } };
}

function chooseCluster(config: Config | undefined, { cluster: name, context }: ScanSource): ClusterConfig | undefined {
  const clusters = config?.clusters ?? [];
  if (name === undefined) return context ? clusters.find((cluster) => cluster.context === context) : clusters[0];
  const chosen = clusters.find((cluster) => cluster.name === name);
  if (chosen) return chosen;
  if (!config) throw new Failure('--cluster names an entry of a config. Add --config FILE, or use --context NAME.');
  const names = clusters.map((cluster) => cluster.name);
  throw new Failure(`The config has no cluster "${name}". It has ${listed(names, 10) || 'none'}.`);
}

async function scanDump(path: string, settings: ScanSettings, now?: number): Promise<SourceReport> {
  const { readDump } = await import('../../cluster/dump/read-dump.ts');
  const rancher = new SavedRancher();
  const { view, partlyRead, skipped, remarks } = await readDump(path, CATALOG.kinds, {
    now,
    claim: rancher.claim.bind(rancher),
  });
  const diagnoses = [view && diagnose(view, settings), rancher.isEmpty ? undefined : rancher.diagnose(settings, now)];
  const diagnosis = diagnoses.filter((part) => part !== undefined).reduce(combine);
  const checked = checkedTypes([...(view ? SCANNERS : []), ...(rancher.isEmpty ? [] : RANCHER_CHECKS)], diagnosis);
  const guess = rancher.isEmpty || now !== undefined ? [] : [RANCHER_TIME];
  return {
    ...diagnosis,
    scanned: { view: view ?? new Snapshot([], diagnosis.at), diagnosis, settings },
    checked,
    partlyRead,
    remarks: [...remarks, ...guess],
    skipped: [...skipped, ...rancher.skipped],
  };
}

async function scanLive(target: Partial<ClusterConfig>, config?: Config, now?: number): Promise<SourceReport> {
  const { connect } = await import('../../cluster/live/connect.ts');
  const { readOnce } = await import('../../cluster/live/read-once.ts');
  const client = await connect(target);
  try {
    const skipped: Skipped[] = [];
    const read = await readOnce(client, CATALOG.kinds, (reason) => skipped.push({ reason }), config?.watch.groups);
    const settings = settingsFor(config, target.name ?? client.name);
    const view = now === undefined ? read : judgedAt(read, now);
    const diagnosis = diagnose(view, settings);
    const scanned = { view, diagnosis, settings };
    return { ...diagnosis, scanned, checked: checkedTypes(SCANNERS, diagnosis), partlyRead: [], remarks: [], skipped };
  } finally {
    client.close();
  }
}

async function scanRancher(
  entry: NonNullable<ClusterConfig['rancher']>,
  settings: ScanSettings,
): Promise<SourceReport> {
  const { readSecret } = await import('../../config/environment.ts');
  const [accessKey, secretKey] = [entry.accessKeyEnv, entry.secretKeyEnv].map((name) => readSecret(process.env, name));
  const diagnosis = await watchRancher({ ...entry, accessKey, secretKey })(settings);
  const checked = checkedTypes(RANCHER_CHECKS, diagnosis);
  const scanned = { view: new Snapshot([], diagnosis.at), diagnosis, settings };
  if (checked.length > 0) return { ...diagnosis, scanned, checked, partlyRead: [], remarks: [], skipped: [] };
  throw new Failure(
    `Nothing can be read from ${settings.cluster}: ${diagnosis.unread[0]?.reason}. Its keys come from ${entry.accessKeyEnv} and ${entry.secretKeyEnv}.`,
  );
}

function judgedAt(view: View, now: number): View {
  return {
    now,
    kinds: view.kinds,
    get: view.get.bind(view),
    list: view.list.bind(view),
    find: view.find.bind(view),
    unread: view.unread.bind(view),
  };
}
