import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { connect } from '../../src/cluster/live/connect.ts';
import { type ControlPlane, startControlPlane } from '../../sandbox/cluster/control-plane.ts';
import { ApiProxy } from './api-proxy.ts';

/** An API server with no controllers, for the tests of one `describe`. */
export function apiServerForSuite(receive: (plane: ControlPlane) => void, flags: () => string[] = () => []) {
  let plane: ControlPlane | undefined;
  beforeAll(async () => {
    plane = await startControlPlane({ controllers: false, apiServerFlags: flags() });
    receive(plane);
  });
  afterAll(() => plane?.stop());
}

/** A client that is closed when the test ends. It sees nothing of this machine's own environment. */
export async function testClient(kubeconfig: string, context?: string, env: Record<string, string> = {}) {
  const client = await connect({ kubeconfig, context }, env);
  onTestFinished(() => client.close());
  return client;
}

/** A proxy that is stopped when the test ends. */
export async function testProxy(...args: Parameters<typeof ApiProxy.start>) {
  const proxy = await ApiProxy.start(...args);
  onTestFinished(() => proxy.stop());
  return proxy;
}

/** A folder that goes when the test ends, and a way to put files in it. */
export function testFolder() {
  const path = mkdtempSync(join(tmpdir(), 'stuckbot-test-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  const write = (name: string, content: string | Buffer, mode?: number) => {
    writeFileSync(join(path, name), content, { mode });
    return join(path, name);
  };
  return { path, write };
}

export function tokenIn(kubeconfig: string): string {
  return JSON.parse(readFileSync(kubeconfig, 'utf8')).users[0].user.token;
}

/** The text of a kubeconfig with one context, `test`. By default it is the administrator's. */
export function kubeconfigText(plane: ControlPlane, { cluster = {}, user }: { cluster?: object; user?: object }) {
  return JSON.stringify({
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [
      { name: 'test', cluster: { server: plane.server, 'certificate-authority': plane.certificate, ...cluster } },
    ],
    users: [{ name: 'test', user: user ?? { token: tokenIn(plane.kubeconfig) } }],
  });
}

export const readRules = (...resources: string[]) => [{ apiGroups: ['*'], resources, verbs: ['get', 'list', 'watch'] }];
