import { matchesGlob } from '../model/glob.ts';
import { type Incident, namespacesOf, type Severity } from '../model/incident.ts';

export interface Route {
  readonly clusters?: readonly string[];
  readonly namespaces?: readonly string[];
  readonly types?: readonly string[];
  readonly severities?: readonly Severity[];
  readonly channel?: string;
  readonly mention?: string;
  readonly severity?: Severity;
}

export interface Routing {
  readonly channel: string;
  readonly routes: readonly Route[];
}

export interface Placement {
  readonly channel: string;
  readonly mention?: string;
  readonly severity: Severity;
}

type Routed = Pick<Incident, 'cluster' | 'type' | 'severity' | 'cause' | 'affected'>;

/** By the first route that matches. */
export function place(incident: Routed, { channel, routes }: Routing): Placement {
  const route = routes.find((candidate) => matches(candidate, incident));
  return {
    channel: route?.channel ?? channel,
    mention: route?.mention,
    severity: route?.severity ?? incident.severity,
  };
}

function matches({ clusters, namespaces, types, severities }: Route, incident: Routed): boolean {
  return (
    (!clusters || clusters.some((pattern) => matchesGlob(pattern, incident.cluster))) &&
    (!types || types.includes(incident.type)) &&
    (!severities || severities.includes(incident.severity)) &&
    (!namespaces || namespacesOf(incident).some((name) => namespaces.some((pattern) => matchesGlob(pattern, name))))
  );
}
