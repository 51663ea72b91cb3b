import type { Integration } from './integration.ts';

export const flux: Integration = {
  name: 'Flux',
  finalizers: [
    {
      name: 'finalizers.fluxcd.io',
      controller: /^(kustomize|helm)-controller$/,
      does: ({ kind }) =>
        kind.endsWith('Repository')
          ? 'deletes its cached artifact'
          : "deletes what a Kustomization has applied, if it prunes, and uninstalls a HelmRelease's release",
      destroys: ({ kind }) => !kind.endsWith('Repository'),
    },
  ],
};
