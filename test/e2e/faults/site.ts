import { randomBytes } from 'node:crypto';
import { pathOf } from '../../../src/cluster/live/paths.ts';
import type { ControlPlane } from '../../../sandbox/cluster/control-plane.ts';
import type { ApiProxy, ProxiedRequest } from '../../support/api-proxy.ts';

const ATTACHMENTS = pathOf('VolumeAttachment', {});
const OWN_KINDS = /\/(volumeattachments|nodes|machines)$/;

/**
 * What one bot takes for a cluster. Many share an API server: each has a proxy of its own, which misbehaves for it
 * alone, and which shows it only its own attachments, nodes and machines.
 */
export class Site {
  readonly name: string;
  readonly proxy: ApiProxy;
  readonly labels = { site: randomBytes(4).toString('hex') };
  /** Asked about each request, as `ApiProxy.intercept` is. */
  fault: ApiProxy['intercept'];
  readonly #plane: ControlPlane;
  readonly #attachments = new Map<string, string[]>();

  constructor(name: string, plane: ControlPlane, proxy: ApiProxy, onRequest: (request: ProxiedRequest) => unknown) {
    this.name = name;
    this.proxy = proxy;
    this.#plane = plane;
    proxy.intercept = async (request) => {
      if (OWN_KINDS.test(request.path)) request.query.set('labelSelector', `site=${this.labels.site}`);
      await onRequest(request);
      return this.fault?.(request);
    };
  }

  /** Leaves volumes attached to a node that is gone, and gives its name. The fix takes two people, and a step each. */
  async strand(volumes = 1) {
    const node = `gone-${randomBytes(4).toString('hex')}`;
    const names = Array.from({ length: volumes }, (_, at) => `${node}-${at + 1}`);
    this.#attachments.set(node, names);
    const add = (name: string) =>
      this.#plane.api.create({
        apiVersion: 'storage.k8s.io/v1',
        kind: 'VolumeAttachment',
        metadata: { name, labels: this.labels },
        spec: { attacher: 'disk.csi.example', nodeName: node, source: { persistentVolumeName: name } },
      });
    await Promise.all(names.map(add));
    return node;
  }

  /** Adds a node that is Ready, or has been silent for a time, and gives its name. */
  async addNode(silentFor?: number) {
    const name = `node-${randomBytes(4).toString('hex')}`;
    const lastTransitionTime = new Date(Date.now() - (silentFor ?? 0)).toISOString();
    const conditions = [{ type: 'Ready', status: silentFor ? 'Unknown' : 'True', lastTransitionTime }];
    const metadata = { name, labels: this.labels };
    await this.#plane.api.create({ apiVersion: 'v1', kind: 'Node', metadata, status: { conditions } });
    return name;
  }

  /** Ends the incident from outside. */
  async mend(node: string) {
    for (const name of this.#attachments.get(node)!) await this.#plane.api.remove(`${ATTACHMENTS}/${name}`);
  }

  /** From the API server's own log: all that it was asked to change for this node, dry runs included. */
  async writes(node: string) {
    return (await this.#plane.writes()).filter(({ name }) => name?.startsWith(node));
  }

  /** The numbers of the steps that reached the API server for real, whatever it answered. */
  async steps(node: string) {
    return (await this.writes(node)).filter(({ dryRun }) => !dryRun).map(({ name }) => Number(name!.split('-').at(-1)));
  }
}

export type TimelineEntry = (request: ProxiedRequest) => boolean;

function nth(wanted: number, matches: TimelineEntry): TimelineEntry {
  let seen = 0;
  return (request) => matches(request) && ++seen === wanted;
}

const about = (method: string, node: string, step: number): TimelineEntry => {
  return (request) => request.method === method && request.path === `${ATTACHMENTS}/${node}-${step}`;
};

/** Points in a run, as the API server meets them. Each is true once. */
export const AT = {
  checks: (node: string) => nth(1, ({ path }) => path === pathOf('Node', { name: node })),
  intent: (node: string) => nth(1, about('GET', node, 1)),
  dryRun: (node: string, step: number) => nth(1, about('DELETE', node, step)),
  step: (node: string, step: number) => nth(2, about('DELETE', node, step)),
  /** The first read that follows a step. */
  lookAfter(node: string, step: number) {
    const isStep = AT.step(node, step);
    let sent = false;
    return nth(
      1,
      (request) => (sent ||= isStep(request)) && request.path === ATTACHMENTS && !request.query.has('watch'),
    );
  },
};
