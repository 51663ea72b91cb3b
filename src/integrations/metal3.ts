import { defineKind } from '../cluster/kinds.ts';
import { type MachineRecord, readMachine } from '../cluster/records/machines.ts';
import { nodeFinalizer } from '../remediations/finalizers.ts';
import type { Integration } from './integration.ts';

/** `baremetalhost:///namespace/host/uid` or `metal3://namespace/host/machine`. */
const PROVIDER_ID = /^(?:baremetalhost:\/\/\/|metal3:\/\/)([^/]+)\/([^/]+)/;

const BareMetalHost = defineKind<MachineRecord>(
  'BareMetalHost',
  'baremetalhosts.metal3.io',
  (object) => {
    const consumer = object.at('spec').at('consumerRef');
    return {
      ...readMachine(object),
      phase: object.at('status').at('provisioning').word('state'),
      consumer: consumer.has('name')
        ? { name: consumer.required('name'), namespace: consumer.word('namespace') }
        : undefined,
    };
  },
  { custom: true, annotations: ['baremetalhost.metal3.io/paused'] },
);

export const metal3: Integration = {
  name: 'Metal3',
  machines: [
    {
      kind: BareMetalHost,
      namedBy({ providerId = '' }) {
        const [, namespace, name] = PROVIDER_ID.exec(providerId) ?? [];
        return name ? { namespace, name } : undefined;
      },
      advice:
        "Check that the host's BMC answers and that its credentials are right, and read the bare-metal operator's log.",
    },
  ],
  finalizers: [
    {
      name: 'metal3.io/capbm',
      does: () => "is removed by the machine controller while that deletes the node's Machine",
    },
  ],
  removableFinalizers: [nodeFinalizer('metal3.io/capbm', ['Machine', 'BareMetalHost'])],
  powerChecks: [
    {
      providerId: PROVIDER_ID,
      howTo: (namespace, host) =>
        `Ask the BMC of host ${host} for its power state (iDRAC, iLO, or ipmitool chassis power status). While the host is still registered, this gives the BMC's address:\nkubectl get baremetalhost/${host} -n ${namespace} -o 'jsonpath={.spec.bmc.address}'`,
    },
  ],
};
