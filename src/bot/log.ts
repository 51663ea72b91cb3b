import { type Logger, pino } from 'pino';

const SECRET_VARIABLE = /^(SLACK_.*(TOKEN|SECRET)|STUCKBOT_AUDIT_KEY|RANCHER_SECRET_KEY)$/;
const SLACK_TOKEN = /\b(xox[a-z]|xapp)-[\w-]+/g;
const SHORTEST_SECRET = 8;

/** JSON lines on standard output or in a file, written at once so that a kill loses none. */
export function createLog(env: NodeJS.ProcessEnv, file?: string): Logger {
  const secrets = Object.entries(env).flatMap(([name, value = '']) =>
    SECRET_VARIABLE.test(name) && value.length >= SHORTEST_SECRET ? [value] : [],
  );
  // We log no secrets, but a library can put one in an error.
  const streamWrite = (line: string): string =>
    secrets.reduce((text, secret) => text.replaceAll(secret, '[secret]'), line).replace(SLACK_TOKEN, '[secret]');
  return pino(
    {
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      hooks: { streamWrite },
    },
    pino.destination({ dest: file ?? 1, sync: true }),
  );
}
