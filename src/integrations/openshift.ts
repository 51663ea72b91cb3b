import { index } from '../cluster/kind.ts';
import { defineKind } from '../cluster/kinds.ts';
import { type MachineRecord, readMachine } from '../cluster/records/machines.ts';
import { maskCredentials } from '../model/credentials.ts';
import type { Integration } from './integration.ts';

const MACHINE = 'machine.openshift.io/machine';
const CONFIG = 'machineconfiguration.openshift.io/';

const Machine = defineKind<MachineRecord>(
  'Machine',
  'machines.machine.openshift.io',
  (object) => {
    const hooks = object.at('spec').at('lifecycleHooks');
    return {
      ...readMachine(object),
      hooks: ['preDrain', 'preTerminate'].flatMap((stage) => hooks.each(stage, (hook) => hook.required('name'))),
    };
  },
  { id: 'OpenShiftMachine', custom: true },
);

export const openShift: Integration = {
  name: 'OpenShift',
  annotations: {
    Node: [
      MACHINE,
      ...['state', 'reason', 'currentConfig', 'desiredConfig', 'desiredDrain', 'lastAppliedDrain'].map(
        (name) => CONFIG + name,
      ),
    ],
  },
  machines: [
    {
      kind: Machine,
      byNode: index(Machine, ({ nodeName }) => nodeName),
      namedBy({ annotations }) {
        const [namespace, name] = annotations[MACHINE]?.split('/') ?? [];
        return name ? { namespace, name } : undefined;
      },
      advice:
        "Read the machine controller's log for it, and check in the provider's console whether the instance still exists.",
    },
  ],
  updateOf({ annotations }) {
    const [state, current, desired] = ['state', 'currentConfig', 'desiredConfig'].map(
      (name) => annotations[CONFIG + name],
    );
    const updating = state === 'Working' || (current && desired && current !== desired);
    return updating
      ? { text: `being updated by the machine config operator${desired ? ` to ${desired}` : ''}` }
      : undefined;
  },
  updateError: ({ annotations }) => maskCredentials(annotations[`${CONFIG}reason`] ?? ''),
  wantsDrain({ annotations }) {
    const asked = annotations[`${CONFIG}desiredDrain`] ?? '';
    return asked.startsWith('drain') && asked !== annotations[`${CONFIG}lastAppliedDrain`];
  },
};
