import type { Fields } from './fields.ts';
import type { Meta } from './meta.ts';

/** One host, and one Service that gets traffic for it. */
export interface Backend {
  readonly host: string;
  readonly service: string;
  /** Only where it is not the route's own. */
  readonly namespace?: string;
}

/** An Ingress, or another project's kind that sends a host's traffic to Services. */
export interface RouteRecord extends Meta {
  readonly backends: readonly Backend[];
}

export function readIngress(object: Fields): Omit<RouteRecord, keyof Meta> {
  const spec = object.at('spec');
  const backends = spec.list('rules').flatMap((rule) => {
    const host = rule.word('host');
    const paths = rule.at('http').each('paths', (path) => path.at('backend'));
    const services = (paths.length > 0 ? paths : [spec.at('defaultBackend')]).map((backend) =>
      backend.at('service').word('name'),
    );
    return [...new Set(services)].flatMap((service) => (host && service ? { host, service } : []));
  });
  return { backends };
}
