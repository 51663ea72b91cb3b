import { eventsOfObject } from '../../cluster/indexes.ts';
import type { EventRecord } from '../../cluster/records/events.ts';
import type { Condition, Meta } from '../../cluster/records/meta.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ResourceRecord } from '../../cluster/records/resources.ts';
import type { SnapshotRecord } from '../../cluster/records/snapshots.ts';
import type { AttachmentRecord } from '../../cluster/records/storage.ts';
import { known, type View } from '../../cluster/view.ts';
import { distinct } from '../../lib/order.ts';
import { compareRefs, formatRef, type Ref } from '../../model/ref.ts';
import { alertsOn, alertText } from '../alerts/alerts.ts';
import { isBad, isBadState } from './conditions.ts';

/** One thing that the cluster says of an object: an error in its status, a bad condition, a warning event or an alert. */
export interface Statement {
  readonly about: Ref;
  readonly source: 'status' | 'condition' | 'event' | 'alert';
  /** The stable word for it, such as `FailedMount`. Empty where its writer gives none. */
  readonly reason: string;
  readonly message: string;
  readonly at?: number;
}

/** Newest first, leaving out those about an earlier object of the same name. */
export function eventsAbout(view: View, record: Meta): EventRecord[] {
  return known(view.find(eventsOfObject, formatRef(record)))
    .filter((event) => isAbout(event, record))
    .sort((a, b) => (b.lastAt ?? 0) - (a.lastAt ?? 0) || compareRefs(a, b));
}

function isAbout({ about, lastAt }: EventRecord, { name, uid, createdAt }: Meta): boolean {
  // A kubelet gives its node's name in place of a uid.
  if (uid && about.uid && about.uid !== name) return about.uid === uid;
  return lastAt === undefined || createdAt === undefined || lastAt >= createdAt;
}

/** The kubelet does these only once the pod has its volumes and its sandbox. */
const AFTER_SANDBOX = /^(Pulling|Pulled|Created|Started)$/;
/** By a warning's reason, the later events that show that it is over. */
const ENDED_BY: Readonly<Record<string, RegExp>> = {
  FailedAttachVolume: AFTER_SANDBOX,
  FailedMount: /^(Pulling|Pulled|Created|Started|FailedCreatePodSandBox|AddedInterface)$/,
  FailedCreatePodSandBox: AFTER_SANDBOX,
  NetworkNotReady: AFTER_SANDBOX,
  FailedCreate: /^SuccessfulCreate$/,
  ProvisioningFailed: /^ProvisioningSucceeded$/,
};

function warningsOf(view: View, about: Meta): Statement[] {
  const events = eventsAbout(view, about);
  const isOver = ({ reason, lastAt = 1 }: EventRecord): boolean =>
    reason === 'FailedScheduling'
      ? Boolean((about as PodRecord).nodeName)
      : Object.hasOwn(ENDED_BY, reason) &&
        events.some((later) => (later.lastAt ?? 0) > lastAt && ENDED_BY[reason]?.test(later.reason));
  return events
    .filter((event) => event.warning && !isOver(event))
    .map(({ reason, message, lastAt }) => ({ about, source: 'event', reason, message, at: lastAt }));
}

export function conditionText(condition: Condition | undefined): string | undefined {
  return condition && distinct([condition.reason, condition.message]).join(': ');
}

function badConditionsOf(about: Meta): Statement[] {
  const { conditions = [], partConditions = [] } = about as Partial<ResourceRecord>;
  return (
    [...conditions, ...partConditions]
      .filter((each) => (each.message ?? each.reason) && isBad(each, about))
      // Ready only sums up the others.
      .sort((a, b) => Number(a.type === 'Ready') - Number(b.type === 'Ready'))
      .map((each) => ({
        about,
        source: 'condition',
        reason: each.reason ?? each.type,
        message: conditionText(each) ?? '',
        at: each.since,
      }))
  );
}

