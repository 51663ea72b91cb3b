import type { Integration } from './integration.ts';

/** Network plugins of which stuckbot needs to know only the name. */
export const networkPlugins: Integration = {
  name: 'the network plugin',
  networkPlugin:
    /^(calico-node|(rke2-)?canal|(kube-)?flannel(-ds.*)?|weave-net|antrea-agent|kube-router|kindnet|(kube-)?multus(-ds)?|ovnkube-node|sdn)$/,
};
