import type { Integration } from './integration.ts';

export const kueue: Integration = {
  name: 'Kueue',
  expectsPod: (_, { gates }) =>
    gates.some((gate) => gate.startsWith('kueue.x-k8s.io/')) && {
      rule: 'queued',
      text: "waits for its turn in Kueue's queue",
    },
  finalizers: [{ name: 'kueue.x-k8s.io/*', controller: /kueue-controller/, does: () => 'gives back its quota' }],
};
