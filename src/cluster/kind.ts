import { Fields, type ReadLog } from './records/fields.ts';
import { addMeta, type Meta, readMeta } from './records/meta.ts';

/** Says how to ask for one kind of object, and what to keep of it. */
export interface Kind<R extends Meta = Meta> {
  /** Unique among kinds. It differs from `name` where two share one, as the Machines of two groups do. */
  readonly id: string;
  /** As references print it: `Pod`, or `Node.longhorn.io` where Kubernetes has a kind of that name. */
  readonly name: string;
  readonly group: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** A custom resource: most clusters do not serve it, and its version must be discovered. */
  readonly custom?: true;
  /** stuckbot works without the right to read it, and checks less. */
  readonly optional?: true;
  /** stuckbot has no code for it, and reads it by the conventions. */
  readonly generic?: true;
  /** The only namespace of interest. */
  readonly only?: string;
  /** Namespaces to leave out, since another kind reads them. */
  readonly except?: readonly string[];
  /** Prefixes of the annotations to keep. The others can be large, and can hold a copy of a pod's environment. */
  readonly annotations?: readonly string[];
  read(object: Fields, meta: Meta): Omit<R, keyof Meta>;
}

/**
 * What a kind is called where it is unread, and in an incident's basis. The optional Leases go by their id,
 * so that they are not taken for the nodes' Leases.
 */
export function reportedName({ id, name, optional, only, except }: Kind): string {
  return optional && (only ?? except) ? id : name;
}

export function isReadIn({ only, except }: Kind, namespace = ''): boolean {
  return (only ?? namespace) === namespace && !except?.includes(namespace);
}

/** As kubectl takes it: `pods`, `databases.acme.io`. */
export function resourceOf({ plural, group }: Pick<Kind, 'plural' | 'group'>): string {
  return group ? `${plural}.${group}` : plural;
}

/** Called with each API object that arrives. It gives back the record that `read` makes of it. */
export type OnRead = <R extends Meta>(kind: Kind, object: unknown, read: (log?: ReadLog) => R) => R;

/** Keeps what diagnosis needs of an API object. Throws, naming the field, on an object that makes no sense. */
export function slim<R extends Meta>(kind: Kind<R>, object: unknown, log?: ReadLog): R {
  const fields = new Fields(object, log);
  const meta = readMeta(fields, kind);
  return addMeta(kind.read(fields, meta), meta) as R;
}

/** The narrowest list request that holds every match. */
export interface Scope {
  readonly namespace?: string;
  readonly fieldSelector?: string;
}

/** A way to find the records of one kind by a key. */
export interface Index<R extends Meta = Meta> {
  readonly kind: Kind<R>;
  keys(record: R): readonly string[];
  scope(key: string): Scope;
}

export function index<R extends Meta>(
  kind: Kind<R>,
  keys: (record: R) => string | undefined | readonly string[],
  scope: (key: string) => Scope = () => ({}),
): Index<R> {
  return {
    kind,
    scope,
    keys(record) {
      const found = keys(record) ?? [];
      return typeof found === 'string' ? [found] : found;
    },
  };
}
