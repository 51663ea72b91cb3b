import { createWriteStream, existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { CATALOG } from '../../catalog/catalog.ts';
import { readDump } from '../../cluster/dump/read-dump.ts';
import { DumpWriter } from '../../cluster/dump/writer.ts';
import type { OnRead } from '../../cluster/kind.ts';
import { Alert } from '../../cluster/records/alerts.ts';
import { known } from '../../cluster/view.ts';
import { Failure, messageOf } from '../../lib/failure.ts';
import { count, listed } from '../../lib/words.ts';
import { shellQuote } from '../../model/kubectl.ts';
import { tuneHeapForSpeed } from '../heap.ts';
import { withProgress } from '../progress.ts';
import { configOf, type Read, readLive, type ScanSource, targetOf } from '../scan/sources.ts';
import { parseTime } from '../scan/time.ts';
import { PIPE, withTemporaryFolder } from '../store/files.ts';
import { print, printable } from '../terminal.ts';

export interface DumpCommandOptions extends Omit<ScanSource, 'now' | 'onRead'> {
  readonly now?: string;
}

export async function dump(file: string, options: DumpCommandOptions): Promise<void> {
  if (file !== PIPE && existsSync(file))
    throw new Failure(`${printable(file)} exists, and was left as it is. Name another file.`);
  tuneHeapForSpeed();
  const writer = new DumpWriter();
  const { view, ...about } = await withProgress((progress) =>
    read(options, (kind, object, slim) => {
      const keep = (): ReturnType<typeof slim> => writer.onRead(kind, object, slim);
      return progress ? progress(kind, object, keep) : keep();
    }),
  );
  const text = writer.text(view, about);
  if (file === PIPE) return print(text);
  await save(file, text);
  const objects = view.kinds.reduce((sum, kind) => sum + known(view.list(kind)).length, 0);
  const unread = view.unread().flatMap(({ kind, optional }) => (optional ? [] : kind));
  const lines = [
    `Wrote ${count(objects, 'object')} of ${about.cluster} to ${file}. It has names, labels, images and error messages.`,
    ...(unread.length > 0 ? [`Not read: ${listed(unread, 8)}.`] : []),
    `Read it with: stuckbot scan --from ${shellQuote(file)}`,
  ];
  await print(lines.map((line) => `${printable(line)}\n`));
}

async function read({ now: time, ...source }: DumpCommandOptions, onRead: OnRead): Promise<Read> {
  const now = time === undefined ? undefined : parseTime(time);
  const config = await configOf(source);
  const target = targetOf(config, source);
  if (source.from === undefined) {
    if (target.rancher)
      throw new Failure(`${target.name} is a Rancher 1.x environment. Only Kubernetes can be dumped.`);
    return readLive(target, config, { ...source, now, onRead });
  }
  const {
    view,
    cluster = 'dump',
    skipped,
    remarks,
  } = await readDump(source.from, [...CATALOG.kinds, Alert], { now, onRead });
  if (!view) throw new Failure(`${printable(source.from)} has no Kubernetes objects.`);
  return { view, cluster: source.cluster ?? cluster, skipped, remarks };
}

/** The file appears whole or not at all, and only its owner can read it. */
async function save(file: string, text: Iterable<string>): Promise<void> {
  try {
    await withTemporaryFolder(dirname(file), async (folder) => {
      const draft = join(folder, 'dump');
      const encoder = file.endsWith('.gz') ? createGzip() : new PassThrough();
      await pipeline(text, encoder, createWriteStream(draft, { mode: 0o600 }));
      await rename(draft, file);
    });
  } catch (error) {
    throw new Failure(printable(`${file} could not be written: ${messageOf(error)}`));
  }
}
