import type { IncidentSnapshot } from '../../model/timeline.ts';
import { formatRef } from '../../model/ref.ts';
import { printable } from '../terminal.ts';
import { type History, utc } from './timeline.ts';

/** Escapes styles, links, tables, HTML, mentions and bare addresses. */
function text(raw: string): string {
  return printable(raw)
    .replace(/[\\`*_[\]|~#$]|(?<=\w):(?=\/\/)|(?<=\bwww)\./g, '\\$&')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('@', '@&#8203;')
    .replace(/^(\s*\d*)([-+=.)])/, '$1\\$2');
}

/** The exact text, in a code fence that is longer than any inside it. */
function quoted(raw: string): string {
  const longest = Math.max(2, ...(raw.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${printable(raw)}\n${fence}`;
}

export function markdown({ tracked, lines }: History): string {
  const { facts, status } = tracked;
  const exhibits = lines.flatMap(({ at, exhibit }) => (exhibit ? [{ at, exhibit }] : []));
  const first = exhibits[0]?.exhibit ?? facts;
  const about = {
    Incident: facts.id,
    Cluster: facts.cluster,
    Type: facts.type,
    Cause: formatRef(facts.cause),
    Began: `${utc(first.since)} UTC`,
    Status: status,
  };
  const parts = [
    `# ${text(first.title)}`,
    Object.entries(about)
      .map(([name, value]) => `- **${name}:** ${text(value)}`)
      .join('\n'),
    '## Timeline',
    [
      '| Time (UTC) | What happened |',
      '|---|---|',
      ...lines.map((line) => `| ${utc(line.at)} | ${text(line.text)} |`),
    ].join('\n'),
    '## Evidence',
    ...exhibits.flatMap(({ at, exhibit }) => evidence(at, exhibit)),
  ];
  return `${parts.join('\n\n')}\n`;
}

function evidence(at: number, exhibit: IncidentSnapshot): string[] {
  const chain = exhibit.chain.map(
    (link, depth) =>
      `${'  '.repeat(depth)}- ${text(link.text)}${link.since === undefined ? '' : ` since ${utc(link.since)} UTC`}`,
  );
  const list = (name: string, items: readonly string[]): string =>
    items.length > 0 ? `**${name}:** ${items.map(text).join('; ')}` : '';
  return [
    `### ${utc(at)} UTC: ${text(exhibit.title)}`,
    chain.join('\n'),
    text(exhibit.explanation),
    ...exhibit.evidence.map(({ label, text: said }) => `**${text(label)}**\n\n${quoted(said)}`),
    list('Affected', exhibit.affected),
    list('Offered', exhibit.fixes),
    list('Withheld', exhibit.withheld),
  ].filter(Boolean);
}
