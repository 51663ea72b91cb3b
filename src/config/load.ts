import { readFileSync } from 'node:fs';
import { isPair, isScalar, isSeq, LineCounter, parseDocument, visit, type YAMLError } from 'yaml';
import { Failure, messageOf } from '../model/failure.ts';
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
  const document = parseDocument(withPlainSpaces(text), { lineCounter, prettyErrors: false, merge: true });
  const fail = (line: number, problem: string): Failure =>
    new Failure(withoutTokens(`${source}:${line}: ${problem}`).replace(/\s+/g, ' '));

  const [syntax] = document.errors;
  if (syntax) {
    const { line } = lineCounter.linePos(syntax.pos[0]);
    throw fail(line, wordSyntaxError(syntax, text.split('\n')[line - 1] ?? ''));
  }
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      const { line } = lineCounter.linePos(alias.range?.[0] ?? 0);
      throw fail(line, STAR);
    },
    Scalar(_, scalar, ancestors) {
      const { type, source = '', range, value } = scalar;
      // They would become part of a pattern, which would then quietly match nothing.
      if (type === 'PLAIN' && /^[“”„‘’]/.test(source))
        throw fail(lineCounter.linePos(range?.[0] ?? 0).line, `${source} has curly quotes. Use straight ones`);
      // A namespace 007 or a label 1.10 is a name, and would lose its zeros as a number.
      const isName =
        isSeq(ancestors.at(-1)) ||
        ancestors.some((node) => isPair(node) && isScalar(node.key) && node.key.value === 'labels');
      if (isName && typeof value === 'number') scalar.value = source;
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

/** Text that was copied from a web page or a chat has spaces that only look like spaces, or cannot be seen. */
function withPlainSpaces(text: string): string {
  return text.replaceAll(/\p{Zs}/gu, ' ').replaceAll(/[\u200b\u2060\ufeff]/g, '');
}

function wordSyntaxError({ code, message }: YAMLError, line: string): string {
  if (line.trimStart().startsWith('```'))
    return 'this ``` is Markdown, and not YAML. Take out the lines that start with it';
  if (code === 'TAB_AS_INDENT') return 'this line is indented with a tab. YAML takes only spaces';
  return /alias/i.test(message) ? STAR : `this is not valid YAML: ${message}`;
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
