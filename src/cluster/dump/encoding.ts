import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { Bytes } from './bytes.ts';

/** PowerShell's `>` writes UTF-16, with a byte order mark. */
export async function asUtf8(bytes: Bytes): Promise<Bytes> {
  const encoding = getBOMEncoding(await bytes.peek(3)) ?? 'utf-8';
  return encoding === 'utf-8' ? bytes : new Bytes(transcode(bytes, encoding));
}

async function* transcode(bytes: Bytes, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes.rest()) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
