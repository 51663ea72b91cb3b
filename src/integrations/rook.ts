import type { Integration } from './integration.ts';

/** Rook, and Ceph's CSI drivers. */
export const rook: Integration = {
  name: 'Rook',
  budgetAdvice: ({ name }) =>
    name.startsWith('rook-ceph') &&
    'Rook sets this budget on purpose until Ceph can spare the daemon. Check `ceph status`, and wait for or mend the placement groups that are not clean; Rook then lifts it.',
  driverErrors: [
    [
      /is still being used|has watchers|rbd.*watcher/i,
      'Ceph still sees a watcher on the image: another client has it mapped. Find it with `rbd status`, and blocklist it only once that machine is known to be off.',
    ],
  ],
};
