// Slack's date tokens, in the reader's time zone.
const DAY = 86_400_000;
const UNITS = [
  ['day', DAY],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
];
const DATES = {
  date: { dateStyle: 'long' },
  date_short: { dateStyle: 'medium' },
  date_long: { dateStyle: 'full' },
};
const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });

export function formatDate(seconds, format) {
  const date = new Date(seconds * 1000);
  return format.replace(/\{(\w+)\}/g, (whole, token) => expand(token, date) ?? whole);
}

function expand(token, date) {
  if (token === 'time') return date.toLocaleTimeString(undefined, { timeStyle: 'short' });
  if (token === 'time_secs') return date.toLocaleTimeString(undefined, { timeStyle: 'medium' });
  if (token === 'date_num') return date.toLocaleDateString('sv');
  if (token === 'date_slash') return date.toLocaleDateString();
  if (token === 'ago') return ago(date);
  const style = DATES[token.replace(/_pretty$/, '')];
  if (!style) return undefined;
  const days = Math.round((midnightOf(date) - midnightOf(new Date())) / DAY);
  const isNear = token.endsWith('_pretty') && Math.abs(days) <= 1;
  return isNear ? relative.format(days, 'day') : date.toLocaleDateString(undefined, style);
}

const midnightOf = (date) => new Date(date).setHours(0, 0, 0, 0);

function ago(date) {
  const ahead = date - Date.now();
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? UNITS.at(-1);
  return relative.format(Math.trunc(ahead / size), unit);
}
