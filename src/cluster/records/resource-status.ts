import { NONE } from '../../lib/order.ts';
import type { Fields } from './fields.ts';
import { type Condition, conditionStatus } from './meta.ts';

/** A field in which a controller says how things are, such as `phase: Failed` or `ceph.health: HEALTH_ERR`. */
export interface StateField {
  /** Its path below `status`. */
  readonly path: string;
  readonly value: string;
  /** The message that stands beside it. */
  readonly message?: string;
}

/** What a status says by the conventions. Anyone's resource may use their names for something else. */
export interface ResourceStatus {
  readonly conditions: readonly Condition[];
  /** Those one level down, such as a Gateway's listeners'. */
  readonly partConditions: readonly Condition[];
  readonly states: readonly StateField[];
  readonly phase?: string;
  readonly message?: string;
  readonly error?: string;
}

const STATE_KEY = /^(phase|state|status|health)$|^(?!desired|previous|target)\w+(Phase|State|Status|Health)$/;
/** A list or a map with an entry for each part. */
const PARTS_KEY = /Status(es)?$|^statuses$/;
const MESSAGE_KEY = /^(message|errorMessage|phaseReason|reason)$/;
const ERROR_KEY = /^(error|errorMessage|errorDescription|failureMessage|failureReason)$/;
/** The present only. */
const PART_KEY = /^(?!conditions$|history$|desired|previous)/;
const MAX_PARTS = 50;
/** A longer text is a document, and not a state. */
const MAX_STATE = 200;

/** The first of the keys that match and hold any text. */
export function firstText(fields: Fields, keys: RegExp): string | undefined {
  return fields
    .keysOf('string', keys)
    .map((key) => fields.message(key))
    .find(Boolean);
}

/** The objects under the keys that match, and those in lists there. */
export function objectsAt(fields: Fields, keys: RegExp): (readonly [key: string, object: Fields])[] {
  return [
    ...fields.keysOf('object', keys).map((key) => [key, fields.at(key)] as const),
    ...fields.keysOf('objects', keys).flatMap((key) => fields.list(key).map((item) => [key, item] as const)),
  ];
}

/** For a field that another project may have given another type, which is no fault of the object. */
export function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function conditionsIn(status: Fields): Condition[] {
  return objectsAt(status, /^conditions$/).flatMap(([, condition]) => {
    const type = firstText(condition, /^type$/);
    if (!type) return [];
    return {
      type,
      // Argo CD lists only the conditions that hold, and gives them no status.
      status: condition.has('status') ? (orNothing(() => conditionStatus(condition)) ?? 'Unknown') : 'True',
      reason: firstText(condition, /^reason$/),
      message: firstText(condition, /^message$/),
      since: orNothing(() => condition.time('lastTransitionTime')),
    };
  });
}

function statesIn(fields: Fields, prefix = ''): StateField[] {
  return fields.keysOf('string', STATE_KEY).flatMap((key) => {
    const value = fields.part(key, (text) => (text.length > MAX_STATE ? undefined : text));
    return value ? { path: prefix + key, value, message: firstText(fields, MESSAGE_KEY) } : [];
  });
}

function statesOfParts(status: Fields): StateField[] {
  const inObjects = status.keysOf('object', PART_KEY).flatMap((key) => {
    const part = status.at(key);
    const entries = PARTS_KEY.test(key) ? part.keysOf('object', PART_KEY).slice(0, MAX_PARTS) : [];
    return [...statesIn(part, `${key}.`), ...entries.flatMap((name) => statesIn(part.at(name), `${key}.${name}.`))];
  });
  const inLists = status.keysOf('objects', PARTS_KEY).flatMap((key) =>
    status
      .list(key)
      .slice(0, MAX_PARTS)
      .flatMap((item) => statesIn(item, `${key}.`)),
  );
  return [...inObjects, ...inLists];
}

/** `ready: false` says what a condition would. */
function withReadyFlag(status: Fields, conditions: Condition[]): readonly Condition[] {
  const [key] = conditions.some(({ type }) => type === 'Ready') ? [] : status.keysOf('boolean', /^ready$/);
  return key ? [...conditions, { type: 'Ready', status: status.flag(key) ? 'True' : 'False' }] : conditions;
}

/** A `reason` is mostly one word. Some controllers, such as cert-manager's, write their message there. */
function messageIn(status: Fields): string | undefined {
  const reason = firstText(status, /^reason$/);
  return firstText(status, /^(message|phaseReason)$/) ?? (reason?.includes(' ') ? reason : undefined);
}

export function readStatus(object: Fields): ResourceStatus {
  const [[, status] = []] = objectsAt(object, /^status$/);
  if (!status) return { conditions: NONE, partConditions: NONE, states: NONE };
  const parts = objectsAt(status, PART_KEY).slice(0, MAX_PARTS);
  return {
    conditions: withReadyFlag(status, conditionsIn(status)),
    partConditions: parts.flatMap(([, part]) => conditionsIn(part)),
    states: [...statesIn(status), ...statesOfParts(status)],
    phase: firstText(status, /^phase$/),
    message: messageIn(status),
    error: firstText(status, ERROR_KEY),
  };
}
