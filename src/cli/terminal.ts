/** Controls, which a terminal obeys, and the marks that break a line or turn text around. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Text from a cluster or a person, made safe for one line of a terminal. What is unsafe is spelt out, not dropped. */
export function printable(text: string): string {
  return text.replaceAll(UNPRINTABLE, (mark) =>
    mark === '\n' ? '\\n' : `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** JSON on one line that is safe for a terminal, and parses back to the same value. */
export function printableJson(value: unknown): string {
  return printable(JSON.stringify(value));
}
