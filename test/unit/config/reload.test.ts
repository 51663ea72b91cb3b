import { expect, test } from 'vitest';
import { parseConfig } from '../../../src/config/load.ts';
import { planReload } from '../../../src/config/reload.ts';

const config = (keys = {}) => parseConfig(JSON.stringify({ slack: { channel: 'C0ONE' }, ...keys }), 'test.yaml');
const roles = [{ name: 'sre', users: ['U0ONE'], fixes: ['*'] }];
const pagers = { sre: { alertmanager: { urls: ['http://127.0.0.1:9093'] } } };

test.each([
  ['nothing', {}, [], []],
  ['roles', { roles }, ['roles'], []],
  ['roles with the dry run that limits them', { roles, dryRun: true }, [], ['roles', 'dryRun']],
  ['a route to a pager that is not running', { pagers, routes: [{ page: ['sre'] }] }, [], ['routes', 'pagers']],
  ['part of scan', { scan: { schedule: '0 * * * * *', resolveAfter: '9m' } }, ['scan'], ['scan.schedule']],
  ['a key that was absent', { http: {} }, [], ['http']],
])('a change of %s', (_, keys, applied, needsRestart) => {
  const reload = planReload(config(), config(keys));
  expect(reload).toMatchObject({ applied, needsRestart });
  if (applied.length === 0) expect(reload.config).toEqual(config());
});
