import { readdirSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { record } from '../../../src/audit/log.ts';
import { READS } from '../../../src/cli/doctor/needs.ts';
import { MINUTE } from '../../../src/lib/duration.ts';
import { startSlack } from '../../../sandbox/slack/start.ts';
import { openStore } from '../../../src/store/store.ts';
import { apiServerForSuite, readRules, testProxy } from '../../support/live.ts';
import { CHANNELS, GROUPS, ON_CALL_ROLE, USERS } from '../../support/on-call.ts';
import { query, startPostgres } from '../../support/postgres.ts';
import { PAGERDUTY_KEY, startPagerDuty } from '../../support/pagerduty.ts';
import { noControlPlane } from '../../support/programs.ts';
import { installation, stuckbot } from '../../support/stuckbot.ts';

const postgres = await startPostgres();
const STUCKBOT_AUDIT_KEY = 'a-key-that-is-long-enough';

describe.skipIf(await noControlPlane())('doctor', () => {
  let plane;
  apiServerForSuite((started) => (plane = started));

  async function prepare(config = {}, slackOptions = {}) {
    const slack = await startSlack(slackOptions);
    const pagers = { sre: { pagerduty: { keyEnv: 'PAGERDUTY_KEY', url: (await startPagerDuty()).url } } };
    const routes = [...(config.routes ?? []), { page: ['sre'] }];
    const { folder, env, remove } = installation({ slack: { channel: CHANNELS.incidents }, pagers, ...config, routes });
    onTestFinished(() => slack.stop().then(remove));
    const doctor = async (changes = {}) => {
      const ended = await stuckbot(['doctor'], {
        ...env,
        ...slack.env,
        KUBECONFIG: plane.kubeconfig,
        STUCKBOT_AUDIT_KEY,
        PAGERDUTY_KEY,
        ...changes,
      });
      expect(ended.stderr).toBe('');
      const lines = (state: string) => ended.stdout.split('\n').filter((line) => line.startsWith(`  ${state}`));
      return { ...ended, failures: lines('fail'), warnings: lines('warn') };
    };
    return { slack, folder, env, doctor };
  }

  const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

  test('passes a sound set-up, and makes, posts and writes nothing', async () => {
    const { slack, folder, doctor } = await prepare({ roles: [ON_CALL_ROLE] });

    expect(await doctor()).toMatchObject({ code: 0, failures: [], stdout: expect.stringMatching(/Ready to run\.\n$/) });
    expect(await doctor({ STUCKBOT_AUDIT_KEY: '' })).toMatchObject({ code: 0, warnings: matching(/No audit key/) });
    expect(readdirSync(folder)).toEqual(['stuckbot.yaml']);
    expect(slack.posts()).toEqual([]);
    expect((await plane.writes()).filter(({ resource }) => resource !== 'selfsubjectaccessreviews')).toEqual([]);
  });

  test('names every mistake in one go', async () => {
    const { doctor } = await prepare({
      clusters: [{ name: 'prod', context: 'prdo' }, { name: 'staging' }],
      routes: [{ channel: CHANNELS.general }, { channel: 'C0NOWHERE', mention: 'S0NOWHERE' }],
      roles: [
        { name: 'oncall', users: [USERS.firstOnCall, USERS.guest, 'U0NOBODY'], groups: [GROUPS.storage], fixes: ['*'] },
      ],
    });
    const { code, stdout, failures, warnings } = await doctor({
      SLACK_APP_TOKEN: 'xapp-wrong-secret',
      STUCKBOT_DATABASE: '/dev/null/stuckbot.db',
      STUCKBOT_AUDIT_KEY: 'short',
    });

    expect(failures).toEqual(
      matching(
        /refused SLACK_APP_TOKEN.*connections:write/,
        /routes\[0\].channel.*\/invite/,
        /routes\[1\].channel.*C0NOWHERE/,
        /Guest.* is a guest/,
        /U0NOBODY.*Copy member ID/,
        /routes\[1\].mention.*Copy group ID/,
        /prdo/,
        /cannot be written.*STUCKBOT_DATABASE/,
        /audit key.*shorter/,
      ),
    );
    expect(warnings).toEqual(matching(/has 0 members/, /need 2 people.* to 1\./, /Nothing would wake anyone/));
    expect(stdout).toMatch(/Cluster staging\n {2}ok/);
    expect(stdout).not.toContain('wrong-secret');
    expect(code).toBe(1);
  });

  test('goes on past a broken config and a missing token', async () => {
    const { doctor } = await prepare({ role: [] });
    const { code, stdout, failures } = await doctor({ SLACK_BOT_TOKEN: '' });

    expect(failures).toEqual(matching(/Did you mean "roles"/, /SLACK_BOT_TOKEN is not set/));
    expect(stdout).toMatch(/SLACK_APP_TOKEN works.*can be made/s);
    expect(code).toBe(1);
  });

  test('names missing scopes', async () => {
    const { doctor } = await prepare({}, { scopes: ['commands', 'users:read', 'usergroups:read', 'groups:read'] });

    expect(await doctor()).toMatchObject({
      failures: matching(/lacks chat:write and channels:read.*reinstall/),
      warnings: matching(/would not say whether stuckbot is in/),
    });
  });

  test('asks for the reads of kinds that are served, and the writes of the fixes on this cluster', async () => {
    const { doctor } = await prepare({
      roles: [
        { ...ON_CALL_ROLE, fixes: ['drain-node', 'fence-node'] },
        { ...ON_CALL_ROLE, name: 'elsewhere', clusters: ['staging-*'], logs: true },
        { ...ON_CALL_ROLE, name: 'shop', fixes: [], namespaces: ['shop', 'shop-*'], logs: true },
      ],
      identities: { [USERS.firstOnCall]: { user: 'first' } },
      watch: { groups: ['autoscaling', 'batch', 'typo.test'] },
    });
    const readable = READS.flatMap(({ rule }) => rule.resources).filter(
      (name) => !/^(leases|machines|pods)$/.test(name),
    );
    const rules = [...readRules(...readable), { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list'] }];

    const { failures, warnings } = await doctor({ KUBECONFIG: await plane.limitedUser('half', rules) });
    expect(warnings.filter((line) => line.includes('watch.groups'))).toEqual(
      matching(/horizontalpodautoscalers.*\["autoscaling"\], resources: \["\*"\]/, /typo.test.*no such API group/),
    );
    expect(warnings).toContainEqual(
      expect.stringMatching(/More could be checked .* leases. Add to a Role in kube-system/),
    );
    expect(failures).toEqual(
      matching(
        /may not get, list and watch leases, for scans. Add to a Role in kube-node-lease/,
        /may not watch pods.*\{ apiGroups: \[""\], resources: \[pods\], verbs: \[watch\] \}$/,
        /may not patch nodes, for fence-node and drain-node/,
        /may not create pods\/eviction, for drain-node/,
        /may not create events/,
        /may not create subjectaccessreviews, for identities/,
        /may not get pods\/log, for logs. Add to a Role in shop:/,
      ),
    );
  });

  test('names the groups that run pods and are not read', async () => {
    const owners = { mine: 'acme.io/v1', known: 'postgresql.cnpg.io/v1', watched: 'watched.io/v1' };
    for (const [name, apiVersion] of Object.entries(owners)) {
      const ownerReferences = [{ apiVersion, kind: 'Cluster', name, uid: name }];
      const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: name }] } };
      const spec = { replicas: 0, selector: { matchLabels: { name } }, template };
      const body = { metadata: { name, ownerReferences }, spec };
      await plane.api.call({ method: 'POST', path: '/apis/apps/v1/namespaces/default/deployments', body });
    }
    const { doctor } = await prepare({ watch: { groups: ['watched.io'] } });

    expect((await doctor()).warnings).toContainEqual(
      expect.stringMatching(/of acme.io run pods.*watch: \{ groups: \[watched.io, acme.io\] \}$/),
    );
  });

  test('tries the identity of each mapped person', async () => {
    const { doctor } = await prepare({
      clusters: [{ name: 'prod' }],
      roles: [{ ...ON_CALL_ROLE, fixes: ['drain-node'] }],
      identities: {
        [USERS.firstOnCall]: {
          user: 'nobody',
          clusters: { prod: { user: 'first', groups: ['system:masters'], uid: '7', extra: { oid: 'abc' } } },
        },
        [USERS.secondOnCall]: { user: 'second' },
      },
    });
    const { stdout, warnings } = await doctor();
    expect(stdout).toContain('(first) may do all that the fixes need');
    expect(warnings.join()).toMatch(/\(second\) may not patch nodes and create pods\/eviction.*drain-node/);
  });

  test('notices a wrong clock', async () => {
    const [{ doctor }, proxy] = await Promise.all([prepare(), testProxy(plane)]);
    proxy.skew = 20.5 * MINUTE;

    expect((await doctor({ KUBECONFIG: proxy.kubeconfig })).failures).toEqual(matching(/clock is 20m.* behind.*NTP/));
  });

  test('notices that a signed log has lost its key', async () => {
    const { env, doctor } = await prepare();
    const store = await openStore(env.STUCKBOT_DATABASE, { auditKey: STUCKBOT_AUDIT_KEY });
    await store.transaction((tx) => record(tx, { action: 'bot.started' }));
    await store.close();

    expect((await doctor({ STUCKBOT_AUDIT_KEY: '' })).failures).toEqual(matching(/signed, but no key is set/));
    expect(await doctor()).toMatchObject({ code: 0 });
  });

  test.skipIf(!postgres)('leaves an empty PostgreSQL database empty, and keeps its password to itself', async () => {
    const { doctor } = await prepare();
    const url = await postgres!.newDatabase();

    expect(await doctor({ STUCKBOT_DATABASE: url })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('will set it up'),
    });
    expect(await query(url, "select * from pg_tables where schemaname = 'public'")).toEqual([]);
    const refused = await doctor({ STUCKBOT_DATABASE: url.replace(postgres!.password, 'wrong-secret') });
    expect(refused.failures).toEqual(matching(/password authentication failed.*Check STUCKBOT_DATABASE/));
    expect(refused.stdout).not.toContain('wrong-secret');
  });
});
