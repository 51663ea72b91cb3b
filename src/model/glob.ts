/** Whether `pattern` matches all of `text`, where `*` stands for any text and nothing else is special. */
export function matchesGlob(pattern: string, text: string): boolean {
  const literals = pattern.split('*').map((part) => part.replaceAll(/[\\^$.+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${literals.join('.*')}$`, 's').test(text);
}
