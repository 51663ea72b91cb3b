import type { Integration } from './integration.ts';

const RELEASE = 'meta.helm.sh/release-name';

export const helm: Integration = {
  name: 'Helm',
  annotations: { Deployment: [RELEASE], PersistentVolumeClaim: [RELEASE] },
  reverts(_, { annotations, labels }) {
    const release = annotations[RELEASE];
    return (
      (release !== undefined || labels['app.kubernetes.io/managed-by'] === 'Helm') &&
      `Helm${release ? ` (release ${release})` : ''} will apply the chart again at its next upgrade. Make the same change in the chart or its values.`
    );
  },
};
