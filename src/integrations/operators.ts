import type { KnownFinalizer } from '../facts/hooks.ts';
import type { Integration } from './integration.ts';

const always = (): boolean => true;

const FINALIZERS: Record<string, KnownFinalizer> = {
  'cert-manager': {
    name: '*acme.cert-manager.io*',
    does: () => "removes the challenge's DNS record, or its solver pod and Ingress",
  },
  'Config Connector': {
    name: 'cnrm.cloud.google.com/finalizer',
    does: () => 'deletes the real resource in Google Cloud, with its data, unless its deletion policy is abandon',
    destroys: always,
  },
  KEDA: {
    name: 'finalizer.keda.sh',
    controller: /keda-operator$/,
    does: () => 'stops scaling the workload, and can restore its original number of replicas',
  },
  "Percona's operator": {
    name: 'percona.com/delete-*-pvc',
    does: () => "deletes the database's PVCs",
    destroys: always,
  },
  "Strimzi's Topic Operator": {
    name: 'strimzi.io/topic-operator',
    does: () => 'deletes the topic in Kafka, with its messages. That operator goes when its Kafka cluster is deleted',
    destroys: always,
  },
};

/** Operators of which stuckbot needs to know only the finalizer. */
export const operators: readonly Integration[] = Object.entries(FINALIZERS).map(([name, finalizer]) => ({
  name,
  finalizers: [finalizer],
}));
