import { Failure, messageOf } from '../model/failure.ts';
import type { PowerStep } from '../model/plan.ts';
import { switchAddress, switchOf } from '../model/power.ts';
import { FenceAgent } from './fence-agent.ts';
import type { Runner } from './runner.ts';
import type { Setup } from './setup.ts';

export const powerRunner: Runner<PowerStep> = {
  // Kubernetes has no permission for a power switch. Whoever may taint a node may take it out of service.
  permission: () => ({ verb: 'patch', group: '', resource: 'nodes' }),

  async send(setup, step, { dryRun }) {
    try {
      const agent = agentFor(setup, step);
      if (!dryRun) return { type: 'accepted', switched: await agent.set(step.state) };
      await agent.status();
      return { type: 'accepted' };
    } catch (error) {
      return { type: dryRun ? 'denied' : 'unknown', message: messageOf(error) };
    }
  },

  async hasLanded(setup, step) {
    try {
      return (await agentFor(setup, step).status()) === step.state ? 'yes' : 'no';
    } catch {
      return 'unread';
    }
  },
};

/** The program and its options come from the config, never from a stored plan. */
export function agentFor({ power, stopping }: Setup, { target, providerId, address }: PowerStep): FenceAgent {
  const found = power && switchOf(power.rules, { name: target.name, providerId });
  if (!power || typeof found !== 'object' || switchAddress(found) !== address) {
    throw new Failure(`the fence agent of ${target.name} has changed in the config`);
  }
  return new FenceAgent(found, power, stopping);
}
