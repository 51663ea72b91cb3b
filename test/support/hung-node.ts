import { expect } from 'vitest';
import type { Cluster } from '../../sandbox/cluster/cluster.ts';
import { CLEAN } from '../../sandbox/cluster/csi/books.ts';
import { addNamespace, controller, untilRunning } from '../../sandbox/cluster/workloads.ts';
import { addPool, inPool } from '../../sandbox/scenarios/scenario.ts';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { startBmc } from './bmc.ts';

/** A node with a BMC, on which a database's pod does not stop until a reboot. */
export async function nodeThatHangs(cluster: Cluster, name: string) {
  const { api, kubelets, storage } = cluster;
  const podSpec = { ...inPool(name), terminationGracePeriodSeconds: 1 };
  const workload = { namespace: name, name: 'db', claim: 'data', podSpec };
  await Promise.all([addNamespace(api, name), addPool(cluster, name, 1)]);
  const node = { kind: 'Node', name: `${name}-1` };
  await storage.addVolume(workload);
  await api.create(controller('StatefulSet', workload));
  const [old] = await untilRunning(api, workload);
  kubelets.setPodFault(`${name}/db-0`, 'will-not-stop');
  await api.remove(pathOf('Pod', old!.metadata));
  const switches: boolean[] = [];
  const bmc = await startBmc({
    isOn: () => switches.at(-1) ?? true,
    async setPower(on) {
      if (on) {
        kubelets.setPodFault(`${name}/db-0`);
        await kubelets.reboot(node.name, 'v1.33.6');
        await kubelets.powerOn(node.name);
      } else await kubelets.powerOff(node.name);
      switches.push(on);
    },
  });
  async function expectRecovery() {
    expect((await untilRunning(api, workload))[0]!.metadata.uid).not.toBe(old!.metadata.uid);
    expect(switches).toEqual([false, true]);
    expect(await storage.audit()).toEqual(CLEAN);
  }
  return { node, bmc, switches, expectRecovery };
}
