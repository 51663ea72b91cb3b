import { maskCredentials } from '../../model/credentials.ts';
import { type Kind, slim } from '../kind.ts';
import { driverSettings } from '../records/csi-plugins.ts';
import { Fields } from '../records/fields.ts';
import { isRaw, type Raw } from './identify.ts';

/** A name such as `xapp-frontend-7d9f8b6c5d` only looks like a token, and masking it would merge objects. */
const NAME = /^[a-z\d.-]*$/;
const OMITTED = '(omitted)';
const CONTAINER_LISTS = new Set(['containers', 'initContainers', 'ephemeralContainers']);
const SETTINGS = ['command', 'args', 'env'];

/** A copy of an API object with only the fields that its kind's reader looks at, and with credentials masked. */
export function excerptOf(kind: Kind, object: Raw): Raw {
  const tracker = new ReadTracker();
  slim(kind, tracker.track(object));
  return tracker.copy(object) as Raw;
}

class ReadTracker implements ProxyHandler<object> {
  readonly #keysRead = new Map<object, Set<string | symbol>>();
  readonly #enumerated = new Set<object>();

  track(value: unknown): unknown {
    return isNested(value) ? new Proxy(value, this) : value;
  }

  get(target: object, key: string | symbol): unknown {
    this.#keysRead.set(target, (this.#keysRead.get(target) ?? new Set()).add(key));
    return this.track(Reflect.get(target, key));
  }

  ownKeys(target: object): (string | symbol)[] {
    this.#enumerated.add(target);
    return Reflect.ownKeys(target);
  }

  copy(value: unknown, name = ''): unknown {
    if (typeof value === 'string') return NAME.test(value) ? value : maskCredentials(value);
    if (!isNested(value)) return value;
    const read = this.#keysRead.get(value);
    if (Array.isArray(value)) return read ? value.map((item) => this.copy(item, name)) : [];
    const all = Object.entries(value);
    const kept = all.filter(([key]) => read?.has(key)).map(([key, field]) => [key, this.copy(field, key)]);
    // A reader that lists the keys may ask only whether there are any others.
    if (this.#enumerated.has(value) && kept.length < all.length) kept.push([OMITTED, null]);
    const copy = Object.fromEntries(kept);
    const hasSettings = CONTAINER_LISTS.has(name) && SETTINGS.some((key) => read?.has(key));
    return hasSettings ? withoutSettings(copy, value) : copy;
  }
}

function isNested(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !(value instanceof Date);
}

/** A container's arguments and variables can hold any secret. Only the name of a storage driver is kept of them. */
function withoutSettings({ args: _args, command: _command, env, ...rest }: Raw, container: object): Raw {
  const args = driverSettings(new Fields(container));
  const references = (Array.isArray(env) ? env.filter(isRaw) : [])
    .filter(({ valueFrom }) => valueFrom)
    .map(({ name, valueFrom }) => ({ name, valueFrom }));
  return { ...rest, ...(args.length > 0 && { args }), ...(references.length > 0 && { env: references }) };
}
