import type { Integration } from './integration.ts';

export const flux: Integration = {
  name: 'Flux',
  reverts(_, { labels }) {
    const kustomization = labels['kustomize.toolkit.fluxcd.io/name'];
    const release = labels['helm.toolkit.fluxcd.io/name'];
    const when = kustomization
      ? `(Kustomization ${kustomization}) will apply the version in Git again when it next reconciles`
      : release &&
        `(HelmRelease ${release}) will apply the chart again at its next upgrade, or sooner with drift detection`;
    return when && `Flux ${when}. Make the same change in Git.`;
  },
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
