import { startupTaint } from '../facts/temporary-taints.ts';
import type { Integration } from './integration.ts';

export const istio: Integration = {
  name: 'Istio',
  temporaryTaints: [startupTaint('cni.istio.io/not-ready', 'istio-cni', /istio-cni/)],
};
