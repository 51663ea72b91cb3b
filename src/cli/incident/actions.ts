import { formatRef } from '../../model/ref.ts';
import { reading } from '../store/reading.ts';
import { columns, print, printable } from '../terminal.ts';
import { markdown } from './markdown.ts';
import { readHistory, utc } from './timeline.ts';

export async function list(): Promise<void> {
  const rows = await reading(({ db }) =>
    db
      .selectFrom('incidents')
      .select(['id', 'opened_at', 'status', 'severity', 'cluster', 'type', 'title'])
      .orderBy('opened_at')
      .orderBy('id')
      .execute(),
  );
  if (rows.length === 0) return print(['No incidents.\n']);
  const header = ['ID', 'OPENED (UTC)', 'STATUS', 'SEVERITY', 'CLUSTER', 'TYPE', 'TITLE'];
  const cells = rows.map((row) => [
    row.id,
    utc(row.opened_at),
    row.status,
    row.severity,
    row.cluster,
    row.type,
    row.title,
  ]);
  await print(columns([header, ...cells]).map((line) => `${line}\n`));
}

export async function show(id: string): Promise<void> {
  const { tracked, lines } = await reading(({ db }) => readHistory(db, id));
  const { facts, status, severity } = tracked;
  const head = [
    facts.title,
    [facts.cluster, facts.type, formatRef(facts.cause), severity, status].join(' · '),
    '',
    facts.explanation,
    '',
  ];
  const timeline = columns([['TIME (UTC)', 'WHAT HAPPENED'], ...lines.map(({ at, text }) => [utc(at), text])]);
  await print([...head.map(printable), ...timeline].map((line) => `${line}\n`));
}

export async function exportMarkdown(id: string): Promise<void> {
  await print([markdown(await reading(({ db }) => readHistory(db, id)))]);
}
