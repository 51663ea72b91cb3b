import { customKind, operatorKind } from '../cluster/kinds.ts';
import type { Meta } from '../cluster/records/meta.ts';
import type { ResourceRecord } from '../cluster/records/resources.ts';
import type { KnownFinalizer } from '../diagnosis/engine/context.ts';
import type { Integration } from './integration.ts';

const always = (): boolean => true;
const isAbandoned = (object: Meta): boolean => (object as ResourceRecord).deletionPolicy === 'abandon';

/** It runs in its Kafka cluster's Entity Operator, or by itself. */
function topicOperatorOf(cluster: string | undefined): RegExp | undefined {
  return cluster
    ? new RegExp(`^${cluster.replaceAll(/\W/g, '.')}-entity-operator$|strimzi-topic-operator$`)
    : undefined;
}

const FINALIZERS: Record<string, readonly KnownFinalizer[]> = {
  'Config Connector': [
    {
      name: 'cnrm.cloud.google.com/finalizer',
      does: (object) =>
        isAbandoned(object)
          ? 'leaves the real resource in Google Cloud (deletion policy abandon)'
          : 'deletes the real resource in Google Cloud, with its data',
      destroys: (object) => !isAbandoned(object),
      toKeep: 'annotate the object with cnrm.cloud.google.com/deletion-policy=abandon',
    },
    {
      name: 'cnrm.cloud.google.com/deletion-defender',
      does: () => 'holds that deletion back, and spares the real resource if the CRD is being uninstalled',
    },
  ],
  "Grafana's operator": [
    {
      name: 'operator.grafana.com/finalizer',
      controller: /grafana-operator/,
      does: () => 'deletes what the object describes from its Grafana instances',
    },
  ],
  "Istio's operator": [
    {
      name: 'istio-finalizer.install.istio.io',
      // One for a revision has that in its name.
      controller: /istio-operator/,
      does: () => 'uninstalls the parts of Istio that the object describes',
      destroys: always,
    },
  ],
  KEDA: [
    {
      name: 'finalizer.keda.sh',
      on: ['ScaledJob'],
      controller: /keda-operator$/,
      does: () => 'stops starting Jobs. Kubernetes then deletes its Jobs, also those that still run',
    },
    {
      name: 'finalizer.keda.sh',
      controller: /keda-operator$/,
      does: () => "stops scaling by it, and can restore a ScaledObject's workload to its original number of replicas",
    },
  ],
  "OpenTelemetry's operator": [
    {
      name: 'opentelemetrycollector.opentelemetry.io/finalizer',
      controller: /opentelemetry.*operator/,
      does: () => "deletes the collector's ClusterRoles and their bindings",
    },
  ],
  "Percona's operator": [
    { name: 'percona.com/delete-*pvc', does: () => "deletes the database's PVCs", destroys: always },
    { name: '*percona.com/delete-backup*', does: () => 'deletes the backup data from its storage', destroys: always },
  ],
  "Strimzi's Topic Operator": [
    {
      name: 'strimzi.io/topic-operator',
      controller: (_, { labels }) => topicOperatorOf(labels['strimzi.io/cluster']),
      does: () =>
        'deletes the topic in Kafka, with its messages, unless the KafkaTopic has strimzi.io/managed=false. That operator goes when its Kafka cluster is deleted',
      destroys: always,
    },
  ],
  'Tekton Chains': [
    { name: 'chains.tekton.dev*', controller: /chains-controller$/, does: () => 'signs the run, if it has finished' },
  ],
};

const certManager: Integration = {
  name: 'cert-manager',
  kinds: [
    operatorKind('Issuer', 'issuers.cert-manager.io'),
    operatorKind('ClusterIssuer', 'clusterissuers.cert-manager.io', { namespaced: false }),
    operatorKind('CertificateRequest', 'certificaterequests.cert-manager.io'),
    operatorKind('Order', 'orders.acme.cert-manager.io'),
    customKind<Meta & Pick<ResourceRecord, 'makesSecret'>>('Certificate', 'certificates.cert-manager.io', (object) => ({
      makesSecret: object.at('spec').text('secretName'),
    })),
  ],
  operated: [
    {
      kind: operatorKind('Challenge', 'challenges.acme.cert-manager.io'),
      advice: ({ states }) =>
        states.some(({ message }) => message?.includes('failed to perform self check')) &&
        'Make the URL in the error answer from inside the cluster, where cert-manager tries it first. Check its DNS name and port 80, and whether the ingress demands the PROXY protocol. Or use a DNS-01 solver.',
    },
  ],
  finalizers: [
    {
      name: '*acme.cert-manager.io*',
      controller: /cert-manager(-controller)?$/,
      does: () => "removes the challenge's DNS record, or its solver pod and Ingress",
    },
  ],
};

const strimzi: Integration = {
  name: 'Strimzi',
  // Each node pool has a pod set of its own.
  replicaLabels: ['strimzi.io/name', 'strimzi.io/broker-role'],
  kinds: [operatorKind('StrimziPodSet', 'strimzipodsets.core.strimzi.io')],
  operated: [
    { kind: operatorKind('Kafka', 'kafkas.kafka.strimzi.io'), matters: always, podLabel: 'strimzi.io/cluster' },
    { kind: operatorKind('KafkaConnect', 'kafkaconnects.kafka.strimzi.io') },
  ],
};

const eck: Integration = {
  name: 'ECK',
  kinds: [operatorKind('Kibana', 'kibanas.kibana.k8s.elastic.co')],
  operated: [
    {
      kind: operatorKind('Elasticsearch', 'elasticsearches.elasticsearch.k8s.elastic.co'),
      matters: ({ states }) => states.some(({ path, value }) => path === 'health' && value === 'red'),
      advice: ({ phase, states }) =>
        phase === 'ApplyingChanges' &&
        states.some(({ path, value }) => path === 'health' && value === 'yellow') &&
        'Ask Elasticsearch why a shard is unassigned (GET _cluster/allocation/explain): its health is yellow, and ECK restarts no node until that is safe. If a replica only lacks a second node of the new version, delete one pod of the old version, once each of its shards has a second copy.',
      harm: 'Do not roll back the version: Elasticsearch cannot be downgraded. Never restart two nodes at once.',
    },
  ],
};

const knative: Integration = {
  name: 'Knative',
  kinds: [
    operatorKind('Service', 'services.serving.knative.dev'),
    operatorKind('Configuration', 'configurations.serving.knative.dev'),
  ],
};

/** Operators of which stuckbot needs to know only the kinds and the finalizers. */
export const operators: readonly Integration[] = [
  certManager,
  strimzi,
  eck,
  knative,
  ...Object.entries(FINALIZERS).map(([name, finalizers]) => ({ name, finalizers })),
];
