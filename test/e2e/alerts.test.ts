import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ManagedProcess } from '../../sandbox/child-process.ts';
import { startCluster } from '../../sandbox/cluster/cluster.ts';
import { addNamespace, controller, untilRunning } from '../../sandbox/cluster/workloads.ts';
import { addPool } from '../../sandbox/scenarios/scenario.ts';
import { startSlack } from '../../sandbox/slack/start.ts';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { parseQuantity } from '../../src/lib/quantity.ts';
import { findAlertmanager, findPrometheus, startAlertmanager } from '../support/alertmanager.ts';
import { testFolder } from '../support/live.ts';
import { CHANNELS, ON_CALL_ROLE, plainText, requestFix, USERS } from '../support/on-call.ts';
import { serve } from '../support/pagerduty.ts';
import { noControlPlane } from '../support/programs.ts';
import { installation, runBot, stuckbot } from '../support/stuckbot.ts';

const [ALERTMANAGER, PROMETHEUS] = [findAlertmanager(), findPrometheus()];
const DRIVER = 'ebs.csi.aws.com';
const SOON = { timeout: 60_000 };

/** Scrapes one target, and fires on the series and with the name that kube-prometheus uses. */
function startPrometheus(target: string, alertmanager: string) {
  const folder = testFolder();
  const rule = {
    alert: 'KubePersistentVolumeFillingUp',
    expr: 'kubelet_volume_stats_available_bytes / kubelet_volume_stats_capacity_bytes < 0.03',
    labels: { severity: 'critical' },
    annotations: { description: '<!channel> {{ $value | humanizePercentage }} is free.' },
  };
  const at = (url: string) => ({ static_configs: [{ targets: [new URL(url).host] }] });
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s', external_labels: { cluster: 'sandbox' } },
    rule_files: [folder.write('rules.json', JSON.stringify({ groups: [{ name: 'storage', rules: [rule] }] }))],
    alerting: { alertmanagers: [at(alertmanager)] },
    scrape_configs: [{ job_name: 'kubelet', ...at(target) }],
  };
  const args = [
    `--config.file=${folder.write('config.json', JSON.stringify(config))}`,
    `--storage.tsdb.path=${join(folder.path, 'data')}`,
    '--web.listen-address=127.0.0.1:0',
    '--rules.alert.resend-delay=5s',
  ];
  const child = new ManagedProcess(PROMETHEUS, args, join(folder.path, 'log'));
  onTestFinished(() => child.kill());
}

