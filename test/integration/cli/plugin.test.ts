import { execFile } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { addNamespace, barePod } from '../../../sandbox/cluster/workloads.ts';
import { until } from '../../../sandbox/until.ts';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import { scan } from '../../../src/index.ts';
import { apiServerForSuite, kubeconfigText, testFolder, tokenIn } from '../../support/live.ts';
import { noControlPlane } from '../../support/programs.ts';
import { stuckbot } from '../../support/stuckbot.ts';

const RBAC = 'rbac.authorization.k8s.io';
const LATER = new Date(Date.now() + 3_600_000).toISOString();

function kubectlStuck(...args: string[]) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      process.execPath,
      ['dist/src/cli/kubectl-stuck.js', ...args, '--now', LATER],
      { env: {} },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

const affected = ({ stdout }) => JSON.parse(stdout).incidents.flatMap((incident) => incident.affected);

describe.skipIf(await noControlPlane())('a live cluster from a terminal', () => {
  let plane;
  let teamToken: string;
  apiServerForSuite((started) => (plane = started));

  beforeAll(async () => {
    const { api } = plane;
    for (const namespace of ['shop', 'bank', 'idle']) await addNamespace(api, namespace);
    for (const namespace of ['shop', 'bank']) {
      const image = `${namespace}:typo`;
      const containers = [{ name: 'app', image, args: ['hunter2'], env: [{ name: 'DB', value: 'hunter2' }] }];
      await api.create(barePod({ namespace, name: 'web', podSpec: { nodeName: 'a', containers } }));
      const waiting = { reason: 'ImagePullBackOff', message: `${image}: not found, password=hunter2` };
      const containerStatuses = [
        { name: 'app', image, imageID: '', ready: false, restartCount: 0, state: { waiting } },
      ];
      await api.patch(`${pathOf('Pod', { namespace, name: 'web' })}/status`, { status: { containerStatuses } });
    }
    await api.create({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: 'a' },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    const metadata = { namespace: 'shop', name: 'team' };
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];
    await api.create({ apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules });
    const subjects = [{ kind: 'ServiceAccount', name: 'team', namespace: 'default' }];
    const roleRef = { apiGroup: RBAC, kind: 'Role', name: 'team' };
    await api.create({ apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', metadata, subjects, roleRef });
    const kubeconfig = await plane.limitedUser('team', []);
    teamToken = tokenIn(kubeconfig);
    await until('the Role', () => scan({ kubeconfig, namespace: 'shop' }).catch(() => undefined));
  });

  function kubeconfigWith(namespace?: string, token?: string) {
    const config = JSON.parse(kubeconfigText(plane, { user: token ? { token } : undefined }));
    config.contexts[0].context.namespace = namespace;
    return testFolder().write('kubeconfig', JSON.stringify(config));
  }

  test("kubectl stuck keeps to the context's namespace, says what it left out, and takes -n and -A", async () => {
    const flags = ['--kubeconfig', kubeconfigWith('idle')];
    expect(await kubectlStuck(...flags)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('2 incidents are outside this namespace'),
    });
    expect(affected(await kubectlStuck(...flags, '-n', 'bank', '-o', 'json'))).toEqual(['Pod/bank/web']);
    expect(affected(await kubectlStuck(...flags, '-A', '-ojson'))).toEqual(['Pod/bank/web', 'Pod/shop/web']);
    expect(await kubectlStuck(...flags, '-n', 'shpo')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/no namespace/),
    });
  });

  test('a token for one namespace scans it, and proves nothing about the rest', async () => {
    const result = await kubectlStuck('--kubeconfig', kubeconfigWith(undefined, teamToken), '-n', 'shop', '--json');
    expect(affected(result)).toEqual(['Pod/shop/web']);
    expect(JSON.parse(result.stdout)).toMatchObject({
      unread: expect.arrayContaining(['Node']),
      partlyRead: expect.arrayContaining([{ kind: 'Pod', namespaces: ['shop'] }]),
    });
    const kubeconfig = kubeconfigWith('shop', teamToken);
    const why = await kubectlStuck('why', 'pod/bank/web', '--kubeconfig', kubeconfig, '-o', 'json');
    expect(JSON.parse(why.stdout).state).toBe('unread');
    await expect(scan({ kubeconfig, namespace: 'bank' })).rejects.toThrow('Nothing may be read');
  });

  test('--fail-on sets the severity that exits 1', async () => {
    const codeFor = async (severity: string) =>
      (await kubectlStuck('--kubeconfig', plane.kubeconfig, '--fail-on', severity)).code;
    expect([await codeFor('notice'), await codeFor('warning')]).toEqual([1, 0]);
  });

  test('--all-clusters goes on past a cluster that fails, and exits 2', async () => {
    const clusters = [
      { name: 'gone', kubeconfig: plane.kubeconfig, context: 'gone' },
      { name: 'prod', kubeconfig: plane.kubeconfig },
    ];
    const config = testFolder().write('c.yaml', JSON.stringify({ slack: { channel: 'C0123ABCD' }, clusters }));
    const { code, stdout } = await kubectlStuck('--all-clusters', '--config', config, '--json');
    expect(JSON.parse(stdout).clusters).toMatchObject([
      { cluster: 'gone', error: expect.stringContaining('no context "gone"') },
      { cluster: 'prod', incidents: [{}, {}] },
    ]);
    expect(code).toBe(2);
    expect(await kubectlStuck('--all-clusters', '--kubeconfig', plane.kubeconfig, '--fail-on', 'notice')).toMatchObject(
      {
        code: 1,
        stdout: expect.stringContaining('0 passed, 1 stuck'),
      },
    );
  });

  test.each(['an administrator', 'one namespace'])('a dump by %s scans as the cluster does', async (who) => {
    const kubeconfig = who === 'one namespace' ? kubeconfigWith('shop', teamToken) : plane.kubeconfig;
    const from = join(testFolder().path, 'dump.json');
    expect(await stuckbot(['dump', from], { KUBECONFIG: kubeconfig })).toMatchObject({ code: 0 });

    const live = await scan({ kubeconfig, now: LATER });
    expect(live.incidents).not.toEqual([]);
    expect(await scan({ from, now: LATER })).toEqual(live);
    expect(readFileSync(from, 'utf8')).not.toMatch(/hunter2|managedFields/);
    expect(statSync(from).mode & 0o777).toBe(0o600);
    expect(await stuckbot(['dump', from], { KUBECONFIG: kubeconfig })).toMatchObject({ code: 2 });
  });
});
