/** Proxies and agents that serve a pod's other containers, and never exit by themselves. By name, or by image. */
const SIDECARS = new Set([
  'istio-proxy',
  'proxyv2',
  'linkerd-proxy',
  'kuma-sidecar',
  'consul-dataplane',
  'consul-connect-envoy-sidecar',
  'daprd',
  'vault-agent',
  'cloud-sql-proxy',
  'cloudsql-proxy',
  'gce-proxy',
  'fluent-bit',
  'fluentd',
  'otel-collector',
  'datadog-agent',
]);

interface Named {
  readonly name: string;
  readonly image: string;
}

function isListed({ name, image }: Named): boolean {
  return SIDECARS.has(name) || SIDECARS.has(/^[^:@]*/.exec(image.slice(image.lastIndexOf('/') + 1))?.[0] ?? '');
}

/** Only while its pod has another container for it to serve. */
export function isWellKnownSidecar(container: Named, containers: readonly Named[]): boolean {
  return isListed(container) && !containers.every(isListed);
}
