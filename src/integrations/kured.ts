import type { Integration } from './integration.ts';

const REBOOTING = 'weave.works/kured-reboot-in-progress';

export const kured: Integration = {
  name: 'kured',
  annotations: { Node: [REBOOTING] },
  updateOf({ annotations: { [REBOOTING]: began } }) {
    if (began === undefined) return undefined;
    return { text: 'being rebooted by kured', since: began.includes('T') ? Date.parse(began) || undefined : undefined };
  },
};
