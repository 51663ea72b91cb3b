const BY_NAME = new Map([
  ['red_circle', '🔴'],
  ['large_orange_circle', '🟠'],
  ['large_yellow_circle', '🟡'],
  ['large_green_circle', '🟢'],
  ['large_blue_circle', '🔵'],
  ['white_circle', '⚪'],
  ['white_check_mark', '✅'],
  ['x', '❌'],
  ['warning', '⚠️'],
  ['no_entry', '⛔'],
  ['rotating_light', '🚨'],
  ['hourglass_flowing_sand', '⏳'],
  ['eyes', '👀'],
  ['lock', '🔒'],
  ['zzz', '💤'],
]);

/** Slack knows thousands of names. The stand-in knows a few, and otherwise goes by the code points. */
export function emojiOf({ name, unicode = '' }: { name: string; unicode?: string }): string {
  if (!/^[\da-f]{2,5}(-[\da-f]{2,5})*$/i.test(unicode)) return BY_NAME.get(name) ?? `:${name}:`;
  return String.fromCodePoint(...unicode.split('-').map((point) => Number.parseInt(point, 16)));
}
