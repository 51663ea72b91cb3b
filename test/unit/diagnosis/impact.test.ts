import { describe, expect, it } from 'vitest';
import { impactSentence } from '../../../src/model/impact.ts';
import { formatRef } from '../../../src/model/ref.ts';
import { deadNode, diagnosisOf, type Objects, type Options, times } from '../../support/diagnoses.ts';
import { disk, object, pod, timeAgo } from '../../support/objects.ts';

const workload = (kind: string, name: string, replicas: number, ready: number) =>
  object(kind, name, {
    spec: { replicas, template: { metadata: { labels: { app: name } } } },
    status: { replicas, readyReplicas: ready },
  });
const podOf = (owner: string, name: string, on: string, claims: string[] = []) =>
  pod(name, { node: on, owner, claims, labels: { app: owner.split('/')[1]! } });
const service = (name: string, app = name, namespace?: string) =>
  object('Service', name, { namespace, spec: { selector: { app } } });
const ingress = (host: string, ...services: string[]) =>
  object('Ingress', host, {
    spec: { rules: [{ host, http: { paths: services.map((name) => ({ backend: { service: { name } } })) } }] },
  });

// The controllers have not counted again, so both still say that all their pods are ready.
const SHOP = [
  deadNode('a', '10m'),
  workload('StatefulSet', 'postgres', 1, 1),
  podOf('StatefulSet/postgres', 'postgres-0', 'a', ['data']),
  disk('data', { on: 'a' }),
  workload('StatefulSet', 'web', 2, 2),
  podOf('StatefulSet/web', 'web-0', 'a'),
  podOf('StatefulSet/web', 'web-1', 'b'),
  service('web'),
];

const impactOf = (objects: Objects, options?: Options) => diagnosisOf(objects, options).incidents[0]!.impact!;
const sentence = (objects: Objects, options?: Options) => impactSentence(impactOf(objects, options));

describe('the impact of an incident', () => {
  it('lists its workloads, those that are down first, with their hosts', () => {
    const impact = impactOf([...SHOP, ingress('shop.example.com', 'web')]);
    expect(impact.map(({ object: ref, ready, wanted, hosts }) => [formatRef(ref), ready, wanted, hosts])).toEqual([
      ['StatefulSet/shop/postgres', 0, 1, []],
      ['StatefulSet/shop/web', 1, 2, ['shop.example.com']],
    ]);
    expect(impact[0]!.since).toBe(timeAgo('10m'));
    expect(impactSentence(impact, () => '11:50')).toBe(
      'shop/postgres is down (0 of 1) since 11:50; shop.example.com is degraded (1 of 2)',
    );
  });

  it.each([
    [
      'an HTTPRoute in another namespace',
      object('httproutes.gateway.networking.k8s.io', 'r', {
        namespace: 'edge',
        spec: { hostnames: ['h.example'], rules: [{ backendRefs: [{ name: 'web', namespace: 'shop' }] }] },
      }),
    ],
    [
      'an OpenShift Route',
      object('routes.route.openshift.io', 'r', { spec: { host: 'h.example', to: { name: 'web' } } }),
    ],
    [
      "an Ingress's default backend",
      object('Ingress', 'r', {
        spec: { rules: [{ host: 'h.example' }], defaultBackend: { service: { name: 'web' } } },
      }),
    ],
  ])('finds a host through %s', (_name, route) => {
    expect(sentence([...SHOP, route])).toContain('h.example is degraded (1 of 2)');
  });

  it('gives no host for a Service in another namespace, or a backend that gets no traffic', () => {
    const idle = object('routes.route.openshift.io', 'r', { spec: { host: 'h', to: { name: 'web', weight: 0 } } });
    const elsewhere = { ...ingress('other.example', 'web'), metadata: { name: 'o', namespace: 'other' } };
    expect(impactOf([...SHOP, idle, elsewhere, service('web', 'web', 'other')])[1]!.hosts).toEqual([]);
  });

  it('does not call a host down while another workload serves it', () => {
    const objects = [...SHOP, service('postgres'), ingress('shop.example.com', 'web', 'postgres')];
    expect(sentence(objects)).toContain('shop/postgres, part of shop.example.com, is down (0 of 1)');
  });

  it('claims nothing about a kind that was not read', () => {
    const objects = [...SHOP, ingress('shop.example.com', 'web')];
    expect(sentence(objects, { unread: ['Service'] })).toContain('shop/web is degraded');
    expect(impactOf(objects, { unread: ['StatefulSet'] })).toEqual([]);
  });

  it("takes the controller's count where some of the pods are not in the dump", () => {
    const objects = [
      deadNode('a', '10m'),
      workload('StatefulSet', 'web', 3, 2),
      podOf('StatefulSet/web', 'web-0', 'a'),
    ];
    expect(sentence(objects)).toBe('shop/web is degraded (2 of 3)');
  });

  it("counts the pods of an operator's own kind, and leaves out Jobs and a dead node's DaemonSets", () => {
    const objects = [
      deadNode('a', '10m'),
      ...['a', 'b', 'c'].map((on) => podOf('Cluster/db', `db-${on}`, on)),
      workload('Job', 'batch', 1, 1),
      podOf('Job/batch', 'batch-x', 'a'),
      workload('DaemonSet', 'agent', 1, 0),
      podOf('DaemonSet/agent', 'agent-a', 'a'),
    ];
    expect(sentence(objects)).toBe('shop/db is degraded (2 of 3)');
  });

  it('stays one short sentence with 500 workloads', () => {
    const many = times(500, (index) => [
      workload('StatefulSet', `app-${index}`, 1 + (index % 2), 0),
      podOf(`StatefulSet/app-${index}`, `app-${index}-0`, 'a'),
      ...(index % 2 ? [podOf(`StatefulSet/app-${index}`, `app-${index}-1`, 'b')] : []),
    ]);
    expect(sentence([deadNode('a', '10m'), ...many])).toBe(
      'shop/app-0 is down (0 of 1); shop/app-10 is down (0 of 1); 248 more workloads are down; 250 more workloads are degraded',
    );
  });
});
