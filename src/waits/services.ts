import { Service } from '../cluster/kinds.ts';
import type { ServiceRecord } from '../cluster/records/services.ts';
import { known, type View } from '../cluster/view.ts';
import { oncePerScan } from '../facts/context.ts';
import { lastWarning } from '../facts/events.ts';
import { isLive, unsettledPods } from '../facts/pod-states.ts';
import { byName } from '../model/order.ts';
import { edgeToPod, type WaitRule } from './wait.ts';

function isPending({ type, hasAddress, deletedAt }: ServiceRecord): boolean {
  return type === 'LoadBalancer' && !hasAddress && deletedAt === undefined;
}

const servedClasses = oncePerScan(
  ({ view }) =>
    new Set(
      known(view.list(Service))
        .filter(({ hasAddress }) => hasAddress)
        .map((each) => each.loadBalancerClass),
    ),
);

function errorOf(view: View, service: ServiceRecord): string | undefined {
  return lastWarning(view, service) ?? service.conditions.find(({ status }) => status === 'False')?.message;
}

export const serviceRule: WaitRule<ServiceRecord> = {
  wait: ({ view }, service) =>
    isPending(service)
      ? { state: 'has no address', since: service.createdAt, error: errorOf(view, service) }
      : undefined,

  edges(context, service) {
    if (!isPending(service)) return [];
    const pods = context.integrations.flatMap((each) =>
      each.balances
        ? unsettledPods(context).filter((pod) => isLive(pod) && !pod.ready && each.balances?.(pod, service))
        : [],
    );
    return byName(pods).map(edgeToPod);
  },

  expected(context, service) {
    if (!isPending(service)) return undefined;
    const rule = 'no-address-needed';
    if (service.hasExternalIps) return { rule, text: 'serves on its externalIPs' };
    const { loadBalancerClass, finalizers } = service;
    const unserved =
      loadBalancerClass &&
      !servedClasses(context).has(loadBalancerClass) &&
      finalizers.length === 0 &&
      !errorOf(context.view, service);
    return unserved
      ? { rule, text: `has the loadBalancerClass ${loadBalancerClass}, which nothing here serves` }
      : undefined;
  },
};
