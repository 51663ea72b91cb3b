import { object, type PodPlan } from './objects.ts';

/** The workload and the Service of some pods, as the pods' owner names them. */
export function workloadOf({ owner, namespace, claim }: PodPlan, replicas: number) {
  const labels = { 'app.kubernetes.io/instance': owner };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'server', image: 'images.example/server:v7' }] },
  };
  const body = {
    spec: { replicas, selector: { matchLabels: labels }, template },
    status: { observedGeneration: 1, replicas, readyReplicas: replicas, updatedReplicas: replicas },
  };
  const name = claim ? owner : owner.slice(0, owner.lastIndexOf('-'));
  const workload = object('apps/v1', claim ? 'StatefulSet' : 'Deployment', { name, namespace }, body);
  const ownerReferences = [
    { apiVersion: 'apps/v1', controller: true, kind: 'Deployment', name, uid: workload.metadata.uid },
  ];
  return [
    workload,
    ...(claim ? [] : [object('apps/v1', 'ReplicaSet', { name: owner, namespace, ownerReferences }, body)]),
    object('v1', 'Service', { name, namespace }, { spec: { selector: labels, ports: [{ port: 7000 }] } }),
  ];
}
