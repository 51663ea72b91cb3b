import { styleText } from 'node:util';
import { printable } from '../terminal.ts';

export type Tone = 'plain' | 'bold' | 'dim' | 'red' | 'yellow' | 'green' | 'cyan';

/** How text is put on the screen. All that a report says passes through `paint` or `wrap`, which make it harmless. */
export interface Style {
  paint(tone: Tone, text: string): string;
  /** Lines that fit beside a margin of `indent`. */
  wrap(text: string, indent: number): string[];
}

const WIDEST = 110;
const NARROWEST = 30;

/** Into a pipe, lines are neither coloured nor broken, so that grep finds whole sentences. */
export function styleFor({ isTTY, columns }: { isTTY?: boolean; columns?: number }, env: NodeJS.ProcessEnv): Style {
  const forced = env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : undefined;
  const coloured = !env.NO_COLOR && (forced ?? (isTTY && env.TERM !== 'dumb'));
  const width = isTTY ? Math.min(columns || WIDEST, WIDEST) : Number.POSITIVE_INFINITY;
  return {
    paint: (tone, text) =>
      coloured && tone !== 'plain' ? styleText(tone, printable(text), { validateStream: false }) : printable(text),
    wrap: (text, indent) =>
      wrap(printable(text.trim().replace(/\s*\n\s*|\t/g, ' ')), Math.max(width - indent, NARROWEST)),
  };
}

function wrap(text: string, width: number): string[] {
  const [first = '', ...words] = text.split(' ');
  const lines: string[] = [];
  let line = first;
  for (const word of words) {
    const fits = line.length + 1 + word.length <= width;
    if (!fits) lines.push(line);
    line = fits ? `${line} ${word}` : word;
  }
  return [...lines, line];
}
