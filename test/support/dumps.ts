import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { dump } from 'js-yaml';
import { pack } from 'tar-stream';
import { onTestFinished } from 'vitest';
import { ZipFile } from 'yazl';

export type Files = Record<string, string | Buffer>;

/** In kubectl's order of keys. */
export const list = (items: unknown[]) => ({
  apiVersion: 'v1',
  items,
  kind: 'List',
  metadata: { resourceVersion: '' },
});

/** As an API server gives it: the list names the kind, and its items do not. */
export function typedList(kind: string, items: any[] | null, apiVersion = 'v1') {
  return { kind: `${kind}List`, apiVersion, metadata: {}, items: items?.map(bare) ?? null };
}

export const bare = ({ kind: _kind, apiVersion: _apiVersion, ...rest }: any) => rest;

export const json = (value: unknown) => `${JSON.stringify(value, undefined, 4)}\n`;

/** As kubectl prints it. */
export const yaml = (value: unknown) =>
  dump(JSON.parse(JSON.stringify(value)), { sortKeys: true, noArrayIndent: true, lineWidth: -1 });

/** A folder that lasts as long as the test. */
export function folderOf(files: Files): string {
  const folder = mkdtempSync(join(tmpdir(), 'stuckbot-dump-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export const fileOf = (content: string | Buffer, name = 'saved') => join(folderOf({ [name]: content }), name);

export function tarOf(files: Files): Promise<Buffer> {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, content);
  archive.finalize();
  return buffer(archive);
}

export function zipOf(files: Files, compress = true): Promise<Buffer> {
  const archive = new ZipFile();
  for (const [name, content] of Object.entries(files)) archive.addBuffer(Buffer.from(content), name, { compress });
  archive.end();
  return buffer(archive.outputStream);
}
