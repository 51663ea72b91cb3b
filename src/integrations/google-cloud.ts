import type { Integration } from './integration.ts';

export const googleCloud: Integration = {
  name: 'Google Cloud',
  drainTaints: /^cloud\.google\.com\/impending-node-termination$/,
  powerChecks: [
    {
      providerId: /^gce:\/\/([^/]+)\/([^/]+)\/([^/]+)$/,
      howTo: (project, zone, instance) =>
        `The instance must be TERMINATED or not found:\ngcloud compute instances describe ${instance} --project ${project} --zone ${zone} --format 'value(status)'`,
    },
  ],
};
