import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from './control-plane.ts';
import { Kubelets } from './kubelets.ts';
import { Storage } from './storage.ts';
import { World } from './world.ts';

/** A real control plane, with stand-ins for what would run on its nodes. */
export type Cluster = ControlPlane & { readonly kubelets: Kubelets; readonly storage: Storage };

/** It starts with no nodes: add them with `kubelets.addNode`. */
export async function startCluster(options: Omit<ControlPlaneOptions, 'controllers'> = {}): Promise<Cluster> {
  const plane = await startControlPlane(options);
  const world = new World(plane.api);
  const stopPlane = plane.stop.bind(plane);
  return Object.assign(plane, {
    kubelets: new Kubelets(world),
    storage: new Storage(world),
    stop() {
      world.end();
      return stopPlane();
    },
  });
}
