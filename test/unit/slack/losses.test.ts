import { expect, test } from 'vitest';
import { planModal } from '../../../src/slack/messages/plan.ts';
import { requestCard } from '../../../src/slack/messages/request.ts';
import { FIRST, planFor } from '../../support/people.ts';

const disks = (amount: number) =>
  Array.from({ length: amount }, (_, at) => ({
    claim: { kind: 'PersistentVolumeClaim', namespace: 'shop', name: `data-${at}-of-the-database` },
    volume: `pv-${at}`,
  }));
const warnings = [
  ...Array.from({ length: 12 }, (_, at) => `PVC shop/old-${at} is deleted. After this, only shop/job keeps its disk.`),
  `The emptyDir data of shop/${'long-name-'.repeat(40)} will be lost.`,
];

const waiting = (plan) => ({
  id: 'r',
  cluster: 'prod',
  state: 'requested',
  plan,
  requester: { id: FIRST, name: 'First on-call' },
  approvers: [],
  needed: 2,
  createdAt: 0,
  expiresAt: 0,
});

test.each([
  ['the requester', (plan) => planModal({ incidentId: 'i', cluster: 'prod', plan, needed: 2, fromAlert: true })],
  ['the approver', (plan) => requestCard(waiting(plan))],
])('%s sees every warning whole, and every disk that fits', (_, draw) => {
  const shown = (amount: number) => JSON.stringify(draw(planFor('w1', { warnings, endangered: disks(amount) })));
  for (const text of [...warnings, ...disks(40).map(({ claim }) => claim.name)]) expect(shown(40)).toContain(text);
  for (const text of [...warnings, 'erases 500 disks', ' more']) expect(shown(500)).toContain(text);
});
