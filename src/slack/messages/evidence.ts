import type { Evidence, Incident } from '../../model/incident.ts';
import { clip, code, type Markup, type Maybe, md } from './markup.ts';

/** About six lines on a phone. */
const MAX_QUOTE = 260;

/** An error before anything else, and nothing that the title or the chain already says. Beside a fix, only an error. */
export function bestEvidence({ evidence, title, chain }: Incident, hasFix: boolean): Evidence | undefined {
  const said = [title, ...chain.map(({ text }) => text)].join('\n');
  const news = evidence.filter(({ text }) => !said.includes(text));
  return news.find(({ label }) => /error/i.test(label)) ?? (hasFix ? undefined : news[0]);
}

export function evidenceLine(evidence: Evidence | undefined): Maybe<Markup> {
  return evidence && md`${clip(evidence.label, 40)}: ${code(withoutMiddle(evidence.text), MAX_QUOTE + 40)}`;
}

/** Each caller puts its own words before an error, so the cause is near the end. */
function withoutMiddle(text: string): string {
  const letters = Array.from(text);
  if (letters.length <= MAX_QUOTE) return text;
  const start = Math.floor(MAX_QUOTE / 4);
  return `${letters.slice(0, start).join('')} … ${letters.slice(start - MAX_QUOTE).join('')}`;
}
