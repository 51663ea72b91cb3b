import fc from 'fast-check';
import type { Manifest } from '../../../sandbox/cluster/api.ts';
import { controller } from '../../../sandbox/cluster/workloads.ts';

const HOST = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

const sometimes = <T>(...values: T[]) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, { arbitrary: fc.constantFrom(...values), weight: 1 });

const nodes = fc.record({
  zone: fc.constantFrom('a', 'b'),
  cpu: fc.constantFrom(4, 8, 8, 16),
  ssd: fc.boolean(),
  tainted: fc.constantFrom(false, false, false, false, true),
});

const RULES = [
  'ssd',
  'tolerant',
  'apart',
  'zone-apart',
  'together',
  'spread',
  'zone-spread',
  'port',
  'volume',
] as const;

const workloads = fc.record({
  replicas: fc.integer({ min: 1, max: 3 }),
  cpu: fc.constantFrom(0.5, 1, 1, 2, 3),
  rule: fc.option(fc.constantFrom(...RULES), { nil: undefined, freq: 3 }),
  budget: sometimes<object[]>(
    [{ maxUnavailable: 1 }],
    [{ maxUnavailable: '50%' }],
    [{ minAvailable: 1 }],
    [{ minAvailable: 2 }],
    [{ maxUnavailable: 1 }, { minAvailable: 0 }],
  ),
});

const clusters = fc.record({
  nodes: fc.array(nodes, { minLength: 3, maxLength: 5 }),
  workloads: fc.array(workloads, { minLength: 3, maxLength: 5 }),
});

/** A few nodes and workloads, which keep to each other, so that many such clusters can share one control plane. */
export function randomCluster(seed: number) {
  const [drawn] = fc.sample(clusters, { seed, numRuns: 1, unbiased: true });
  const namespace = `seed-${seed}`;
  return {
    namespace,
    nodes: drawn.nodes.map(({ zone, ssd, ...rest }, index) => ({
      ...rest,
      name: `${namespace}-node-${index}`,
      labels: { pool: namespace, [ZONE]: `${namespace}-${zone}`, disk: ssd ? 'ssd' : 'hdd' },
    })),
    objects: drawn.workloads.flatMap(({ replicas, cpu, rule, budget = [] }, index): Manifest[] => {
      const name = `app-${index}`;
      const metadata = { name, namespace };
      const selector = { matchLabels: { app: name } };
      const ports = rule === 'port' ? [{ containerPort: 80, hostPort: 8080 }] : undefined;
      const podSpec = {
        containers: [{ name, image: 'registry.example/app:1', resources: { requests: { cpu: `${cpu}` } }, ports }],
        nodeSelector: { pool: namespace, ...(rule === 'ssd' && { disk: 'ssd' }) },
        ...specOf(rule, selector),
      };
      const hasVolume = rule === 'volume';
      return [
        ...(hasVolume ? zonalVolume(metadata, `${namespace}-${drawn.nodes[0].zone}`) : []),
        controller('Deployment', { ...metadata, podSpec, ...(hasVolume ? { claim: name } : { replicas }) }),
        ...budget.map((limit, position) => ({
          apiVersion: 'policy/v1',
          kind: 'PodDisruptionBudget',
          metadata: { name: `${name}-${position}`, namespace },
          spec: { ...limit, selector },
        })),
      ];
    }),
  };
}

function specOf(rule: (typeof RULES)[number] | undefined, labelSelector: object) {
  const topologyKey = rule?.startsWith('zone') || rule === 'together' ? ZONE : HOST;
  const terms = { [REQUIRED]: [{ labelSelector, topologyKey }] };
  if (rule === 'tolerant') return { tolerations: [{ key: 'dedicated', operator: 'Exists' }] };
  if (rule === 'together') return { affinity: { podAffinity: terms } };
  if (rule?.endsWith('apart')) return { affinity: { podAntiAffinity: terms } };
  if (!rule?.endsWith('spread')) return {};
  return {
    topologySpreadConstraints: [{ labelSelector, topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
  };
}

function zonalVolume(metadata: { name: string; namespace: string }, zone: string): Manifest[] {
  const volumeName = `${metadata.namespace}-${metadata.name}`;
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
  const nodeSelectorTerms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }];
  return [
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: volumeName },
      spec: {
        ...common,
        capacity: { storage: '1Gi' },
        local: { path: '/mnt/disk' },
        nodeAffinity: { required: { nodeSelectorTerms } },
      },
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata,
      spec: { ...common, volumeName, resources: { requests: { storage: '1Gi' } } },
    },
  ];
}
