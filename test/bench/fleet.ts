import assert from 'node:assert/strict';
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { MINUTE } from '../../src/lib/duration.ts';
import * as make from './objects.ts';
import { workloadOf } from './workloads.ts';

const TEAMS = 40;
const DATABASES_PER_NODE = 6;
export const SERVICES_PER_NODE = 24;

export const range = (length: number) => Array.from({ length }, (_, index) => index);
export const hostName = (host: number) => `host-${host}`;
export const isDead = (host: number) => host % 100 === 42;
const teamOf = (host: number, slot: number) => `squad-${(host * 7 + slot) % TEAMS}`;

export function databasesOn(host: number) {
  return range(DATABASES_PER_NODE).map((slot) => {
    const owner = `ledger-${host}-${slot}`;
    const nodeName = hostName(host);
    return { name: `${owner}-0`, namespace: teamOf(host, slot), nodeName, owner, claim: `state-${owner}-0` };
  });
}

export function serviceOn(host: number, slot: number, release = 0): make.PodPlan {
  const namespace = teamOf(host, slot);
  const owner = `service-${slot}-${make.digits(`${namespace} ${slot} ${release}`, 10)}`;
  return { name: `${owner}-${host.toString(36).padStart(5, 'x')}`, namespace, nodeName: hostName(host), owner };
}

export function nodeAt(host: number, state: make.NodeState) {
  return make.node(hostName(host), `europe-north1-${'abc'[host % 3]}`, databasesOn(host), state);
}

/** On a dead node no pod is ready, and those with a disk are stuck terminating. */
export function podsOn(host: number, dead: boolean) {
  const unreadySince = dead ? make.DIED : undefined;
  const deletedAt = dead ? make.DIED + 5 * MINUTE : undefined;
  return [
    ...databasesOn(host).map((plan) => make.pod({ ...plan, unreadySince, deletedAt })),
    ...range(SERVICES_PER_NODE).map((slot) => make.pod({ ...serviceOn(host, slot), unreadySince })),
  ];
}

/** What ails a cluster, beyond its few dead nodes. */
export interface Sickness {
  /** An incident type that a scan must report. */
  finds: string;
  isDead?: (host: number) => boolean;
  isDraining?: (host: number) => boolean;
  objects?: (host: number) => any[];
}

/** A Deployment has a pod on every 40th node, so the first 40 nodes bring them all. */
function workloadsFrom(host: number, nodes: number) {
  const services = host < TEAMS ? range(SERVICES_PER_NODE).map((slot) => serviceOn(host, slot)) : [];
  return [
    ...databasesOn(host).flatMap((plan) => workloadOf(plan, 1)),
    ...services.flatMap((plan) => workloadOf(plan, Math.ceil((nodes - host) / TEAMS))),
  ];
}

/** A cluster with 30 pods and 6 volumes on each node, and one node in 100 dead. A sick one has workloads and Services too. */
export function* fleet(nodes: number, sickness?: Sickness) {
  const active = { status: { phase: 'Active' } };
  yield [
    // The bot knows a cluster by this one.
    ...(sickness ? [make.object('v1', 'Namespace', { name: 'kube-system' }, active)] : []),
    ...range(TEAMS).map((team) => make.object('v1', 'Namespace', { name: `squad-${team}` }, active)),
    make.object('storage.k8s.io/v1', 'StorageClass', { name: make.STORAGE_CLASS }, { provisioner: make.DRIVER }),
  ];
  for (const host of range(nodes)) {
    const dead = (sickness?.isDead ?? isDead)(host);
    yield [
      nodeAt(host, { dead, draining: sickness?.isDraining?.(host) }),
      make.lease(hostName(host), { dead }),
      ...databasesOn(host).flatMap((disk) => [...make.claimAndVolume(disk), make.attachment(disk, hostName(host))]),
      ...podsOn(host, dead),
      ...(sickness ? [...workloadsFrom(host, nodes), ...(sickness.objects?.(host) ?? [])] : []),
    ];
  }
}

export function writeDump(nodes: number, path: string, sickness?: Sickness) {
  return pipeline(function* () {
    let before = '{"apiVersion":"v1","items":[';
    for (const objects of fleet(nodes, sickness)) {
      yield before + JSON.stringify(objects).slice(1, -1);
      before = ',';
    }
    yield '],"kind":"List","metadata":{}}\n';
  }, createWriteStream(path));
}

/** As `namespace/name`. */
export function stuckPods(nodes: number) {
  const plans = range(nodes).filter(isDead).flatMap(databasesOn);
  return plans.map(({ namespace, name }) => `${namespace}/${name}`).sort();
}

/** Throws unless `scan --json` gave one incident for each dead node, with its stuck pods and a fence, and no other. */
export function checkReport(json: string, nodes: number) {
  const { incidents } = JSON.parse(json);
  const dead = range(nodes).filter(isDead);
  assert.deepEqual(
    incidents.map(({ type, cause, fixes }) => `${type} ${cause} ${fixes.map(({ id }) => id)}`).sort(),
    dead.map((host) => `node-down Node/${hostName(host)} fence-node`).sort(),
  );
  const affected = new Set(incidents.flatMap((incident) => incident.affected));
  const overlooked = stuckPods(nodes).filter((pod) => !affected.has(`Pod/${pod}`));
  assert.deepEqual(overlooked, []);
}
