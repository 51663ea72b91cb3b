import { argoCd } from '../integrations/argo-cd.ts';
import { aws } from '../integrations/aws.ts';
import { azure } from '../integrations/azure.ts';
import { cloudNativePg } from '../integrations/cloudnative-pg.ts';
import { clusterApi } from '../integrations/cluster-api.ts';
import { clusterAutoscaler } from '../integrations/cluster-autoscaler.ts';
import { crossplane } from '../integrations/crossplane.ts';
import { csiAttacher } from '../integrations/csi-attacher.ts';
import { csiProvisioner } from '../integrations/csi-provisioner.ts';
import { externalSecrets } from '../integrations/external-secrets.ts';
import { flux } from '../integrations/flux.ts';
import { gatewayApi } from '../integrations/gateway-api.ts';
import { helm } from '../integrations/helm.ts';
import type { Integration } from '../integrations/integration.ts';
import { karpenter } from '../integrations/karpenter.ts';
import { kubeVirt } from '../integrations/kubevirt.ts';
import { kured } from '../integrations/kured.ts';
import { longhorn } from '../integrations/longhorn.ts';
import { metal3 } from '../integrations/metal3.ts';
import { nvidia } from '../integrations/nvidia.ts';
import { openShift } from '../integrations/openshift.ts';
import { operators } from '../integrations/operators.ts';
import { rancher } from '../integrations/rancher.ts';
import { rook } from '../integrations/rook.ts';
import { table } from '../integrations/table.ts';
import { velero } from '../integrations/velero.ts';
import { volcano } from '../integrations/volcano.ts';

export const INTEGRATIONS: readonly Integration[] = [
  openShift,
  clusterApi,
  metal3,
  karpenter,
  clusterAutoscaler,
  kured,
  csiAttacher,
  csiProvisioner,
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
  volcano,
  cloudNativePg,
  externalSecrets,
  nvidia,
  ...operators,
  aws,
  azure,
  ...table,
];
