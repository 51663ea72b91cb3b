import { beforeAll, describe, expect, it } from 'vitest';
import type { ControlPlane } from '../../../../sandbox/cluster/control-plane.ts';
import { addCustomKind } from '../../../../sandbox/cluster/custom-kinds.ts';
import { barePod } from '../../../../sandbox/cluster/workloads.ts';
import { CATALOG, kindWithId } from '../../../../src/catalog/catalog.ts';
import { podsOnNode } from '../../../../src/cluster/indexes.ts';
import { Node, Pod } from '../../../../src/cluster/kinds.ts';
import { pathOf } from '../../../../src/cluster/live/paths.ts';
import { readFresh } from '../../../../src/cluster/live/read-fresh.ts';
import { readOnce } from '../../../../src/cluster/live/read-once.ts';
import { ifFound, known, type View } from '../../../../src/cluster/view.ts';
import { type ProxiedRequest, status } from '../../../support/api-proxy.ts';
import { apiServerForSuite, readRules, testClient, testProxy } from '../../../support/live.ts';
import { noControlPlane } from '../../../support/programs.ts';

const NODES = Array.from({ length: 520 }, (_, index) => `node-${index + 100}`);
const namespace = 'default';

describe.skipIf(await noControlPlane())('a live cluster', () => {
  let plane: ControlPlane;
  apiServerForSuite((started) => (plane = started));

  const addNode = (name: string) => plane.api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name } });
  const proxied = async () => {
    const proxy = await testProxy(plane);
    return { proxy, client: await testClient(proxy.kubeconfig) };
  };
  const lines = (requests: ProxiedRequest[]) =>
    requests.map(({ path, query }) => `${path} ${query.get('fieldSelector') ?? ''}`.trim());

  beforeAll(async () => {
    for (const name of NODES) await addNode(name);
    await plane.api.create(barePod({ namespace, name: 'web', podSpec: { nodeName: 'node-100' } }));
    await plane.api.create(barePod({ namespace, name: 'db', podSpec: { nodeName: 'node-101' } }));
    await addCustomKind(plane.api, 'OpenShiftMachine', 'v1beta1');
    const machine = { apiVersion: 'machine.openshift.io/v1beta1', kind: 'Machine' };
    await plane.api.create({ ...machine, metadata: { namespace, name: 'sound' } });
    await plane.api.create({ ...machine, metadata: { namespace, name: 'odd' }, status: { conditions: 'fine' } });
  });

  describe('is asked by a client that', () => {
    const read = { method: 'GET', path: '/api/v1/nodes/node-100' } as const;
    const write = { ...read, method: 'PATCH', body: {}, contentType: 'application/merge-patch+json' } as const;

    it('keeps its connection', async () => {
      const { proxy, client } = await proxied();
      for (const request of [read, write, read]) expect((await client.send(request)).status).toBe(200);
      expect(proxy.connections).toBe(1);
    });

    it('waits out throttling on a read, unless that would pass its deadline', async () => {
      const { proxy, client } = await proxied();
      proxy.intercept = () => (proxy.requests.length < 3 ? status(429, 'busy', { 'retry-after': '0' }) : undefined);
      expect((await client.send(read)).status).toBe(200);
      proxy.intercept = () => status(429, 'busy', { 'retry-after': '3600' });
      expect((await client.send(read)).status).toBe(429);
      expect(proxy.requests).toHaveLength(4);
    });

    it.each([429, 401, 503])('never repeats a write that was answered %i', async (code) => {
      const { proxy, client } = await proxied();
      proxy.intercept = () => status(code, 'no', { 'retry-after': '0' });
      expect((await client.send(write)).status).toBe(code);
      expect(proxy.requests).toHaveLength(1);
    });

    it('repeats a read whose kept connection broke, but not a write', async () => {
      const { proxy, client } = await proxied();
      proxy.intercept = () => (proxy.requests.length % 2 === 0 ? 'lose-answer' : undefined);
      await client.send(read);
      expect((await client.send(read)).status).toBe(200);
      await expect(client.send(write)).rejects.toThrow('the connection was cut');
      expect(proxy.requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'GET', 'PATCH']);
    });

    it('gives up at its deadline, on a signal, and when it is closed', async () => {
      const { proxy, client } = await proxied();
      proxy.silence();
      await expect(client.send({ ...read, timeout: 1000 })).rejects.toThrow('no answer came in 1s');
      await expect(client.send({ ...read, signal: AbortSignal.timeout(50) })).rejects.toThrow('cancelled');
      const pending = client.send(read);
      client.close();
      await expect(pending).rejects.toThrow(/closed|cancelled/);
    });
  });

  describe('is read once', () => {
    it('in pages, with custom kinds at their version and an odd object skipped', async () => {
      const { proxy, client } = await proxied();
      const odd: string[] = [];
      const view = await readOnce(client, CATALOG.kinds, { onSkipped: (problem) => odd.push(problem) });
      expect(known(view.list(Node)).map(({ name }) => name)).toEqual(NODES);
      expect(proxy.requests.filter(({ path }) => path === '/api/v1/nodes')).toHaveLength(2);
      expect(view.get(Pod, 'web', namespace)).toMatchObject({ nodeName: 'node-100' });
      expect(view.get(Pod, 'gone', namespace)).toBe('absent');
      expect(view.list(kindWithId('OpenShiftMachine'))).toMatchObject([{ name: 'sound' }]);
      expect(view.get(kindWithId('OpenShiftMachine'), 'odd', namespace)).toBe('unread');
      expect(odd).toEqual([expect.stringMatching(/^Machine\/default\/odd: status.conditions/)]);
    });

    it('where a kind that is not served is no gap, and still proves nothing absent', async () => {
      const view = await readOnce(plane.client, CATALOG.kinds);
      expect(view.unread()).toEqual([]);
      expect(view.get(kindWithId('BareMetalHost'), 'blade-1', namespace)).toBe('unread');
    });

    it('where a 404 from a proxy does not pass for a kind that is not served', async () => {
      const { proxy, client } = await proxied();
      proxy.intercept = ({ path }) => (path.startsWith('/apis') ? { status: 404 } : undefined);
      const unread = (await readOnce(client, CATALOG.kinds)).unread().map(({ kind }) => kind);
      expect(unread).toEqual(expect.arrayContaining(['VolumeAttachment', 'BareMetalHost']));
    });

    it('starting a list again when its continue token has expired', async () => {
      const { proxy, client } = await proxied();
      await addNode('a-leaver');
      proxy.intercept = async ({ query }) => {
        if (!query.has('continue')) return undefined;
        proxy.intercept = undefined;
        await plane.api.remove(pathOf('Node', { name: 'a-leaver' }));
        return status(410, 'The provided continue parameter is too old');
      };
      expect(
        known((await readOnce(client, CATALOG.kinds)).list(Node))
          .map(({ name }) => name)
          .sort(),
      ).toEqual(NODES);
    });

    it('and half a list is unread', async () => {
      const { proxy, client } = await proxied();
      proxy.intercept = ({ query }) => (query.has('continue') ? status(500, 'etcd is\nunwell') : undefined);
      const view = await readOnce(client, CATALOG.kinds);
      expect(view.unread()).toEqual([
        { kind: 'Node', reason: expect.stringContaining('answered 500: etcd is unwell') },
      ]);
      expect(view.get(Node, 'node-100')).toBe('unread');
    });

    it.each([
      ['a login page', '<html><style>p { margin: 0 }</style>Sign in'],
      ['nothing', undefined],
      ['an object', { kind: 'Node', metadata: { name: 'node-100' } }],
      ['a list with no metadata', { items: [] }],
    ])('and an answer of 200 with %s is no empty list', async (_, body) => {
      const { proxy, client } = await proxied();
      proxy.intercept = ({ path }) => (path === '/api/v1/nodes' ? { status: 200, body } : undefined);
      const view = await readOnce(client, [Node, Pod]);
      expect(view.unread()).toEqual([{ kind: 'Node', reason: expect.stringContaining('not as a Kubernetes API') }]);
    });

    it('in pages whose token follows the items, as for a custom resource, over kept connections', async () => {
      const { proxy, client } = await proxied();
      proxy.intercept = ({ path, query }) => {
        if (path !== '/api/v1/nodes') return undefined;
        const page = Number(query.get('continue'));
        const items = NODES.map((name) => ({ metadata: { name: `${name}-${page}`, labels: { a: 'x'.repeat(999) } } }));
        return { status: 200, body: { items, metadata: { continue: page < 5 ? String(page + 1) : '' } } };
      };
      expect(known((await readOnce(client, [Node])).list(Node))).toHaveLength(6 * NODES.length);
      expect(proxy.connections).toBeLessThanOrEqual(2);
    });

    it('with forbidden kinds unread, and a Failure when all are', async () => {
      const view = await readOnce(
        await testClient(await plane.limitedUser('narrow', readRules('pods'))),
        CATALOG.kinds,
      );
      expect(view.list(Pod)).toHaveLength(2);
      expect(view.unread()).toContainEqual({ kind: 'Node', reason: expect.stringMatching(/^forbidden: .*"nodes"/) });
      await expect(readOnce(await testClient(await plane.limitedUser('nobody', [])), CATALOG.kinds)).rejects.toThrow(
        /^Nothing may be read .* ClusterRole/,
      );
    });
  });

  describe('is read fresh', () => {
    it('following what the judge asks for, and fetching nothing else', async () => {
      const { proxy, client } = await proxied();
      const neighbours = await readFresh(client, CATALOG.kinds, (view) => {
        const node = ifFound(view.get(Node, ifFound(view.get(Pod, 'web', namespace))?.nodeName ?? ''));
        return node && known(view.find(podsOnNode, node.name)).map(({ name }) => name);
      });
      expect(neighbours).toEqual(['web']);
      expect(lines(proxy.requests)).toEqual([
        '/api/v1/namespaces/default/pods/web',
        '/api/v1/nodes/node-100',
        '/api/v1/pods spec.nodeName=node-100',
      ]);
    });

    it('keeping absent and unread apart', async () => {
      const client = await testClient(
        await plane.limitedUser('partial', readRules('nodes', 'machines', 'baremetalhosts')),
      );
      const answers = await readFresh(client, CATALOG.kinds, (view) => ({
        missing: view.get(Node, 'gone'),
        impossible: view.get(Node, 'node-100/status'),
        missingCustom: view.get(kindWithId('OpenShiftMachine'), 'gone', 'no-such-namespace'),
        odd: view.get(kindWithId('OpenShiftMachine'), 'odd', namespace),
        listWithOdd: view.list(kindWithId('OpenShiftMachine')),
        unserved: view.get(kindWithId('BareMetalHost'), 'gone', namespace),
        forbidden: view.get(Pod, 'gone', namespace),
        gaps: view
          .unread()
          .map(({ kind }) => kind)
          .sort(),
      }));
      expect(answers).toEqual({
        missing: 'absent',
        impossible: 'absent',
        missingCustom: 'absent',
        odd: 'unread',
        listWithOdd: 'unread',
        unserved: 'unread',
        forbidden: 'unread',
        gaps: ['Machine', 'Pod'],
      });
    });

    it('where a 404 from a proxy proves nothing gone', async () => {
      const { proxy, client } = await proxied();
      proxy.intercept = () => status(404, 'the server could not find the requested resource');
      expect(await readFresh(client, CATALOG.kinds, (view) => view.get(Node, 'node-100'))).toBe('unread');
    });

    it('listing a kind once many of its objects are wanted', async () => {
      const { proxy, client } = await proxied();
      expect(
        await readFresh(client, CATALOG.kinds, (view) => NODES.every((name) => ifFound(view.get(Node, name)))),
      ).toBe(true);
      expect(proxy.requests.length).toBeLessThan(110);
    });

    it('and a judge that throws is believed only when it has all that it asked for', async () => {
      const judge = (view: View) => {
        throw new Error(`saw ${JSON.stringify(view.get(Node, 'gone'))}`);
      };
      await expect(readFresh(plane.client, CATALOG.kinds, judge)).rejects.toThrow('saw "absent"');
    });
  });
});
