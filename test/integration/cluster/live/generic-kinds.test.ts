import { pino } from 'pino';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { type ControlPlane, startControlPlane } from '../../../../sandbox/cluster/control-plane.ts';
import { until } from '../../../../sandbox/until.ts';
import { CATALOG } from '../../../../src/catalog/catalog.ts';
import { readOnce } from '../../../../src/cluster/live/read-once.ts';
import { Watcher } from '../../../../src/cluster/live/watcher.ts';
import { known, lookUpRef, type View } from '../../../../src/cluster/view.ts';
import { formatRef } from '../../../../src/model/ref.ts';
import { status } from '../../../support/api-proxy.ts';
import { readRules, testClient, testProxy } from '../../../support/live.ts';
import { noControlPlane } from '../../../support/programs.ts';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const finalizers = ['acme.io/backup'];

const genericObjects = (view: View) =>
  view.kinds
    .filter(({ generic }) => generic)
    .flatMap((kind) => known(view.list(kind)).map(formatRef))
    .sort();

describe.skipIf(await noControlPlane())('kinds that stuckbot has no code for', () => {
  let plane: ControlPlane;
  const post = (path: string, body: object) => plane.api.call({ method: 'POST', path, body });

  async function define(kind: string, group: string, objects: Record<string, string>) {
    const plural = `${kind.toLowerCase()}s`;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v2', served: true, storage: true, schema, subresources: { status: {} } }];
    const spec = { group, scope: 'Namespaced', names: { kind, plural }, versions };
    await post(DEFINITIONS, { metadata: { name: `${plural}.${group}` }, spec });
    await until(`${plural} to be served`, () => plane.api.get(`/apis/${group}/v2/${plural}`));
    for (const [name, namespace] of Object.entries(objects)) {
      const object = { apiVersion: `${group}/v2`, kind, metadata: { name, finalizers } };
      await post(`/apis/${group}/v2/namespaces/${namespace}/${plural}`, object);
    }
  }

  async function watching(kubeconfig: string, groups: string[]) {
    const timing = { lifetime: 1000, patience: 60_000 };
    const watcher = new Watcher(await testClient(kubeconfig), CATALOG.kinds, pino({ enabled: false }), timing);
    onTestFinished(() => watcher.stop());
    watcher.start(groups);
    await watcher.loaded;
    return watcher;
  }

  beforeAll(async () => {
    plane = await startControlPlane();
    await post('/api/v1/namespaces', { metadata: { name: 'old' } });
    await define('Widget', 'watched.test', { first: 'default' });
    await define('Database', 'acme.test', { legacy: 'old', current: 'default' });
    await define('Queue', 'removed.test', { jobs: 'default' });
    for (const plural of ['secrets', 'configmaps', 'serviceaccounts'])
      await post(`/api/v1/namespaces/old/${plural}`, { metadata: { name: 'held', finalizers } });
    return () => plane.stop();
  });

  it('are read from the watched groups, without those that the catalog has', async () => {
    const view = await readOnce(plane.client, CATALOG.kinds, { groups: ['watched.test', 'batch', 'absent.test'] });
    expect(view.kinds.slice(CATALOG.kinds.length).map(({ id }) => id)).toEqual(['widgets.watched.test']);
    expect(genericObjects(view)).toEqual(['Widget/default/first']);
    expect(view.unread()).toEqual([]);
  });

  it('are watched, also when they are installed later', async () => {
    const watcher = await watching(plane.kubeconfig, ['watched.test', 'later.test']);
    expect(genericObjects(watcher.view())).toEqual(['Widget/default/first']);
    await define('Gadget', 'later.test', { second: 'default' });
    await expect.poll(() => genericObjects(watcher.view())).toEqual(['Gadget/default/second', 'Widget/default/first']);
  });

  it('are unread while their group cannot be discovered', async () => {
    const proxy = await testProxy(plane);
    proxy.intercept = ({ path }) => (path === '/apis/watched.test/v2' ? status(503, 'unavailable') : undefined);
    const watcher = await watching(proxy.kubeconfig, ['watched.test']);
    const once = await readOnce(await testClient(proxy.kubeconfig), CATALOG.kinds, { groups: ['watched.test'] });
    for (const view of [watcher.view(), once])
      expect(view.unread()).toEqual([{ kind: '*.watched.test', reason: expect.stringContaining('503') }]);
    proxy.intercept = undefined;
    await expect.poll(() => watcher.view().unread()).toEqual([]);
  });

  describe('that block the deletion of a namespace or a CRD', () => {
    beforeAll(async () => {
      await plane.api.remove('/api/v1/namespaces/old');
      await plane.api.remove(`${DEFINITIONS}/queues.removed.test`);
      await until('the namespace to name what remains', async () =>
        JSON.stringify(await plane.api.get('/api/v1/namespaces/old')).includes('databases.acme.test has'),
      );
    });

    it('are read just there, and never Secrets or ConfigMaps', async () => {
      const proxy = await testProxy(plane);
      const check = async (view: View) => {
        expect(genericObjects(view)).toEqual(['Database/old/legacy', 'Queue/default/jobs', 'ServiceAccount/old/held']);
        expect(lookUpRef(view, { kind: 'Database', namespace: 'default', name: 'current' })).toBe('unread');
        expect(view.unread()).toEqual([]);
      };
      await check(await readOnce(await testClient(proxy.kubeconfig), CATALOG.kinds));
      await (await watching(proxy.kubeconfig, [])).withView(check);
      expect(proxy.requests.filter(({ path }) => /secrets|configmaps/.test(path))).toEqual([]);
    });

    it('are optional where they are forbidden', async () => {
      const user = await plane.limitedUser('chart', readRules(...CATALOG.kinds.map(({ plural }) => plural)));
      const unread = (await readOnce(await testClient(user), CATALOG.kinds)).unread();
      expect(unread.map(({ kind }) => kind).sort()).toEqual(['Database', 'Queue', 'ServiceAccount']);
      for (const each of unread)
        expect(each).toMatchObject({
          optional: true,
          reason: expect.stringMatching(/^it blocks a deletion.*forbidden/),
        });
    });
  });
});
