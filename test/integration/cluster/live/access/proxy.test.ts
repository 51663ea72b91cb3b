import { describe, expect, it } from 'vitest';
import { proxyFor } from '../../../../../src/cluster/live/access/proxy.ts';

const chosen = (target: string, env: Record<string, string>) => proxyFor(new URL(target), env)?.href;

describe('choosing a proxy', () => {
  it('goes by the scheme, in either spelling of the variable', () => {
    const env = { https_proxy: 'secure.test:3128', HTTP_PROXY: 'http://plain.test:8080' };
    expect(chosen('https://api.test', env)).toBe('http://secure.test:3128/');
    expect(chosen('wss://api.test', env)).toBe('http://secure.test:3128/');
    expect(chosen('http://api.test', env)).toBe('http://plain.test:8080/');
    expect(chosen('https://api.test', { HTTP_PROXY: 'plain.test' })).toBeUndefined();
  });

  it.each([
    ['https://localhost:6443', '', false],
    ['https://127.0.0.2', '', false],
    ['https://[::1]:6443', '', false],
    ['https://api.corp.test', '', true],
    ['https://api.corp.test', '*', false],
    ['https://api.corp.test', 'other.test, CORP.test', false],
    ['https://corp.test', 'corp.test', false],
    ['https://corp.test', '.corp.test', true],
    ['https://api.corp.test', '*.corp.test', false],
    ['https://notcorp.test', 'corp.test', true],
    ['https://api.test', 'api.test:443', false],
    ['https://api.test:6443', 'api.test:443', true],
    ['https://192.0.2.1', '192.0.2.0/24', false],
    ['https://198.51.100.1', '192.0.2.0/24', true],
    ['https://192.0.2.1', '2.1', true],
    ['https://192.0.2.1', '192.0.2.0/99,nonsense/,', true],
    ['https://[2001:db8::1]', '2001:db8::/32', false],
    ['https://[2001:db8::1]', '2001:db8::1', false],
    ['https://[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
  ])('%s with NO_PROXY "%s" is proxied: %s', (target, NO_PROXY, proxied) => {
    expect(chosen(target, { HTTPS_PROXY: 'proxy.test', NO_PROXY }) !== undefined).toBe(proxied);
  });

  it('refuses a wrong address without showing its password', () => {
    expect(() => chosen('https://api.test', { HTTPS_PROXY: 'ftp://me:hunter2@proxy.test' })).toThrow(
      /^HTTPS_PROXY is not a proxy's address(?!.*hunter2)/,
    );
  });
});
