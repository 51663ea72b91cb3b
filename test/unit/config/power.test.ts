import { expect, test } from 'vitest';
import { parseConfig } from '../../../src/config/load.ts';
import { powerAccess } from '../../../src/config/power.ts';

const parse = (rule: string) =>
  parseConfig(`slack: { channel: C0123ABCD }\npower:\n  - { nodes: ["*"], agent: fence_ipmilan, ${rule} }`, 'c.yaml')
    .power;

test('numbers and flags become text', () => {
  expect(parse('options: { ip: "{node}.bmc", ipport: 623, ssl: true }')[0].options).toEqual({
    ip: '{node}.bmc',
    ipport: '623',
    ssl: 'true',
  });
});

test.each([
  ['options: { action: reboot }', 'would set the action'],
  ['options: { Action: reboot }', 'would set the action'],
  ['options: { option: reboot }', 'would set the action'],
  ['secrets: { action: ACTION }', 'would set the action'],
  ['options: { "action=reboot #": x }', 'must be the name of an option'],
  ['options: { missing-as-off: 1 }', 'though it may be running'],
  ['options: { ip: "a\\naction=reboot" }', 'line break'],
  ['options: { ip: "a\\raction=reboot" }', 'line break'],
  ['options: { ip: "{name}.bmc" }', 'unknown placeholder {name}'],
  ['options: { password: hunter2 }', 'is a secret'],
  ['options: { secret-key: hunter2 }', 'is a secret'],
  ['secrets: { password: hunter2 }', 'must be the name of an environment variable'],
  ['options: { ip: a }, secrets: { ip: IP }', 'is also in options'],
])('%s is refused, and no secret is quoted', (rule, problem) => {
  expect(() => parse(rule)).toThrow(problem);
  expect(() => parse(rule)).not.toThrow('hunter2');
});

test('an entry serves only its own clusters', () => {
  const rules = parse('clusters: ["prod-*"]');
  expect(powerAccess({ power: rules }, 'prod-1', {}).rules).toHaveLength(1);
  expect(powerAccess({ power: rules }, 'staging', {}).rules).toEqual([]);
});

test("an agent gets a cloud's credentials and the proxy, and none of stuckbot's secrets", () => {
  const config = parseConfig(
    `slack: { channel: C0123ABCD }
power: [{ nodes: ["*"], agent: fence_aws, secrets: { password: BMC } }]
pagers:
  duty: { pagerduty: { keyEnv: DUTY } }
  alerts: { alertmanager: { urls: ["https://alerts.example"], authorizationEnv: ALERTS } }
heartbeat: { urlEnv: PING }
clusters: [{ name: old, rancher: { url: "https://rancher.example", accessKeyEnv: OLD_ID, secretKeyEnv: OLD_KEY } }]`,
    'c.yaml',
  );
  const envOf = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, 'x']));
  const named = envOf('BMC BMC_FILE DUTY DUTY_FILE ALERTS PING OLD_ID OLD_KEY');
  const own = envOf('SLACK_BOT_TOKEN STUCKBOT_DATABASE PGPASSWORD RANCHER_SECRET_KEY KUBECONFIG');
  const cloud = envOf(
    'PATH HOME HTTPS_PROXY AWS_SECRET_ACCESS_KEY AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CLIENT_SECRET GOOGLE_APPLICATION_CREDENTIALS',
  );
  expect(powerAccess(config, 'prod', { ...named, ...own, ...cloud }).env).toEqual(cloud);
});
