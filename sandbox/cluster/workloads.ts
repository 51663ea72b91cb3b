import type { V1Pod } from '@kubernetes/client-node';
import { pathOf, withQuery } from '../../src/cluster/live/paths.ts';
import { until } from '../until.ts';
import type { Api, Manifest } from './api.ts';
import type { Stored } from './mirror.ts';
import { isReady } from './pod-status.ts';

/** Its pods get the label `app: <name>`. */
export interface Workload {
  readonly namespace: string;
  readonly name: string;
  readonly image?: string;
  readonly replicas?: number;
  readonly claim?: string;
  /** More of the pod's spec, such as `nodeName`, `nodeSelector` or `tolerations`. */
  readonly podSpec?: object;
}

export async function addNamespace(api: Api, name: string): Promise<void> {
  await api.ensure({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
}

export function podTemplate({ name, image = `registry.example/${name}:1.0`, claim, podSpec }: Workload): {
  metadata: object;
  spec: object;
} {
  const volumes = claim ? [{ name: 'data', persistentVolumeClaim: { claimName: claim } }] : undefined;
  const volumeMounts = claim ? [{ name: 'data', mountPath: '/data' }] : undefined;
  return {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name, image, volumeMounts }], volumes, ...podSpec },
  };
}

export function barePod(workload: Workload): Manifest {
  const { metadata, spec } = podTemplate(workload);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, name: workload.name, namespace: workload.namespace },
    spec,
  };
}

export function controller(kind: 'Deployment' | 'StatefulSet', workload: Workload, moreSpec?: object): Manifest {
  const { name, namespace, replicas = 1 } = workload;
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, namespace },
    spec: { replicas, selector: { matchLabels: { app: name } }, template: podTemplate(workload), ...moreSpec },
  };
}

export function podsOf(api: Api, { namespace, name }: Workload): Promise<Stored<V1Pod>[]> {
  return api.list(withQuery(pathOf('Pod', { namespace }), { labelSelector: `app=${name}` }));
}

/** Resolves, with its ready pods, once it has as many as it should. */
export function untilRunning(api: Api, workload: Workload): Promise<Stored<V1Pod>[]> {
  return until(`${workload.name} to run`, async () => {
    const ready = (await podsOf(api, workload)).filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
    return ready.length >= (workload.replicas ?? 1) ? ready : undefined;
  });
}
