import { execFileSync } from 'node:child_process';
import dns from 'node:dns';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { managedFolder } from '../../../sandbox/child-process.ts';
import { checkStore } from '../../../src/cli/doctor/store.ts';
import { openEngine } from '../../../src/store/location.ts';
import { startPostgres, TLS_ONLY_DATABASE } from '../../support/postgres.ts';
import { programsOrSkip } from '../../support/programs.ts';

const tools = await programsOrSkip({ id: 'openssl', programs: ['openssl'], packages: ['openssl'] });
const folder = await managedFolder('stuckbot-keys-');
afterAll(() => folder.remove());

function certificate(name: string, more = '') {
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -out ${name}.crt -subj /CN=${name}${more}`;
  execFileSync(tools!.openssl, request.split(' '), { cwd: folder.path, stdio: 'pipe' });
  const [cert, key] = ['crt', 'key'].map((ending) => readFileSync(join(folder.path, `${name}.${ending}`), 'utf8'));
  return { cert, key };
}

if (tools) for (const name of ['ca', 'other']) certificate(name);
const [CA, OTHER_CA] = ['ca.crt', 'other.crt'].map((name) => join(folder.path, name));
const [secure, plain] = tools
  ? await Promise.all([
      startPostgres(certificate('db.test', ' -CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:db.test')),
      startPostgres(),
    ])
  : [];
const urls = { secure: await secure?.newDatabase(), plain: await plain?.newDatabase() };

const urlOf = (server: string, host: string, options = '') => urls[server].replace('127.0.0.1', host) + options;

async function isEncrypted(url: string) {
  const engine = await openEngine(url, true);
  const query = sql<{ ssl: boolean }>`select ssl from pg_stat_ssl where pid = pg_backend_pid()`;
  return (await query.execute(engine.db).finally(() => engine.close())).rows[0].ssl;
}

describe.skipIf(!secure)('the connection to PostgreSQL', () => {
  // Every name leads to loopback, so that the servers can stand for remote ones.
  beforeEach(() => {
    const { lookup } = dns;
    vi.spyOn(dns, 'lookup').mockImplementation((_, options, done) => lookup('127.0.0.1', options, done));
  });
  afterEach(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
  });
  const setEnv = (env: object) => Object.entries(env).forEach(([name, value]) => vi.stubEnv(name, value));

  test.each([
    ['db.test', `?sslrootcert=${CA}`, {}, true],
    ['db.test', '', { PGSSLROOTCERT: CA }, true],
    ['db.test', '?sslmode=require', { PGSSLROOTCERT: CA }, true],
    ['db.test', `?sslrootcert=${CA}`, { PGSSLROOTCERT: OTHER_CA }, true],
    ['alias.test', `?sslrootcert=${CA}&sslmode=verify-ca&uselibpqcompat=true`, {}, true],
    ['db.test', '?sslmode=no-verify', {}, true],
    ['db.test', '?ssl=no-verify', {}, true],
    ['db.test', '?sslmode=disable', { PGSSLROOTCERT: '/missing' }, false],
    ['db.test', '', { PGSSLMODE: 'disable' }, false],
    ['127.0.0.1', '', {}, false],
    ['localhost', '', { PGSSLROOTCERT: CA }, false],
  ])('case %#, to %s, is encrypted or not as asked', async (host, options, env, encrypted) => {
    setEnv(env);
    const warn = vi.spyOn(process, 'emitWarning');
    expect(await isEncrypted(urlOf('secure', host, options))).toBe(encrypted);
    expect(warn).not.toHaveBeenCalled();
  });

  test.each([
    ['plain', 'db.test', '', /does not offer TLS.*sslmode=disable/],
    ['plain', 'localhost', '?host=db.test', /does not offer TLS/],
    ['secure', 'db.test', '', /certificate authority.*sslrootcert=/],
    ['secure', 'db.test', '?sslmode=require', /certificate authority.*sslrootcert=/],
    ['secure', 'db.test', '?sslrootcert=system', /certificate authority.*sslrootcert=/],
    ['secure', 'db.test', `?sslrootcert=${OTHER_CA}`, /certificate authority.*sslrootcert=/],
    ['secure', 'alias.test', `?sslrootcert=${CA}`, /DNS:db\.test.*another host name/],
    ['secure', 'db.test', '?sslrootcert=/missing.crt', /missing\.crt.*sslrootcert/],
    ['secure', 'db.test', '?sslmode=disabled', /sslmode "disabled".*verify-full/],
    ['secure', 'a.test:5432,b.test', '', /several hosts/],
    ['secure', 'a.test,b.test', '', /several hosts/],
    ['secure', 'db.test', '?host=a.test,b.test', /several hosts/],
  ])('case %#, to a %s server at %s, fails with its cause and the way out', async (server, host, options, cause) => {
    const { message } = await isEncrypted(urlOf(server, host, options)).catch((error) => error);
    expect(message).toMatch(cause);
    expect(message).not.toMatch(new RegExp(`\n|password|${secure!.password}|${plain!.password}`));
  });

  test('a server that takes only TLS is not blamed on the password', async () => {
    const url = urlOf('secure', '127.0.0.1').replace(/\w+$/, TLS_ONLY_DATABASE);
    await expect(isEncrypted(url)).rejects.toThrow(/sslmode=verify-full/);
  });

  test.each([
    ['db.test', `?sslrootcert=${CA}`, 'ok', /uses TLS, and the server's certificate is verified/],
    ['db.test', '?sslmode=no-verify', 'warn', /certificate is not verified/],
    ['db.test', '?sslmode=disable', 'warn', /not encrypted/],
    ['127.0.0.1', '', 'ok', /stays on this machine/],
  ])('case %#, doctor says how it is protected', async (host, options, state, text) => {
    expect(await checkStore({ STUCKBOT_DATABASE: urlOf('secure', host, options) })).toContainEqual({
      state,
      text: expect.stringMatching(text),
    });
  });
});
