import { aws } from '../integrations/aws.ts';
import { azure } from '../integrations/azure.ts';
import { clusterApi } from '../integrations/cluster-api.ts';
import { clusterAutoscaler } from '../integrations/cluster-autoscaler.ts';
import { flatcar } from '../integrations/flatcar.ts';
import { googleCloud } from '../integrations/google-cloud.ts';
import { hetzner } from '../integrations/hetzner.ts';
import type { Integration } from '../integrations/integration.ts';
import { karpenter } from '../integrations/karpenter.ts';
import { kured } from '../integrations/kured.ts';
import { longhorn } from '../integrations/longhorn.ts';
import { medik8s } from '../integrations/medik8s.ts';
import { metal3 } from '../integrations/metal3.ts';
import { openShift } from '../integrations/openshift.ts';
import { openStack } from '../integrations/openstack.ts';
import { rancher } from '../integrations/rancher.ts';
import { rook } from '../integrations/rook.ts';
import { vSphere } from '../integrations/vsphere.ts';

export const INTEGRATIONS: readonly Integration[] = [
  openShift,
  clusterApi,
  metal3,
  karpenter,
  clusterAutoscaler,
  kured,
  flatcar,
  medik8s,
  rancher,
  longhorn,
  rook,
  aws,
  azure,
  googleCloud,
  hetzner,
  openStack,
  vSphere,
];
