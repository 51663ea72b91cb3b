import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { databasesOn, isDead, range } from '../fleet.ts';
import { type Command, race, STUCKBOT } from '../processes.ts';
import { Replay } from '../replay.ts';
import { progress, type Row, seconds, whole } from '../rows.ts';
import type { Stage } from '../stage.ts';

const NODES = 1700;
const ALERTS = 10_000;

/** The worst case: each is about another workload, and so is an incident of its own. */
function activeAlerts() {
  const pods = range(NODES)
    .filter((host) => !isDead(host))
    .flatMap(databasesOn);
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

  const scanWith = async (active: object[]): Promise<Command> => {
    const answer = JSON.stringify(active);
    const server = createServer((_, response) => response.end(answer));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    defer(() => server.close());
    const config = join(folder, `${active.length}.json`);
    const urls = [`http://127.0.0.1:${(server.address() as AddressInfo).port}`];
    writeFileSync(config, JSON.stringify({ slack: { channel: 'C0123ABCD' }, alerts: { alertmanager: { urls } } }));
    const check = (json: string) =>
      assert.equal(JSON.parse(json).incidents.filter(({ type }) => type === 'alert-firing').length, active.length);
    return { words: [...STUCKBOT, 'scan', '--json', '--config', config], env: { KUBECONFIG }, exitCode: 1, check };
  };
  const [loud, quiet] = await race(5, [await scanWith(activeAlerts()), await scanWith([])]);
  return [
    {
      work: `\`scan\`, with ${whole(ALERTS)} alerts that each make an incident`,
      target: 'under 1 s more',
      measured: `${seconds(loud.ms - quiet.ms)} more: ${seconds(loud.ms)}`,
      baseline: `with none: ${seconds(quiet.ms)}`,
      met: loud.ms - quiet.ms < 1000,
    },
  ];
}
