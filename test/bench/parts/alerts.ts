import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { databasesOn, isDead, range, SERVICES_PER_NODE, serviceOn } from '../fleet.ts';
import { type Command, race, STUCKBOT } from '../processes.ts';
import { Replay } from '../replay.ts';
import { progress, type Row, seconds, whole } from '../rows.ts';
import type { Stage } from '../stage.ts';

const NODES = 1700;
const ALERTS = 10_000;

const LIVING = range(NODES).filter((host) => !isDead(host));

function alertsOn(pods: { namespace: string; name: string }[]) {
  return pods.slice(0, ALERTS).map(({ namespace, name }, at) => ({
    fingerprint: at.toString(16).padStart(16, '0'),
    labels: { alertname: 'CPUThrottlingHigh', severity: 'warning', cluster: 'replay', namespace, pod: name },
    annotations: { description: `${at % 100}% throttling of CPU in namespace ${namespace} for pod ${name}.` },
    startsAt: new Date(Date.now() - 3_600_000).toISOString(),
    status: { state: 'active' },
  }));
}

/** `scan` with many active alerts, against the same scan with none. */
export async function alerts({ folder, defer }: Stage): Promise<Row[]> {
  progress(
    `Recording the lists of ${whole(NODES)} nodes. Loopback servers stand in for the API server and Alertmanager`,
  );
  const replay = new Replay(NODES);
  const KUBECONFIG = join(folder, 'kubeconfig');
  await replay.listen(KUBECONFIG);
  defer(() => replay.stop());

  const incidents = new Map<string, number>();
  const scanWith = async (name: string, active: object[]): Promise<Command> => {
    const answer = JSON.stringify(active);
    const server = createServer((_, response) => response.end(answer));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    defer(() => server.close());
    const config = join(folder, `${name}.json`);
    const urls = [`http://127.0.0.1:${(server.address() as AddressInfo).port}`];
    writeFileSync(config, JSON.stringify({ slack: { channel: 'C0123ABCD' }, alerts: { alertmanager: { urls } } }));
    const check = (json: string) => {
      const alerted = JSON.parse(json).incidents.filter(({ type, alerts }) => type === 'alert-firing' || alerts);
      incidents.set(name, alerted.length);
      const objects = alerted.flatMap(
        ({ cause, affected, alerts }) => alerts?.map(({ object }) => object) ?? [cause, ...affected],
      );
      assert.equal(new Set(objects.filter((ref) => ref.startsWith('Pod/'))).size, active.length);
    };
    return { words: [...STUCKBOT, 'scan', '--json', '--config', config], env: { KUBECONFIG }, exitCode: 1, check };
  };
  const [quiet, replicas, databases] = await race(5, [
    await scanWith('none', []),
    await scanWith(
      'replicas',
      alertsOn(LIVING.flatMap((host) => range(SERVICES_PER_NODE).map((slot) => serviceOn(host, slot)))),
    ),
    // The worst case, since each is a workload of its own.
    await scanWith('databases', alertsOn(LIVING.flatMap(databasesOn))),
  ]);
  return Object.entries({ replicas, databases }).map(([name, { ms }]) => ({
    work: `\`scan\`, with ${whole(ALERTS)} alerts in ${whole(incidents.get(name)!)} incidents`,
    target: 'under 1 s more',
    measured: `${seconds(ms - quiet.ms)} more: ${seconds(ms)}`,
    baseline: `with none: ${seconds(quiet.ms)}`,
    met: ms - quiet.ms < 1000,
  }));
}
