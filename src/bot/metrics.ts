import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { readFigures } from '../incidents/figures.ts';
import type { Store } from '../store/store.ts';

/** Every label is a cluster or comes from a fixed list. An object's name never is one. */
export const GAUGES = {
  stuckbot_store_up: ['Whether this replica can read and write the store.'],
  stuckbot_slack_connected: ['Whether this replica has its socket, or needs none.'],
  stuckbot_lease_held: ['Whether this replica is the one that scans the cluster.', 'cluster'],
  stuckbot_last_scan_timestamp_seconds: ['When any replica last recorded a scan.', 'cluster'],
  stuckbot_unread_kinds: ['How many kinds the last scan could not read.', 'cluster'],
  stuckbot_incidents_open: ['Open incidents.', 'cluster', 'severity', 'type'],
  stuckbot_unacknowledged_critical_seconds: [
    'The age of the oldest critical that nobody has acknowledged, snoozed or silenced.',
    'cluster',
  ],
  stuckbot_messages_due: ['Messages that wait to be posted or edited.'],
  stuckbot_oldest_due_message_seconds: ['How long the oldest of them has waited.'],
  stuckbot_requests: ['Requests for a fix, ever, by their present state.', 'cluster', 'fix', 'state'],
  stuckbot_fixes_paused: ['Whether fixes are paused.'],
} as const;

export interface ReplicaState {
  readonly storeWritable: boolean;
  readonly slackConnected: boolean;
  readonly leases: readonly { readonly cluster: string; readonly held: boolean }[];
}

/** Most figures are read from the store when asked for, so every replica gives the same ones. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #gauges: Record<keyof typeof GAUGES, Gauge>;
  readonly #scans: Histogram;
  readonly #store: Store;
  readonly #replica: () => Promise<ReplicaState>;

  constructor(store: Store, replica: () => Promise<ReplicaState>) {
    this.#store = store;
    this.#replica = replica;
    const registers = [this.#registry];
    collectDefaultMetrics({ register: this.#registry });
    const gauges = Object.entries(GAUGES).map(([name, [help, ...labelNames]]) => [
      name,
      new Gauge({ name, help, labelNames, registers }),
    ]);
    this.#gauges = Object.fromEntries(gauges) as Record<keyof typeof GAUGES, Gauge>;
    this.#scans = new Histogram({
      name: 'stuckbot_scan_duration_seconds',
      help: 'How long scans take, with their recording.',
      labelNames: ['cluster'],
      registers,
    });
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  scanned(cluster: string, seconds: number): void {
    this.#scans.observe({ cluster }, seconds);
  }

  async render(): Promise<string> {
    const gauges = this.#gauges;
    const [figures, { storeWritable, slackConnected, leases }] = await Promise.all([
      readFigures(this.#store).catch(() => undefined),
      this.#replica(),
    ]);
    for (const gauge of Object.values(gauges)) gauge.reset();
    gauges.stuckbot_store_up.set(figures && storeWritable ? 1 : 0);
    gauges.stuckbot_slack_connected.set(Number(slackConnected));
    for (const { cluster, held } of leases) gauges.stuckbot_lease_held.set({ cluster }, Number(held));
    if (!figures) return this.#registry.metrics();

    for (const { name: cluster, scannedAt, unread, unattendedFor } of figures.clusters) {
      gauges.stuckbot_last_scan_timestamp_seconds.set({ cluster }, scannedAt / 1000);
      gauges.stuckbot_unread_kinds.set({ cluster }, unread.length);
      gauges.stuckbot_unacknowledged_critical_seconds.set({ cluster }, unattendedFor / 1000);
    }
    for (const { total, ...labels } of figures.incidents) gauges.stuckbot_incidents_open.set(labels, total);
    for (const { total, ...labels } of figures.requests) gauges.stuckbot_requests.set(labels, total);
    gauges.stuckbot_messages_due.set(figures.messagesDue);
    gauges.stuckbot_oldest_due_message_seconds.set(figures.longestWait / 1000);
    gauges.stuckbot_fixes_paused.set(Number(figures.paused));
    return this.#registry.metrics();
  }
}
