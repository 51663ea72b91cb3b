import { machinesOf } from '../../facts/machines.ts';
import type { MachineRecord, NodeRecord } from '../../cluster/records/index.ts';
import { ifFound, isFound, known, type View } from '../../cluster/view.ts';
import { MINUTE } from '../../model/duration.ts';
import { formatRef, type Ref, shortName } from '../../model/ref.ts';
import { listed } from '../../model/words.ts';
import { lastWarning } from '../../facts/events.ts';
import { byName, distinct, earliest, groupBy } from '../../model/order.ts';
import { oncePerScan, type Scan } from '../../facts/context.ts';
import type { Optional, Scanner, Symptom } from '../scanner.ts';
import { conditionText, describeCommand, evidence, finalizersOf, names, says, webhookAdvice } from '../wording.ts';
import { holdingsOf } from '../../facts/holdings.ts';
import { isHeld, undisruptable } from './node-deleting.ts';

const KINDS = ['OpenShiftMachine', 'ClusterApiMachine', 'BareMetalHost', 'NodeClaim'] as const;

interface MachineSymptom extends Symptom {
  readonly cause: MachineRecord;
  /** Its Node, and the other deleted objects that stand behind the same machine. */
  readonly others: readonly Ref[];
}

function nodesByMachine(view: View): Map<MachineRecord, NodeRecord> {
  const nodes = byName(known(view.list('Node')));
  return new Map(nodes.flatMap((node) => machinesOf(view, node).map((machine) => [machine, node] as const)));
}

/** Conditions that say what is wrong. Most are good when True; `Deleting` and `Paused` explain themselves when True. */
function complaints({ conditions }: MachineRecord): string[] {
  const aboutDeletion = ({ type }: { type: string }): number => Number(/Drain|Delet|Terminat|Detach|Hook/.test(type));
  const telling = conditions
    .filter(({ type, status }) => (status === 'True') === ['Deleting', 'Paused'].includes(type))
    .filter((each) => each.message || (each.reason && aboutDeletion(each)));
  return distinct(telling.sort((a, b) => aboutDeletion(b) - aboutDeletion(a)).map(conditionText)).slice(0, 2);
}

/** What on its node may be keeping it. */
function aboutNode(scan: Scan, name: string): Optional<string>[] {
  const node = ifFound(scan.view.get('Node', name));
  if (!node) return [];
  const { pods, volumes } = holdingsOf(scan, node);
  const users = pods.filter(({ claims }) => claims.length > 0);
  return [
    `Its node ${name} stays with it.`,
    volumes.length > 0 && `That still holds ${names(volumes)}${users.length > 0 ? `, for ${names(users)}` : ''}.`,
    undisruptable(scan.view, name),
    says('The node', lastWarning(scan.view, node, /Drain|Evict|Terminat|Delet/)),
  ];
}

function adviceFor({ kind, hooks }: MachineRecord): string {
  if (hooks.length > 0) return 'Find the controller that owns the hook: it must finish its work and take the hook off.';
  if (kind === 'BareMetalHost') {
    return "Check that the host's BMC answers and that its credentials are right, and read the bare-metal operator's log.";
  }
  const controller = kind === 'NodeClaim' ? "Karpenter's log" : "the machine controller's log";
  return `Read ${controller} for it, and check in the provider's console whether the instance still exists.`;
}

export const heldMachines = oncePerScan(({ view }): MachineSymptom[] => {
  const kindOf = new Map(
    KINDS.flatMap((kind) =>
      known(view.list(kind))
        .filter(isHeld)
        .map((each) => [each, kind] as const),
    ),
  );
  if (kindOf.size === 0) return [];
  const held = byName([...kindOf.keys()]);
  const nodes = nodesByMachine(view);
  const machines = new Map(held.filter(({ kind }) => kind === 'Machine').map((each) => [shortName(each), each]));
  const subjectOf = (each: MachineRecord): Ref => {
    const machine = (each.consumer && machines.get(shortName(each.consumer))) ?? each;
    const node = nodes.get(machine) ?? nodes.get(each);
    // A node that is gone can still be the cause of an incident, through the attachments that name it.
    const gone = machine.nodeName && !isFound(view.get('Node', machine.nodeName)) ? machine.nodeName : undefined;
    return node ?? (gone ? { kind: 'Node', name: gone } : machine);
  };
  return [...groupBy(held, (each) => formatRef(subjectOf(each))).values()].map((group) => {
    // A Machine waits for its host, so a host that reports an error is the deeper cause.
    const failingHost = group.find(({ kind, error }) => kind === 'BareMetalHost' && error);
    const cause = failingHost ?? group.find(({ kind }) => kind !== 'BareMetalHost') ?? group[0];
    return {
      subject: subjectOf(cause),
      cause,
      others: [...distinct(group.map((each) => nodes.get(each))), ...group.filter((each) => each !== cause)],
      severity: 'warning',
      after: 30 * MINUTE,
      since: earliest(group.map(({ deletedAt }) => deletedAt)),
      basis: distinct(group.map((each) => kindOf.get(each))),
    };
  });
});

export const machineDeleting: Scanner<MachineSymptom> = {
  type: 'machine-deleting',
  topic: 'nodes',
  reference: {
    when: 'A Machine (OpenShift or Cluster API), BareMetalHost or NodeClaim is deleted and held. It takes in its Node.',
    after: '30m',
    cause: 'That object',
    severity: 'Warning',
    fixes: [],
  },
  needs: [],
  wants: KINDS,

  find: heldMachines,

  explain(scan, [{ cause: machine, others, since }]) {
    const label = `${machine.kind} ${shortName(machine)}`;
    const node = others.find(({ kind }) => kind === 'Node');
    const errors = distinct([machine.error, ...complaints(machine), lastWarning(scan.view, machine)]);
    const paused = Object.keys(machine.annotations).find((name) => name.endsWith('/paused'));
    return {
      title: `${label} cannot finish deleting`,
      chain: [{ text: `${label} cannot finish deleting`, since }, { text: `held by ${finalizersOf(machine)}` }],
      explanation: [
        `${label} was deleted and stays because of ${finalizersOf(machine)}.`,
        machine.phase && `Its state is “${machine.phase}”.`,
        machine.hooks.length > 0 && `It waits for the lifecycle hook ${listed(machine.hooks)}.`,
        paused && `It has the annotation ${paused}, so its controller leaves it alone.`,
        ...errors.map((error, index) => says(index === 0 ? 'It' : 'It also', error)),
        ...(node ? aboutNode(scan, node.name) : []),
      ],
      advice: [webhookAdvice(errors.join('\n')), adviceFor(machine)],
      harm: 'Do not remove its finalizer. The machine would keep running, with its data and its bill, and nothing would track it.',
      evidence: [
        evidence('Finalizers', machine.finalizers.join(', ')),
        ...errors.map((error) => evidence('Error', error)),
        evidence('Provider id', machine.providerId),
      ],
      commands: [describeCommand(machine)],
      affected: others,
    };
  },
};
