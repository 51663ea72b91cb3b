import type { Integration } from './integration.ts';

export const hetzner: Integration = {
  name: 'Hetzner',
  powerChecks: [
    {
      providerId: /^hcloud:\/\/(\d+)$/,
      howTo: (server) => `The server must be off or not found:\nhcloud server describe ${server}`,
    },
    {
      providerId: /^(?:hrobot:\/\/|hcloud:\/\/bm-)(\d+)$/,
      howTo: (server) => `Look up the power state of dedicated server ${server} in Hetzner Robot.`,
    },
  ],
};
