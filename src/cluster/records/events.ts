import type { CoreV1Event, EventsV1Event } from '@kubernetes/client-node';
import type { Ref } from '../../model/ref.ts';
import type { Fields } from './fields.ts';
import { referencedKind } from './kind-names.ts';
import type { Meta } from './meta.ts';
import { share } from './share.ts';

export interface EventRecord extends Meta {
  readonly about: Ref & { readonly uid?: string };
  readonly warning: boolean;
  readonly reason: string;
  readonly message: string;
  /** The component that wrote it, such as `kubelet`. */
  readonly source?: string;
  readonly count: number;
  readonly firstAt?: number;
  readonly lastAt?: number;
}

/** Some writers give these a namespace all the same. */
const CLUSTER_WIDE = new Set(['Node', 'PersistentVolume', 'VolumeAttachment', 'Namespace', 'NodeClaim']);

/** Reads both the core API and events.k8s.io, from both old-style writers (count) and new (series). */
export function readEvent(
  object: Fields<CoreV1Event | EventsV1Event>,
  { namespace, createdAt }: Meta,
): Omit<EventRecord, keyof Meta> {
  const about = object.at(object.has('regarding') ? 'regarding' : 'involvedObject');
  const kind = referencedKind(about);
  const series = object.at('series');
  const firstAt =
    object.time('firstTimestamp') ?? object.time('deprecatedFirstTimestamp') ?? object.time('eventTime') ?? createdAt;
  return {
    about: share({
      kind,
      name: about.text('name') ?? '',
      namespace: CLUSTER_WIDE.has(kind) ? undefined : (about.word('namespace') ?? namespace),
      uid: about.text('uid'),
    }),
    warning: object.text('type') === 'Warning',
    reason: object.word('reason') ?? '',
    message: object.message('message') ?? object.message('note') ?? '',
    source: readSource(object),
    count: series.number('count') || object.number('count') || object.number('deprecatedCount') || 1,
    firstAt,
    lastAt:
      series.time('lastObservedTime') ??
      object.time('lastTimestamp') ??
      object.time('deprecatedLastTimestamp') ??
      firstAt,
  };
}

function readSource(object: Fields<CoreV1Event | EventsV1Event>): string | undefined {
  return (
    object.word('reportingComponent') ??
    object.word('reportingController') ??
    object.at('source').word('component') ??
    object.at('deprecatedSource').word('component')
  );
}
