/** An error without the names, ids and numbers in it, so that the same fault gives the same text for every object. */
export function errorSignature(error = ''): string {
  return error
    .replace(/^\(combined from similar events\): /, '')
    .replaceAll(/\\?"[^\s"]{0,300}"|\S+/g, (word) => (/^\\?"|[\d/]/.test(word) ? '' : word))
    .replaceAll(/\s+/g, ' ')
    .slice(0, 300);
}
