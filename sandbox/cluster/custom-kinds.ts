import { kindWithId } from '../../src/catalog/catalog.ts';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { apiKind } from '../../src/cluster/records/kind-names.ts';
import { until } from '../until.ts';
import type { Api } from './api.ts';

/** Defines a custom resource that accepts any fields, its status too. Resolves when it is served. */
export async function addCustomKind(api: Api, id: string, version: string): Promise<void> {
  const kind = kindWithId(id);
  const { name, group, plural, namespaced } = kind;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await api.ensure({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { kind: apiKind(name), plural },
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  });
  await until(`${plural}.${group} to be served`, async () => {
    const { groups = [] } = (await api.get<{ groups: { name: string }[] }>('/apis')) ?? {};
    return groups.some((served) => served.name === group) && api.get(pathOf(kind, { version }));
  });
}
