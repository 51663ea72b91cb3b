import type { Fields } from './fields.ts';
import { type Condition, type Meta, readConditions } from './meta.ts';

/** A Machine of either API, a BareMetalHost or a NodeClaim: what stands behind a Node. */
export interface MachineRecord extends Meta {
  readonly nodeName?: string;
  readonly providerId?: string;
  /** A Machine's phase, or a host's provisioning state. */
  readonly phase?: string;
  readonly error?: string;
  readonly conditions: readonly Condition[];
  /** Lifecycle hooks that deletion waits for. */
  readonly hooks: readonly string[];
  /** The Machine that uses this host. */
  readonly consumer?: { readonly name: string; readonly namespace?: string };
}

export function readMachine(object: Fields): Omit<MachineRecord, keyof Meta> {
  const spec = object.at('spec');
  const status = object.at('status');
  const consumer = spec.at('consumerRef');
  const hooks = spec.at('lifecycleHooks');
  const hookAnnotations = object.at('metadata').pairs('annotations', (name) => name.includes('.delete.hook.'));
  return {
    nodeName: status.at('nodeRef').text('name') ?? status.text('nodeName'),
    providerId: spec.text('providerID') ?? status.text('providerID'),
    phase: status.word('phase') ?? status.at('provisioning').word('state'),
    error: status.text('errorMessage') ?? status.text('failureMessage'),
    conditions: readConditions(status),
    hooks: [
      ...['preDrain', 'preTerminate'].flatMap((stage) => hooks.each(stage, (hook) => hook.required('name'))),
      ...Object.keys(hookAnnotations),
    ],
    consumer: consumer.has('name')
      ? { name: consumer.required('name'), namespace: consumer.word('namespace') }
      : undefined,
  };
}
