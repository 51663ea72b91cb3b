import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect } from 'vitest';
import { z } from 'zod';
import { configSchema } from '../../src/config/schema.ts';

export const NOTICE = 'Made from the code by "npm run generate".';

/** Fails if a file is not what the code says it should be. `npm run generate` writes it instead. */
export function expectFile(path: string, text: string) {
  return expect(text, `${path} is out of date: run "npm run generate"`).toMatchFileSnapshot(resolve(path));
}

/** The same for the parts of a page between `<!-- name -->` and `<!-- /name -->`. */
export function expectSections(path: string, sections: Record<string, string>) {
  let page = readFileSync(path, 'utf8');
  for (const [name, text] of Object.entries(sections)) {
    const section = new RegExp(`(<!-- ${name} -->)[^]*?(<!-- /${name} -->)`);
    expect(page).toMatch(section);
    page = page.replace(section, (_, open, close) => `${open}\n${text}\n${close}`);
  }
  return expectFile(path, page);
}

export function table(head: string[], rows: string[][]) {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(head), `|${'---|'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

export const codes = (words: readonly string[]) => words.map((word) => `\`${word}\``).join(', ');

/** In the draft that editors and Helm know best. */
export const jsonSchemaOf = (schema: z.ZodType): any => z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });

export const CONFIG_SCHEMA = jsonSchemaOf(configSchema);
