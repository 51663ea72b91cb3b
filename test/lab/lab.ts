import { join } from 'node:path';
import { managedFolder } from '../../sandbox/child-process.ts';
import { startControlPlane } from '../../sandbox/cluster/control-plane.ts';
import { until } from '../../sandbox/until.ts';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { MINUTE } from '../../src/lib/duration.ts';
import { createGuest, type Guest } from './guest.ts';
import { findImage } from './image.ts';
import { Ledger } from './ledger.ts';

const OUT_OF_SERVICE = { key: 'node.kubernetes.io/out-of-service', value: 'nodeshutdown', effect: 'NoExecute' };

export type Lab = Awaited<ReturnType<typeof startLab>>;

export function waitFor<T>(what: string, ask: () => T | Promise<T>) {
  console.log(`${new Date().toISOString().slice(11, 19)} waiting for ${what}`);
  return until(what, ask, 10 * MINUTE);
}

/** A control plane and two guests, one of which runs the ledger's writer. Nothing in it outlives this process. */
export async function startLab() {
  const image = await findImage();
  const folder = await managedFolder('stuckbot-lab-');
  // Kubernetes' own timings, in place of the sandbox's short ones.
  const plane = await startControlPlane({
    apiServerFlags: [
      '--allow-privileged',
      '--kubelet-preferred-address-types=ExternalIP',
      '--default-unreachable-toleration-seconds=300',
      '--default-not-ready-toleration-seconds=300',
    ],
    controllerManagerFlags: ['--node-monitor-grace-period=50s'],
  });
  const ledger = new Ledger(join(folder.path, 'shared.img'));
  await ledger.format();
  const names = ['metal-1', 'metal-2'];
  const guests = await Promise.all(
    names.map((name) => createGuest(name, { folder: folder.path, image, plane, ledger })),
  );
  await ledger.deploy(plane.api, names);

  const nodeOf = ({ name }: Guest) => plane.api.get<any>(pathOf('Node', { name }));
  const readiness = async (guest: Guest) =>
    (await nodeOf(guest))?.status.conditions?.find(({ type }) => type === 'Ready')?.status;
  const isFenced = async (guest: Guest) =>
    ((await nodeOf(guest))?.spec.taints ?? []).some(({ key }) => key === OUT_OF_SERVICE.key);

  async function setFenced(guest: Guest, fenced: boolean) {
    const others = ((await nodeOf(guest)).spec.taints ?? []).filter(({ key }) => key !== OUT_OF_SERVICE.key);
    const taints = fenced ? [...others, OUT_OF_SERVICE] : others;
    await plane.api.patch(pathOf('Node', guest), { spec: { taints } });
  }

  /** Brings a node back by hand, from whatever state an earlier situation left it in. */
  async function restore(guest: Guest) {
    guest.link.heal();
    await guest.setPower(true);
    await waitFor(`${guest.name} to be Ready`, async () => {
      if (!guest.isOn()) throw new Error(`${guest.name} stopped: ${await guest.lastWords()}`);
      return (await readiness(guest)) === 'True';
    });
    if (await isFenced(guest)) await setFenced(guest, false);
  }

  /** Waits for new records, from one guest or from any. */
  async function writes(records: number, guest?: Guest) {
    const start = ledger.acknowledged.length;
    const fresh = () => ledger.acknowledged.slice(start).filter(({ node }) => !guest || node === guest.name);
    await waitFor(`${records} records from ${guest?.name ?? 'any node'}`, () => fresh().length >= records);
  }

  return {
    folder: folder.path,
    plane,
    ledger,
    guests,
    nodeOf,
    readiness,
    isFenced,
    setFenced,
    writes,

    /** Both nodes are Ready, and one writes. With `keepCut`, a writer that is cut off already stays so. */
    async prepare({ keepCut = false } = {}) {
      const lastWriter = () => guests.find(({ name }) => name === ledger.acknowledged.at(-1)?.node);
      const kept = keepCut && lastWriter()?.isOn() && lastWriter()?.link.isCut() && lastWriter();
      await Promise.all(guests.filter((guest) => guest !== kept).map(restore));
      await writes(3);
      const writer = lastWriter()!;
      return { writer, spare: guests.find((guest) => guest !== writer)!, start: ledger.acknowledged.length - 1 };
    },

    /** The guests are frozen meanwhile, so that the disk is as a power cut would leave it. */
    async checkDisk() {
      await Promise.all(guests.map((guest) => guest.signal('SIGSTOP')));
      return ledger.check().finally(() => Promise.all(guests.map((guest) => guest.signal('SIGCONT'))));
    },

    async stop() {
      await Promise.all(guests.map((guest) => guest.stop()));
      await Promise.all([plane.stop(), folder.remove()]);
    },
  };
}
