import type { Integration } from './integration.ts';

/** Rancher 2, k3s and RKE2. Rancher 1.x is not Kubernetes, and has src/rancher. */
export const rancher: Integration = {
  name: 'Rancher',
  finalizers: [
    { name: 'wrangler.cattle.io/node', owner: 'k3s or RKE2, which removes it after its own clean-up' },
    {
      name: 'wrangler.cattle.io/managed-etcd-controller',
      owner: 'k3s or RKE2, which removes it once the node has left etcd',
    },
    { name: 'controller.cattle.io/node-controller', owner: 'Rancher, which removes it after its own clean-up' },
  ],
};
