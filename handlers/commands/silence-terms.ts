import { DAY } from '../../src/model/duration.ts';
import { TOPICS } from '../../src/model/incident.ts';
import type { SilenceScope } from '../../src/model/silence.ts';
import { suggest } from '../../src/model/suggest.ts';
import { normalize, durationOf, kindOf, topicOf } from './typed.ts';

const LONGEST = 30 * DAY;
const MAX_TERM = 300;

export interface Known {
  readonly clusters: readonly string[];
  readonly types: readonly string[];
}

export interface SilenceRequest {
  readonly scope: SilenceScope;
  readonly duration: number;
  readonly reason: string;
}

/** Reads `<what…> <duration> <reason…>`. A string says what is wrong with it. */
export function parseSilence(args: readonly string[], known: Known): SilenceRequest | string {
  const words = [...args];
  const number = words.findIndex(
    (word, index) => /^[\d.]+$/.test(word) && durationOf(word + words[index + 1]) !== undefined,
  );
  let at = words.findIndex((word, index) => index > 0 && durationOf(word) !== undefined);
  if (number > 0 && (at < 0 || number < at)) {
    words.splice(number, 2, `${words[number]}${words[number + 1]}`);
    at = number;
  }
  if (at < 0) return 'Say what to silence, and for how long.';
  const duration = durationOf(words[at] ?? '') ?? 0;
  if (duration <= 0) return 'A silence must last longer than 0. To end one, use /stuck unsilence.';
  if (duration > LONGEST)
    return 'A silence lasts at most 30 days. To silence something permanently, use "ignore" in the config.';
  const reason = words.slice(at + 1).join(' ');
  if (!reason) return 'Give a reason, for whoever is on call next.';
  const scope = parseScope(words.slice(0, at), known);
  return typeof scope === 'string' ? scope : { scope, duration, reason };
}

export function parseScope(words: readonly string[], known: Known): SilenceScope | string {
  const terms = words.map(normalize).filter((word) => word && !['for', 'on', 'in'].includes(word));
  if (terms.length === 0) return 'Say what to silence.';
  let scope: SilenceScope = {};
  while (terms.length > 0) {
    const term = terms.shift() ?? '';
    // `node worker-2` is one term, but `nodes prod` is two.
    const next = terms[0];
    const takesNext = next !== undefined && (term === 'cluster' || (kindOf(term) && !clusterNamed(next, known)));
    const part = parseTerm(takesNext ? `${term}:${terms.shift()}` : term, known);
    if (typeof part === 'string') return part;
    if (Object.keys(part).some((key) => key in scope))
      return 'A silence takes one of each: name, namespace, type and cluster. Use * for several names.';
    scope = { ...scope, ...part };
  }
  return scope;
}

function parseTerm(term: string, known: Known): SilenceScope | string {
  if (term.length > MAX_TERM) return 'That name is longer than any in a cluster.';
  if (['all', 'everything', '*'].includes(term)) return {};
  const [, key = '', value = ''] = /^([a-z]+)[:=/](.+)$/.exec(term) ?? [];
  const kind = kindOf(key);
  if (kind === 'namespace') return { namespace: value };
  if (kind) return { kind, name: value };
  if (key === 'cluster') {
    const cluster = value.includes('*') ? value : clusterNamed(value, known);
    return cluster ? { cluster } : unknown('cluster', value, known.clusters);
  }
  const types = [...known.types, ...TOPICS];
  if (key === 'type')
    return types.includes(value) || value.includes('*') ? { type: value } : unknown('incident type', value, types);
  const cluster = clusterNamed(term, known);
  if (cluster) return { cluster };
  const type = known.types.includes(term) ? term : topicOf(term);
  return type ? { type } : { name: term };
}

function clusterNamed(word: string, { clusters }: Known): string | undefined {
  return clusters.find((name) => name.toLowerCase() === word);
}

function unknown(what: string, typed: string, names: readonly string[]): string {
  const meant = suggest(typed, names);
  return `There is no ${what} "${typed}".${meant ? ` Did you mean "${meant}"?` : ''}`;
}
