import { Ingress, Service } from '../cluster/kinds.ts';
import type { Labels } from '../cluster/records/meta.ts';
import type { ServiceRecord } from '../cluster/records/services.ts';
import { known } from '../cluster/view.ts';
import { distinct, groupBy } from '../model/order.ts';
import { formatRef, type Ref } from '../model/ref.ts';
import { type Context, oncePerScan } from './context.ts';
import { matchesLabels } from './scheduling.ts';

const backendsOf = oncePerScan(({ view, integrations }) => {
  const kinds = [Ingress, ...integrations.flatMap(({ routes = [] }) => routes)];
  const all = kinds
    .flatMap((kind) => known(view.list(kind)))
    .flatMap((route) =>
      route.backends.map(({ host, service, namespace = route.namespace }) => ({
        host,
        service: { kind: Service.name, namespace, name: service },
      })),
    );
  return { byHost: groupBy(all, ({ host }) => host), byService: groupBy(all, ({ service }) => formatRef(service)) };
});

const labelKey = (namespace: string | undefined, key: string, value?: string): string => `${namespace}/${key}=${value}`;

/** Each is filed under the least common label of its selector, so that a lookup tries few. */
const servicesByLabel = oncePerScan(({ view }) => {
  const services = known(view.list(Service)).filter(({ selector }) => selector.length > 0);
  const keysOf = ({ namespace, selector }: ServiceRecord): string[] =>
    selector.map(({ key, values }) => labelKey(namespace, key, values[0]));
  const uses = groupBy(services.flatMap(keysOf), (key) => key);
  const count = (key: string): number => uses.get(key)?.length ?? 0;
  return groupBy(services, (service) => keysOf(service).reduce((a, b) => (count(b) < count(a) ? b : a)));
});

export function servicesSelecting(context: Context, namespace: string | undefined, labels: Labels): ServiceRecord[] {
  return Object.entries(labels)
    .flatMap(([key, value]) => servicesByLabel(context).get(labelKey(namespace, key, value)) ?? [])
    .filter(({ selector }) => matchesLabels(selector, labels));
}

export function hasHosts(context: Context): boolean {
  return backendsOf(context).byHost.size > 0;
}

export function hostsOf(context: Context, service: Ref): string[] {
  return distinct((backendsOf(context).byService.get(formatRef(service)) ?? []).map(({ host }) => host));
}

/** A host that no rule names may still match a wildcard, such as `*.example.com`. */
export function servicesBehind(context: Context, host: string): Ref[] {
  const { byHost } = backendsOf(context);
  const backends = byHost.get(host) ?? byHost.get(host.replace(/^[^.]+/, '*')) ?? [];
  return [...groupBy(backends, ({ service }) => formatRef(service)).values()].map(([{ service }]) => service);
}
