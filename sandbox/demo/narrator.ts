import type { Style } from '../../src/cli/scan/style.ts';

/** Tells the demo in a terminal. */
export class Narrator {
  readonly #style: Style;
  readonly #print: (line: string) => void;

  constructor(style: Style, print: (line: string) => void) {
    this.#style = style;
    this.#print = print;
  }

  heading(text: string): void {
    this.#print('');
    for (const line of this.#style.wrap(text, 0)) this.#print(this.#style.paint('bold', line));
  }

  say(text: string): void {
    for (const line of this.#style.wrap(text, 2)) this.#print(`  ${this.#style.paint('plain', line)}`);
  }

  /** Never wrapped, so that they can be copied. */
  commands(lines: readonly string[]): void {
    for (const line of lines) this.#print(`  ${this.#style.paint('cyan', line)}`);
  }

  /** What someone sees in Slack. */
  quote(text: string): void {
    const margin = this.#style.paint('dim', '  │ ');
    this.#print('');
    for (const line of text.split('\n')) {
      const indent = '  '.repeat(line.length - line.trimStart().length);
      for (const part of this.#style.wrap(line, 4 + indent.length)) this.#print(`${margin}${indent}${part}`);
    }
  }
}