test.skipIf(!ALERTMANAGER || !PROMETHEUS || (await noControlPlane()))(
  'a series that fills ends in an expanded PVC, by a click and by a policy, and forty alerts from a dead node are one thread',
  async () => {
    const [cluster, slack, alertmanager] = await Promise.all([
      startCluster(),
      startSlack({ ackWithin: 30_000 }),
      startAlertmanager(ALERTMANAGER),
    ]);
    onTestFinished(() => Promise.all([cluster.stop(), slack.stop()]).then(() => undefined));
    const { api, storage, kubelets } = cluster;
    const used = { shop: 0.5, batch: 0.5, quiet: 0.5 };
    const sizeIn = async (namespace: string) =>
      (await api.get<any>(pathOf('PersistentVolumeClaim', { namespace, name: 'data' }))).status.capacity.storage;
    await storage.addDriver(DRIVER);
    await api.patch(pathOf('StorageClass', { name: DRIVER }), { allowVolumeExpansion: true });
    for (const namespace of Object.keys(used)) {
      await addNamespace(api, namespace);
      await storage.addVolume({ namespace, claim: 'data' });
    }
    const podSpec = { nodeName: 'worker-1', tolerations: [{ operator: 'Exists' }] };
    const web = { namespace: 'shop', name: 'web', replicas: 40, podSpec };
    await addPool(cluster, 'worker', 4);
    await api.create(controller('Deployment', web));
    const kubelet = await serve(async (_, response) => {
      for (const [namespace, share] of Object.entries(used)) {
        const capacity = parseQuantity(await sizeIn(namespace).catch(() => '20Gi'));
        const labels = `{namespace="${namespace}",persistentvolumeclaim="data"}`;
        response.write(`kubelet_volume_stats_capacity_bytes${labels} ${capacity}\n`);
        response.write(`kubelet_volume_stats_available_bytes${labels} ${capacity - share * parseQuantity('20Gi')}\n`);
      }
      response.end();
    });
    startPrometheus(kubelet, alertmanager.url);
    const reach = { alertmanager: { urls: [alertmanager.url] } };
    const setup = installation({
      slack: { channel: CHANNELS.incidents },
      scan: { schedule: '* * * * * *', after: { 'node-down': '1s' }, resolveAfter: '1s' },
      alerts: reach,
      pagers: { sre: reach },
      routes: [{ severities: ['critical'], page: ['sre'] }],
      roles: [ON_CALL_ROLE],
      automatic: [{ types: ['alert-firing'], fixes: ['expand-claim'], namespaces: ['batch'], delay: '1s' }],
      http: { port: 0 },
    });
    onTestFinished(setup.remove);
    const env = { ...setup.env, ...slack.env, KUBECONFIG: cluster.kubeconfig };
    const bot = await runBot(env);
    onTestFinished(() => bot.stop('SIGKILL').then(() => undefined));
    const post = (path: string, body: unknown) =>
      fetch(`${alertmanager.url}/api/v2/${path}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
      }).then(({ ok }) => expect(ok).toBe(true));
    const messageOn = (namespace: string) =>
      slack.messages().find((message) => plainText(message).includes(`PVC ${namespace}/data is running out of space`));
    const textOn = (namespace: string) => (messageOn(namespace) ? plainText(messageOn(namespace)) : '');
    const scan = async (...args: string[]) => JSON.parse((await stuckbot(['scan', '--json', ...args], env)).stdout);
    const scans = async () =>
      Number(
        /^stuckbot_scan_duration_seconds_count.* (\d+)$/m.exec(await (await fetch(`${bot.url}/metrics`)).text())?.[1],
      );
    const moreScans = async () => expect.poll(scans, SOON).toBeGreaterThan((await scans()) + 3);

    const labels = { namespace: 'quiet', persistentvolumeclaim: 'data', severity: 'critical' };
    await post('alerts', [
      { labels: { ...labels, alertname: 'KubePersistentVolumeFillingUp', cluster: 'another' } },
      { labels: { ...labels, alertname: 'StuckbotIncident', type: 'earlier' } },
      { labels: { ...labels, alertname: 'Unimportant', severity: 'info' } },
    ]);
    Object.assign(used, { shop: 0.99, batch: 0.99 });
    await expect.poll(() => textOn('shop'), SOON).toContain('1% is free');
    expect(JSON.stringify(messageOn('shop'))).not.toContain('<!channel>');
    await expect.poll(() => sizeIn('batch'), SOON).toBe('30Gi');
    await expect.poll(() => textOn('batch'), SOON).toContain('Resolved');

    const dump = join(setup.folder, 'dump.json');
    await stuckbot(['dump', dump], env);
    const filling = { type: 'alert-firing', cause: 'PersistentVolumeClaim/shop/data', fixes: [{ id: 'expand-claim' }] };
    for (const { incidents } of await Promise.all([scan(), scan('--from', dump)]))
      expect(incidents).toMatchObject([filling]);

    await requestFix(slack.as(USERS.firstOnCall), messageOn('shop'), 'expand-claim');
    await slack.waitForPost('Succeeded: Expand PVC shop/data', messageOn('shop').ts);
    await expect.poll(() => textOn('shop'), SOON).toContain('Resolved');
    expect([await sizeIn('shop'), await sizeIn('quiet')]).toEqual(['30Gi', '20Gi']);

    const pods = await untilRunning(api, web);
    const earlier = slack.messages().length;
    const threads = () => slack.messages().slice(earlier).map(plainText);
    await kubelets.powerOff('worker-1');
    await expect.poll(threads, SOON).toEqual([expect.stringContaining('worker-1')]);
    const notReady = { alertname: 'KubePodNotReady', namespace: 'shop', severity: 'critical' };
    await post(
      'alerts',
      pods.map(({ metadata }) => ({ labels: { ...notReady, pod: metadata.name } })),
    );
    await expect.poll(threads, SOON).toEqual([expect.stringContaining('40 alerts: KubePodNotReady')]);
    // The alerts still fire after the node is back.
    await kubelets.powerOn('worker-1');
    await expect.poll(() => threads()[0], SOON).toContain('Resolved');
    await moreScans();
    expect(threads()).toHaveLength(1);

    used.quiet = 0.99;
    await expect.poll(() => textOn('quiet'), SOON).toContain('1% is free');
    expect(alertmanager.received.filter(({ labels: { type } }) => type === 'alert-firing')).toEqual([]);
    await alertmanager.stop();
    used.quiet = 0.5;
    await moreScans();
    expect((await scan()).unreadReasons.PrometheusAlert).toContain('alerts.alertmanager.urls[0] did not answer');
    expect(textOn('quiet')).not.toMatch(/Resolved|Looks clear/);
  },
);
