import { matchesGlob } from '../model/glob.ts';
import { type Incident, namespacesOf, reasonOf, type Severity } from '../model/incident.ts';

export interface Route {
  readonly clusters?: readonly string[];
  readonly namespaces?: readonly string[];
  readonly types?: readonly string[];
  readonly severities?: readonly Severity[];
  readonly channel?: string;
  readonly mention?: string;
  readonly severity?: Severity;
  readonly runbook?: string;
  readonly page?: readonly string[];
  readonly pageAfter?: number;
  readonly continue?: boolean;
}

export interface Routing {
  readonly channel: string;
  readonly routes: readonly Route[];
}

export interface Escalation {
  readonly pager: string;
  /** How long nobody may respond before it is paged. 0 pages at once. */
  readonly after: number;
}

export interface Placement {
  readonly channel: string;
  readonly mention?: string;
  readonly severity: Severity;
  readonly runbook?: string;
  /** Absent when no route pages. */
  readonly escalations?: readonly Escalation[];
}

export type Routed = Pick<Incident, 'cluster' | 'type' | 'reason' | 'severity' | 'cause' | 'affected'>;

const RUNBOOK_FIELDS: Readonly<Record<string, (incident: Routed) => string>> = {
  cluster: ({ cluster }) => cluster,
  type: ({ type }) => type,
  reason: reasonOf,
  severity: ({ severity }) => severity,
  kind: ({ cause }) => cause.kind,
  namespace: (incident) => incident.cause.namespace ?? namespacesOf(incident)[0] ?? '',
  name: ({ cause }) => cause.name,
};
export const RUNBOOK_PLACEHOLDERS = Object.keys(RUNBOOK_FIELDS).map((field) => `{${field}}`);

/** Of the routes that apply, the first to set a value decides it. Their pagers add up. */
export function place(incident: Routed, { channel, routes }: Routing): Placement {
  const applied = applicable(routes, incident);
  const first = <Key extends keyof Route>(key: Key): Route[Key] => applied.find((route) => route[key])?.[key];
  const severity = first('severity') ?? incident.severity;
  const runbook = first('runbook');
  return {
    channel: first('channel') ?? channel,
    mention: first('mention'),
    severity,
    runbook: runbook && fillIn(runbook, { ...incident, severity }),
    escalations: escalationsOf(applied, severity),
  };
}

/** The routes that match, up to the first one that does not say `continue`. */
function applicable(routes: readonly Route[], incident: Routed): Route[] {
  const matching = routes.filter((route) => matches(route, incident));
  const last = matching.findIndex((route) => !route.continue);
  return last === -1 ? matching : matching.slice(0, last + 1);
}

function matches({ clusters, namespaces, types, severities }: Route, incident: Routed): boolean {
  return (
    (!clusters || clusters.some((pattern) => matchesGlob(pattern, incident.cluster))) &&
    (!types || types.includes(incident.type)) &&
    (!severities || severities.includes(incident.severity)) &&
    (!namespaces || namespacesOf(incident).some((name) => namespaces.some((pattern) => matchesGlob(pattern, name))))
  );
}

function fillIn(template: string, incident: Routed): string {
  return Object.entries(RUNBOOK_FIELDS).reduce(
    (url, [field, valueOf]) => url.replaceAll(`{${field}}`, encodeURIComponent(valueOf(incident))),
    template,
  );
}

/** A notice is not even posted, so it pages only by a route that asks for notices. */
function escalationsOf(routes: readonly Route[], severity: Severity): Escalation[] | undefined {
  const all = routes
    .filter(({ severities }) => severity !== 'notice' || severities?.includes('notice'))
    .flatMap(({ page = [], pageAfter = 0 }) => page.map((pager) => ({ pager, after: pageAfter })));
  return all.length > 0 ? all : undefined;
}