function statusErrorsOf(about: Meta): Statement[] {
  const status = about as Partial<PodRecord & AttachmentRecord & SnapshotRecord & Pick<ResourceRecord, 'states'>>;
  const waiting = status.containers?.filter(({ state }) => state === 'waiting') ?? [];
  const errors = [
    ...waiting,
    { reason: 'FailedScheduling', message: status.unschedulable },
    { reason: 'FailedDetachVolume', message: status.detachError },
    { reason: 'FailedAttachVolume', message: status.attachError },
    { reason: status.reason, message: status.error ?? status.message ?? status.unmetGate?.message },
    ...(status.states ?? []).filter(isBadState).map(({ value, message }) => ({ reason: value, message })),
  ];
  return errors
    .filter(({ message }) => message)
    .map(({ reason = '', message = '' }) => ({ about, source: 'status', reason, message }));
}

const VAGUE_REASON =
  /BackOff$|^(AwaitingReconciliation|\w+Dependents|WaitingFor\w+|MinimumReplicasUnavailable|ProgressDeadlineExceeded|NodeNotReady|InvalidDiskCapacity)$/;
const VAGUE_MESSAGE =
  /Unable to (attach or )?mount volumes.*(timed out|deadline|timeout)|^Error: \w+$|unbound immediate|binding volumes: context deadline/s;

function alertsOf(view: View, about: Meta): Statement[] {
  return alertsOn(view, about).map((alert) => ({
    about,
    source: 'alert',
    reason: alert.alertname,
    message: alertText(alert),
    at: alert.since,
  }));
}

/** It follows any failure, or says only that an earlier step is not done. */
export function isVague({ source, reason, message }: Statement): boolean {
  return source === 'alert' || message === reason || VAGUE_REASON.test(reason) || VAGUE_MESSAGE.test(message);
}

/** All that the cluster says is wrong with an object now, the most telling first. */
export function statementsOf(view: View, object: Meta): Statement[] {
  const all = statusErrorsOf(object).concat(badConditionsOf(object), warningsOf(view, object), alertsOf(view, object));
  return all.length > 1 ? all.sort((a, b) => Number(isVague(a)) - Number(isVague(b))) : all;
}

/** The messages of an object's statements, or of those whose reason matches. An alert's words are no error. */
export function errorsOf(view: View, object: Meta, reason?: RegExp): string[] {
  const statements = statementsOf(view, object).filter(
    (each) => each.source !== 'alert' && (!reason || reason.test(each.reason)),
  );
  return distinct(statements.map(({ message }) => message));
}

/** An error without the names, ids and numbers in it, so that the same fault gives the same text for every object. */
export function errorSignature(error = ''): string {
  return error
    .replace(/^\(combined from similar events\): /, '')
    .replaceAll(/\\?"[^\s"]{0,300}"|\S+/g, (word) => (/^\\?"|[\d/]/.test(word) ? '' : word))
    .replaceAll(/\s+/g, ' ')
    .slice(0, 300);
}

/** Words that look like names, and are part of what an error says. */
const TERMS = /^(external-attacher|rate-limit\w*|network-attachment-definitions?\S*|i\/o|\S*\/pause)$/;

/** An error with `_` for each name of an object in it, so that a Secret named `volume-login` says nothing of a volume. */
export function withoutNames(error = ''): string {
  return error.replaceAll(/(\\?["'])[a-z\d][a-z\d./_-]{0,300}\1|[\w./-]+/g, (word, quote?: string) => {
    if (quote) return '"_"';
    const isName = /[a-z\d][/-][a-z\d]/.test(word) && word === word.toLowerCase();
    return isName && !TERMS.test(word) ? '_' : word;
  });
}

/** What a table says of the most telling error that it knows. Only an error's own words are matched. */
export function meaningOf(
  meanings: readonly (readonly [RegExp, string])[],
  ...errors: readonly (string | undefined)[]
): string | undefined {
  return errors
    .map(withoutNames)
    .map((words) => meanings.find(([pattern]) => pattern.test(words))?.[1])
    .find(Boolean);
}

/** One error is often repeated by another writer, with its own words around it. */
export function isSameError(a: string, b: string): boolean {
  const [first = '', second = ''] = [a, b].map((text) => text.trim().slice(-200));
  return a.includes(second) || b.includes(first) || errorSignature(a) === errorSignature(b);
}
