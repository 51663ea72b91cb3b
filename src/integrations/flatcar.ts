import type { Integration } from './integration.ts';

const REBOOTING = 'flatcar-linux-update.v1.flatcar-linux.net/reboot-in-progress';

export const flatcar: Integration = {
  name: 'Flatcar',
  annotations: { Node: [REBOOTING] },
  updateOf: ({ annotations }) =>
    annotations[REBOOTING] === 'true' ? { text: 'being rebooted for a Flatcar update' } : undefined,
};
