import { argoCd } from '../integrations/argo-cd.ts';
import { aws } from '../integrations/aws.ts';
import { azure } from '../integrations/azure.ts';
import { cilium } from '../integrations/cilium.ts';
import { cloudNativePg } from '../integrations/cloudnative-pg.ts';
import { clusterApi } from '../integrations/cluster-api.ts';
import { clusterAutoscaler } from '../integrations/cluster-autoscaler.ts';
import { crossplane } from '../integrations/crossplane.ts';
import { flatcar } from '../integrations/flatcar.ts';
import { flux } from '../integrations/flux.ts';
import { gatewayApi } from '../integrations/gateway-api.ts';
import { googleCloud } from '../integrations/google-cloud.ts';
import { helm } from '../integrations/helm.ts';
import { hetzner } from '../integrations/hetzner.ts';
import type { Integration } from '../integrations/integration.ts';
import { istio } from '../integrations/istio.ts';
import { karpenter } from '../integrations/karpenter.ts';
import { kubeVirt } from '../integrations/kubevirt.ts';
import { kueue } from '../integrations/kueue.ts';
import { kured } from '../integrations/kured.ts';
import { longhorn } from '../integrations/longhorn.ts';
import { medik8s } from '../integrations/medik8s.ts';
import { metal3 } from '../integrations/metal3.ts';
import { networkPlugins } from '../integrations/network-plugins.ts';
import { nodeProblemDetector } from '../integrations/node-problem-detector.ts';
import { openShift } from '../integrations/openshift.ts';
import { openStack } from '../integrations/openstack.ts';
import { operators } from '../integrations/operators.ts';
import { rancher } from '../integrations/rancher.ts';
import { rook } from '../integrations/rook.ts';
import { velero } from '../integrations/velero.ts';
import { volcano } from '../integrations/volcano.ts';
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
  velero,
  kubeVirt,
  argoCd,
  flux,
  gatewayApi,
  helm,
  crossplane,
  kueue,
  volcano,
  cloudNativePg,
  ...operators,
  cilium,
  istio,
  networkPlugins,
  nodeProblemDetector,
  aws,
  azure,
  googleCloud,
  hetzner,
  openStack,
  vSphere,
];
