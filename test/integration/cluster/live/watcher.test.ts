import { pino } from 'pino';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { ControlPlane } from '../../../../sandbox/cluster/control-plane.ts';
import { addCustomKind } from '../../../../sandbox/cluster/custom-kinds.ts';
import { CATALOG, kindWithId } from '../../../../src/catalog/catalog.ts';
import { LeaderLease, Node, Pod } from '../../../../src/cluster/kinds.ts';
import { pathOf } from '../../../../src/cluster/live/paths.ts';
import { Watcher } from '../../../../src/cluster/live/watcher.ts';
import { isFound, known } from '../../../../src/cluster/view.ts';
import { shortName } from '../../../../src/model/ref.ts';
import { type ApiProxy, status } from '../../../support/api-proxy.ts';
import {
  apiServerForSuite,
  kubeconfigText,
  readRules,
  testClient,
  testFolder,
  testProxy,
  tokenIn,
} from '../../../support/live.ts';
import { noControlPlane } from '../../../support/programs.ts';

/** Watches turn over quickly, but a slow machine is not mistaken for a silent server. */
const QUICK = { lifetime: 1000, patience: 60_000 };
const IMPATIENT = { lifetime: 1000, patience: 3000 };
const NODES = pathOf('Node');

describe.skipIf(await noControlPlane())('the watcher', () => {
  let plane: ControlPlane;
  apiServerForSuite((started) => (plane = started));

  const addNode = (name: string) => plane.api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name } });
  const removeNode = (name: string) => plane.api.remove(pathOf('Node', { name }));
  const watching = async (kubeconfig: string, timing?: typeof QUICK) => {
    const logged: { msg: string; kind?: string }[] = [];
    const log = pino({}, { write: (line) => logged.push(JSON.parse(line)) });
    const watcher = new Watcher(await testClient(kubeconfig), CATALOG.kinds, log, timing);
    onTestFinished(() => watcher.stop());
    watcher.start();
    await watcher.loaded;
    const node = (name: string) => {
      const answer = watcher.view().get(Node, name);
      return isFound(answer) ? 'found' : answer;
    };
    const reason = () =>
      watcher
        .view()
        .unread()
        .find(({ kind }) => kind === 'Node')?.reason;
    return { watcher, node, reason, logged };
  };
  const watches = (proxy: ApiProxy, path = NODES) =>
    proxy.requests.filter((request) => request.path === path && request.query.has('watch')).length;
  const lists = (proxy: ApiProxy) =>
    proxy.requests.filter(({ path, query }) => path === NODES && query.get('limit') === '500').length;

  it("lists and watches the Leases of other namespaces without the nodes'", async () => {
    const addLeases = async (name: string) => {
      for (const namespace of ['kube-node-lease', 'kube-system', 'default'])
        await plane.api.create({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name, namespace } });
    };
    await addLeases('listed');
    const { watcher } = await watching(plane.kubeconfig);
    await addLeases('watched');
    await expect
      .poll(() => known(watcher.view().list(LeaderLease)).map(shortName).sort())
      .toEqual(['default/listed', 'default/watched']);
  });

  it('asks for two later pages at a time, and a short list does not wait for them', async () => {
    const long = ['Pod', 'PersistentVolume', 'PersistentVolumeClaim', 'Service'].map((kind) => pathOf(kind));
    const proxy = await testProxy(plane);
    const held: (() => void)[] = [];
    proxy.intercept = async ({ path, query }) => {
      if (!long.includes(path) || query.has('watch')) return undefined;
      const isFirst = !query.has('continue');
      if (!isFirst) await new Promise<void>((release) => held.push(release));
      return { status: 200, body: { items: [], metadata: { resourceVersion: '1', continue: isFirst ? 'more' : '' } } };
    };
    const watcher = new Watcher(await testClient(proxy.kubeconfig), CATALOG.kinds, pino({ enabled: false }));
    onTestFinished(() => watcher.stop());
    watcher.start();
    await expect.poll(() => watcher.view().unread()).toHaveLength(long.length);
    await expect.poll(() => held).toHaveLength(2);
    for (const release of held.splice(0)) release();
    await expect.poll(() => held).toHaveLength(2);
    for (const release of held.splice(0)) release();
    await watcher.loaded;
  });

  it('keeps a view still while it is in use, and takes in the changes afterwards', async () => {
    const [held, free] = [await watching(plane.kubeconfig), await watching(plane.kubeconfig)];
    const reading = held.watcher.withView(async (view) => {
      await addNode('meanwhile');
      await expect.poll(() => free.node('meanwhile')).toBe('found');
      await addNode('later');
      await expect.poll(() => free.node('later')).toBe('found');
      throw new Error(`It was ${JSON.stringify(view.get(Node, 'meanwhile'))}`);
    });
    await expect(reading).rejects.toThrow('It was "absent"');
    await expect.poll(() => [held.node('meanwhile'), held.node('later')]).toEqual(['found', 'found']);
    await Promise.all(['meanwhile', 'later'].map(removeNode));
  });

  it('has read nothing before it starts, and follows every change after one list', async () => {
    expect(new Watcher(plane.client, CATALOG.kinds, pino({ enabled: false })).view().list(Node)).toBe('unread');
    await addNode('before');
    const proxy = await testProxy(plane);
    const { watcher, node } = await watching(proxy.kubeconfig);
    expect(watcher.view().unread()).toEqual([]);
    expect(node('before')).toBe('found');

    await addNode('after');
    const labels = { long: 'value' };
    await plane.api.patch(pathOf('Node', { name: 'after' }), {
      metadata: { labels, annotations: { a: 'é'.repeat(99_999) } },
    });
    await removeNode('before');
    await expect.poll(() => node('before')).toBe('absent');
    expect(watcher.view().get(Node, 'after')).toMatchObject({ labels });
    expect(lists(proxy)).toBe(1);

    watcher.stop();
    await expect.poll(() => node('before')).toBe('unread');
  });

  it('keeps a quiet kind fresh, and finds a silent one stale until it has caught up', async () => {
    await addNode('quiet');
    const proxy = await testProxy(plane);
    const { watcher, node, reason } = await watching(proxy.kubeconfig, IMPATIENT);
    // Events get no bookmarks, and these watches together outlast the time to go stale.
    await expect.poll(() => watches(proxy, pathOf('Event'))).toBeGreaterThan(4);
    await expect.poll(() => watcher.view().unread()).toEqual([]);
    expect(lists(proxy)).toBe(1);

    proxy.silence();
    await removeNode('quiet');
    await expect.poll(reason).toMatch(/^stale|no answer came/);
    proxy.resume();
    await expect.poll(() => node('quiet')).not.toBe('unread');
    await expect.poll(() => node('quiet')).toBe('absent');
  });

  it('asks once for all the kinds that are not served, and seldom for an optional one that is forbidden', async () => {
    const proxy = await testProxy(plane);
    const needed = CATALOG.kinds.filter(({ optional }) => !optional).map(({ plural }) => plural);
    const { watcher } = await watching(proxy.route(await plane.limitedUser('old-rbac', readRules(...needed))));
    const asked = (wanted: string) => proxy.requests.filter(({ path }) => path === wanted).length;
    await expect.poll(() => asked('/apis')).toBeGreaterThan(2);
    expect(asked('/apis')).toBeLessThan(CATALOG.kinds.filter(({ custom }) => custom).length);
    expect(asked(pathOf('CronJob'))).toBe(1);
    expect(watcher.view().unread()).toContainEqual(expect.objectContaining({ kind: 'CronJob' }));
    expect(
      watcher
        .view()
        .unread()
        .filter(({ optional }) => !optional),
    ).toEqual([]);
  });

  it('takes a cut connection in its stride', async () => {
    const proxy = await testProxy(plane);
    const { node, logged } = await watching(proxy.kubeconfig, QUICK);
    await expect.poll(() => watches(proxy)).toBeGreaterThan(1);
    proxy.cut();
    await addNode('through-the-cut');
    await expect.poll(() => node('through-the-cut')).toBe('found');
    expect(lists(proxy)).toBe(1);
    expect(logged.filter(({ kind }) => kind === 'Node')).toEqual([]);
  });

  it('is blind while the API server is down, says so once, and sees what it missed', async () => {
    for (const name of ['missed', 'changed', 'unchanged']) await addNode(name);
    const proxy = await testProxy(plane);
    const { watcher, node, reason, logged } = await watching(proxy.kubeconfig);
    const unchanged = watcher.view().get(Node, 'unchanged');
    await plane.stopApiServer();
    const builtIn = CATALOG.kinds.filter((kind) => !kind.custom);
    await expect.poll(() => builtIn.filter((kind) => watcher.view().list(kind) !== 'unread')).toEqual([]);
    expect(reason()).toContain('Cannot reach the API server');
    expect(logged.filter(({ kind }) => kind === 'Node')).toMatchObject([{ msg: 'Cannot read' }]);

    // The deletion falls before a second restart, so the server answers the old position with a real 410.
    proxy.intercept = () => ({ status: 502 });
    await plane.startApiServer();
    await removeNode('missed');
    await plane.api.patch(pathOf('Node', { name: 'changed' }), { spec: { unschedulable: true } });
    await plane.restartApiServer();
    proxy.intercept = undefined;
    await expect.poll(() => node('missed')).not.toBe('unread');
    expect(node('missed')).toBe('absent');
    expect(watcher.view().get(Node, 'changed')).toMatchObject({ cordoned: true });
    expect(watcher.view().get(Node, 'unchanged')).toBe(unchanged);
    expect(lists(proxy)).toBe(2);
    await expect.poll(() => watcher.view().unread()).toEqual([]);
  });

  it('lists again when the cluster has gone back in time', async () => {
    await addNode('restored');
    const proxy = await testProxy(plane);
    const future = { status: 200, body: { items: [], metadata: { resourceVersion: '999999999' } } };
    proxy.intercept = ({ path }) => {
      if (path !== NODES) return undefined;
      if (watches(proxy) === 0) return future;
      proxy.intercept = undefined;
      return { status: 502 };
    };
    const { node } = await watching(proxy.kubeconfig);
    await expect.poll(() => node('restored')).toBe('found');
  });

  it.each([
    ['throttled', status(429, 'busy', { 'retry-after': '0' }), /too busy/],
    ['ended at once', { status: 200 }, /end as soon as they open/],
    ['answered by something else', { status: 200, body: 'a login page' }, /Cannot reach|not as a Kubernetes/],
  ])('finds a kind unread while its watches are %s', async (name, answer, expected) => {
    const proxy = await testProxy(plane);
    const { node, reason } = await watching(proxy.kubeconfig, QUICK);
    proxy.intercept = ({ path, query }) => (path === NODES && query.has('watch') ? answer : undefined);
    await expect.poll(reason).toMatch(expected);
    await addNode(name.replaceAll(' ', '-'));
    proxy.intercept = undefined;
    await expect.poll(() => node(name.replaceAll(' ', '-'))).toBe('found');
  });

  it('follows permissions as they are given and taken', async () => {
    const { watcher, reason } = await watching(await plane.limitedUser('changing', readRules('pods')), QUICK);
    expect(reason()).toMatch(/^forbidden/);
    await plane.limitedUser('changing', readRules('pods', 'nodes'));
    await expect.poll(reason).toBeUndefined();
    await plane.limitedUser('changing', readRules('pods'));
    await expect.poll(reason).toMatch(/^forbidden/);
    expect(watcher.view().list(Pod)).toEqual([]);
  });

  it('is blind while its credential has expired, and picks up the next one', async () => {
    const folder = testFolder();
    const token = tokenIn(await plane.limitedUser('expiring', readRules('*')));
    folder.write('token', token);
    const proxy = await testProxy(plane);
    const config = kubeconfigText(plane, { cluster: { server: proxy.url }, user: { tokenFile: 'token' } });
    const { reason } = await watching(folder.write('config', config), QUICK);
    proxy.intercept = ({ headers }) =>
      headers.authorization?.endsWith(token) ? status(401, 'Unauthorized') : undefined;
    await expect.poll(reason).toContain('does not accept the credential');
    folder.write('token', tokenIn(await plane.kubeconfigFor('expiring')));
    await expect.poll(reason).toBeUndefined();
  });

  it('notices a custom kind that comes, and goes', async () => {
    const { watcher } = await watching(plane.kubeconfig, QUICK);
    const claims = () => watcher.view().list(kindWithId('NodeClaim'));
    expect(claims()).toBe('unread');
    await addCustomKind(plane.api, 'NodeClaim', 'v1beta1');
    await plane.api.create({ apiVersion: 'karpenter.sh/v1beta1', kind: 'NodeClaim', metadata: { name: 'spot' } });
    await expect.poll(claims).toMatchObject([{ name: 'spot' }]);
    await plane.api.remove('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/nodeclaims.karpenter.sh');
    await expect.poll(() => [claims(), watcher.view().unread()]).toEqual(['unread', []]);
  });

  it("tells the time by the API server's clock", async () => {
    const proxy = await testProxy(plane);
    proxy.skew = 600_000;
    const { watcher } = await watching(proxy.kubeconfig, QUICK);
    const minutesAhead = () => Math.round((watcher.view().now - Date.now()) / 60_000);
    expect(minutesAhead()).toBe(10);
    proxy.skew = -600_000;
    await expect.poll(minutesAhead).toBe(-10);
  });
});
