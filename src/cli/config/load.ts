import { readFileSync } from 'node:fs';
import { isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { Failure, messageOf } from '../../model/failure.ts';
import { explain, wordIssue } from './explain.ts';
import { type Config, configSchema } from './schema.ts';

/** Sections whose entries may all be commented out. Anywhere else, dropping an empty key could widen a role. */
const EMPTY_MEANS_DEFAULT = new Set(Object.keys(configSchema.shape).filter((key) => key !== 'dryRun'));

const STAR = 'YAML reads a value that starts with * as an alias. Put it in quotes, as in "*"';

export function configPath(flag?: string, env: NodeJS.ProcessEnv = process.env): string {
  return flag ?? (env.STUCKBOT_CONFIG || 'stuckbot.yaml');
}

export function loadConfig(path: string): Config {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new Failure(
      missing
        ? `there is no config at ${path}. Write one with "stuckbot init", or name yours with --config or STUCKBOT_CONFIG`
        : `cannot read the config at ${path}: ${messageOf(error)}`,
    );
  }
  return parseConfig(decode(bytes), path);
}

export function parseConfig(text: string, source: string): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const fail = (line: number, problem: string): Failure =>
    new Failure(withoutTokens(`${source}:${line}: ${problem}`).replace(/\s+/g, ' '));

  const [syntax] = document.errors;
  if (syntax) {
    const problem = /alias/i.test(syntax.message) ? STAR : `this is not valid YAML: ${syntax.message}`;
    throw fail(lineCounter.linePos(syntax.pos[0]).line, problem);
  }
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      const { line } = lineCounter.linePos(alias.range?.[0] ?? 0);
      throw fail(line, STAR);
    },
    Pair(_, { key, value }, ancestors) {
      const emptySection = ancestors.length === 2 && isScalar(value) && value.value === null;
      return emptySection && isScalar(key) && EMPTY_MEANS_DEFAULT.has(String(key.value)) ? visit.REMOVE : undefined;
    },
  });

  const data: unknown = document.toJS() ?? {};
  const keyed = typeof data === 'object' && !Array.isArray(data);
  const result = configSchema.safeParse(keyed ? { slack: {}, ...data } : data, { error: wordIssue });
  if (result.success) return result.data;
  const { line, problem } = explain(result.error, document, lineCounter);
  throw fail(line, problem);
}

/** For a complaint that quotes a value, which may be a token that was pasted in the wrong place. */
export function withoutTokens(text: string): string {
  return text.replace(/xox[a-z]-[\w-]+|xapp-[\w-]+/g, '<a token>');
}

function decode(bytes: Buffer): string {
  const utf16le = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] !== 0 && bytes[1] === 0);
  const utf16be = (bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1] !== 0);
  return new TextDecoder(utf16le ? 'utf-16le' : utf16be ? 'utf-16be' : 'utf-8').decode(bytes).replace(/\r\n?/g, '\n');
}
