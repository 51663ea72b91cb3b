import { type Change, describeChange, impactClauses, impactSentence } from '../../model/impact.ts';
import type { Incident } from '../../model/incident.ts';
import { clip, join, type Markup, type Maybe, md, someLines, time } from './markup.ts';

export function impactLine({ impact }: Incident): Maybe<Markup> {
  const clauses = impactClauses(impact).map(
    ({ text, since }) => md`${clip(text, 200)}${since !== undefined && md` since ${time(since)}`}`,
  );
  return clauses.length > 0 && join(clauses, '; ');
}

/** With no times, for a notification or a list. */
export function impactPreview({ impact }: Incident, limit = 300): Maybe<Markup> {
  const said = impactSentence(impact);
  return said !== '' && clip(said, limit);
}

export function changeLines({ changes = [] }: Incident, most: number, limit: number): Maybe<Markup> {
  const line = (change: Change): Markup => md`Changed ${time(change.at)}: ${clip(describeChange(change), limit)}`;
  return changes.length > 0 && someLines(changes, most, line);
}
