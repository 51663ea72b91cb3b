import { Bytes } from './bytes.ts';

/** Gives UTF-8 for the UTF-16 that PowerShell's `>` writes, with or without its byte order mark. */
export async function asUtf8(bytes: Bytes): Promise<Bytes> {
  const head = (await bytes.peek(4)).toString('hex', 0, 4);
  if (/^(fffe|(?!00)..00(?!00)..00)/.test(head)) return new Bytes(transcode(bytes, 'utf-16le'));
  if (/^(feff|00(?!00)..00(?!00)..)/.test(head)) return new Bytes(transcode(bytes, 'utf-16be'));
  return bytes;
}

async function* transcode(bytes: Bytes, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes.rest()) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
