import { contextOf } from '../catalog/context.ts';
import { Node, PersistentVolume, PersistentVolumeClaim, VolumeAttachment } from '../cluster/kinds.ts';
import { isRead, known, type View } from '../cluster/view.ts';
import { findObjects, type Matches } from '../diagnosis/why/find.ts';
import type { Question } from '../model/answer.ts';
import type { Diagnosis, ScanSettings } from '../model/diagnosis.ts';
import type { Ref } from '../model/ref.ts';
import { drainSubject, selectionError, typedSelection } from '../remediations/drain/selection.ts';
import type { Fix } from '../remediations/fix.ts';
import { WEBHOOK } from '../remediations/fixes/bypass-webhook.ts';
import { drainNode } from '../remediations/fixes/drain-node.ts';
import type { PlanContext } from '../remediations/hooks.ts';
import { CONFIGURATIONS } from '../remediations/webhooks.ts';

/** What is known of a cluster when a person asks for a fix, in Slack or in a terminal. */
export interface Known {
  readonly view: View;
  readonly settings: ScanSettings;
  readonly diagnosis?: Diagnosis;
}

export function requestContext({ view, settings, diagnosis }: Known): PlanContext {
  return contextOf(view, settings, { outages: diagnosis?.memory.outages, onRequest: true });
}

/** Only a drain takes several nodes. Gives nothing for a question that is about one object. */
export function findSelection(
  view: View,
  fix: Fix | undefined,
  { object }: Question,
): { subject: Ref } | { withheld: string } | { unread: string } | undefined {
  const selection = fix === drainNode && typedSelection(object);
  if (!selection) return undefined;
  if (!isRead(view, Node)) return { unread: 'its nodes could not be read' };
  const withheld = selectionError(view, selection);
  return withheld ? { withheld } : { subject: drainSubject(view, selection) };
}

/** What a person's words may mean as the subject of a fix, or of any fix. */
export function findSubjects(
  { view, diagnosis }: Omit<Known, 'settings'>,
  fix: Fix | undefined,
  question: Question,
): Matches | undefined {
  const reported = (diagnosis?.incidents ?? []).flatMap(({ cause, fixes, withheld }) => [
    cause,
    ...[...fixes, ...withheld].map(({ subject }) => subject),
  ]);
  const found = findObjects(view, [...reported, ...namedByOthers(view)], question);
  // A webhook's name finds its configuration too, in which a bypass could pick another webhook.
  const webhook = found?.refs.find(({ kind }) => kind === WEBHOOK);
  return webhook && fix?.takes?.includes(WEBHOOK) ? { refs: [webhook] } : found;
}

/** The subjects that need not be objects: a node that left attachments, a PVC that left its PV, and a webhook. */
function namedByOthers(view: View): Ref[] {
  return [
    ...known(view.list(VolumeAttachment)).map(({ nodeName }) => ({ kind: Node.name, name: nodeName })),
    ...known(view.list(PersistentVolume)).flatMap(({ claim }) =>
      claim ? { kind: PersistentVolumeClaim.name, namespace: claim.namespace, name: claim.name } : [],
    ),
    ...CONFIGURATIONS.flatMap((kind) => known(view.list(kind))).flatMap(({ webhooks }) =>
      webhooks.map(({ name }) => ({ kind: WEBHOOK, name })),
    ),
  ];
}
