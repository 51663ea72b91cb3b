const MASK = '***';
const PASSWORD = 'pass(?:word|wd|phrase)?2?|pwd';
/** How the name of a setting that holds a credential ends. */
const SECRET = `${PASSWORD}|secret|token|(?:api|access|account|secret|private|client|user|admin|encryption)[-_]?key|credentials?|signature|authorization|\\b(?:sig|key|auth)`;
const QUOTED = String.raw`\\"[^"]{0,4096}\\"|"[^"]{0,4096}"|'[^']{0,4096}'`;

/** The first group of each stays. Every repeat that can fail is bounded, so time grows with the text and no faster. */
const PATTERNS: readonly RegExp[] = [
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[\w\s+/=\\]+/g,
  // A URL's user and password. Digits and then a slash are a port and a path, as in an image with a digest.
  /(:\/\/[^\s:/@]{0,256}:)(?!\d+\/)[^\s"']{1,512}(?=@(?!sha\d))/g,
  /(https?:\/\/)[^\s:/@]{16,512}(?=@)/g,
  /(\w:)[^\s:]{1,512}(?=@(?:tcp|unix)\()/g,
  /((?:authorization\W{1,5}basic|bearer) +)(?=[\w.~+/-]{0,32}[\d=.])[\w.~+/=-]{8,}/gi,
  new RegExp(`((?:${SECRET})=)(?:${QUOTED}|[^\\s,;&"']+)`, 'gi'),
  new RegExp(`((?:${SECRET.replace('|key|', '|')})\\\\?["'] ?: ?)(?:${QUOTED})`, 'gi'),
  // "token: ..." is how Go wraps an error, so with a bare colon only a password counts.
  new RegExp(
    `((?:password|passwd)(?:: ?| = )(?!(?:is|not|no|invalid|failed|unable|error)\\b))(?:${QUOTED}|[^\\s,;}]+)`,
    'gi',
  ),
  new RegExp(`(\\s--?(?:[\\w-]{1,32}-)?(?:${PASSWORD}|token|secret|key) +)(?!-)(?:${QUOTED}|\\S+)`, 'gi'),
  // iscsiadm names a setting, and then gives its value.
  /(password(?:_in)? (?:-v|--value) )\S+/gi,
  // mount.cifs takes user=name%password.
  /(\buser(?:name)?=[^\s,%]{1,256}%)[^\s,]+/gi,
  /\b(eyJ|xox[a-z]-|xapp-|gh[opsu]_|glpat-)[\w.-]{16,}/g,
];

/** Replaces the passwords, keys and tokens in an error message. The rest stays word for word. */
export function maskCredentials(text: string): string {
  return PATTERNS.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), text);
}
