import type { Integration } from './integration.ts';

export const longhorn: Integration = {
  name: 'Longhorn',
  budgetAdvice: ({ name }) =>
    name.startsWith('instance-manager') &&
    "Longhorn sets this budget on purpose while the node has a volume's engine or its last healthy replica. Move or rebuild those in Longhorn, or review its node drain policy, and it lifts the budget itself.",
};
