import assert from 'node:assert/strict';
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { MINUTE } from '../../src/model/duration.ts';
import * as make from './objects.ts';

const TEAMS = 40;
const DATABASES_PER_NODE = 6;
const SERVICES_PER_NODE = 24;

export const range = (length: number) => Array.from({ length }, (_, index) => index);
export const hostName = (host: number) => `host-${host}`;
export const isDead = (host: number) => host % 100 === 42;
const teamOf = (host: number, slot: number) => `squad-${(host * 7 + slot) % TEAMS}`;

function databasesOn(host: number) {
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

/** A cluster with 30 pods and 6 volumes on each node, and one node in 100 dead. What pods depend on comes first. */
export function* fleet(nodes: number) {
  const active = { status: { phase: 'Active' } };
  yield [
    ...range(TEAMS).map((team) => make.object('v1', 'Namespace', { name: `squad-${team}` }, active)),
    make.object('storage.k8s.io/v1', 'StorageClass', { name: make.STORAGE_CLASS }, { provisioner: make.DRIVER }),
  ];
  for (const host of range(nodes)) {
    const dead = isDead(host);
    yield [
      nodeAt(host, { dead }),
      make.lease(hostName(host), { dead }),
      ...databasesOn(host).flatMap((disk) => [...make.claimAndVolume(disk), make.attachment(disk, hostName(host))]),
      ...podsOn(host, dead),
    ];
  }
}

export function writeDump(nodes: number, path: string) {
  return pipeline(function* () {
    let before = '{"apiVersion":"v1","items":[';
    for (const objects of fleet(nodes)) {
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
