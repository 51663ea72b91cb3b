import type { MachineRecord } from '../../cluster/records/machines.ts';
import { HOUR, MINUTE } from '../../lib/duration.ts';
import { earliest } from '../../lib/order.ts';
import { count } from '../../lib/words.ts';
import { plainRef, type Ref, shortName } from '../../model/ref.ts';
import { machinesBeingInstalled } from '../../scheduling/arrivals.ts';
import { waitersOn } from '../engine/graph.ts';
import { scanner } from '../engine/scanner.ts';
import { nameOf } from '../engine/vertex.ts';
import { describeCommand, evidence, ROLLBACK_HARM, says } from '../engine/wording.ts';
import { aboutCertificates, APPROVE_CERTIFICATES } from './down-nodes.ts';
import { machineKinds } from './node-activity.ts';
import { arrivalOf } from './states.ts';

export const nodeNotArriving = scanner({
  type: 'node-not-arriving',
  topic: 'nodes',
  severity: 'warning',
  after: 15 * MINUTE,
  reference: {
    when: 'A NodeClaim or Machine does not launch or register, or pods wait for a pool that is not Ready.',
    after: "15m, by its own age or the pod's wait; 1h while a physical host is being installed",
    cause: 'That object; its pool, for several or where they keep being replaced',
  },
  wants: (scan) => machineKinds(scan).map(({ kind }) => kind),

  classify(scan, ref) {
    const { machine, error, isPool } = arrivalOf(scan).get(ref) ?? {};
    if (!machine) return undefined;
    const podsSince = waitersOn(scan, machine)[0]?.state?.since;
    if (isPool && podsSince === undefined) return undefined;
    // Karpenter deletes a claim that fails and makes another, so no claim ever gets old.
    const isRetry = podsSince !== undefined && podsSince < (machine.createdAt ?? 0) - 5 * MINUTE;
    return {
      machine,
      error,
      isPool,
      cause: (isRetry && poolOf(machine)) || machine,
      usualTime: machinesBeingInstalled(scan).has(shortName(machine)) ? HOUR : undefined,
      since: isPool ? podsSince : earliest([machine.createdAt, podsSince]),
      borrowedClock: isRetry,
    };
  },

  shares: [{ key: ({ machine }) => machine.owner?.name, cause: ([{ machine }]) => poolOf(machine), fewest: 2 }],

  explain(scan, roots) {
    const { machine, cause, error, isPool, since } = roots.find((each) => each.error) ?? roots[0];
    const launched = machine.providerId !== undefined;
    const state = launched ? 'its machine was launched, but has not joined the cluster' : 'no machine is launched';
    return {
      title: `${nameOf(cause)} does not bring a new node`,
      chain: [{ text: `${nameOf(machine)} has no node`, since }, { text: state }],
      explanation: [
        `${nameOf(machine)}${roots.length > 1 ? `, like ${count(roots.length - 1, 'other')},` : ''} has no node: ${state}.`,
        machine.phase && `Its phase is ${machine.phase}.`,
        says('It', error, 'Launch error'),
        launched && aboutCertificates(scan),
      ],
      advice: [
        launched && aboutCertificates(scan) && APPROVE_CERTIFICATES,
        launched
          ? "Read the machine's console and kubelet logs. Check that it can reach the API server, and that its identity is allowed to join."
          : 'Fix what the error names in the cloud or in the pool, such as a permission, a quota or an instance type.',
        !launched &&
          !isPool &&
          machine.owner &&
          `If no new one is made, delete ${nameOf(machine)}, which has no machine yet. Leave its ${machine.owner.kind}: deleting that removes every node in it.`,
      ],
      harm: ROLLBACK_HARM,
      evidence: [evidence('Provider ID', machine.providerId)],
      commands: [describeCommand(machine)],
    };
  },
});

function poolOf({ owner }: MachineRecord): Ref | undefined {
  return owner && plainRef(owner);
}
