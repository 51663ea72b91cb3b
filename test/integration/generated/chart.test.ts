import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { z } from 'zod';
import { GAUGES } from '../../../src/bot/metrics.ts';
import { FIXES, writesOf } from '../../../src/catalog/fixes.ts';
import { isNamespaced, LEAVE_EVENTS, type Need, READS, REVIEW_ACCESS, ruleOf } from '../../../src/cli/doctor/needs.ts';
import { CUSTOM_FIX_LIMITS } from '../../../src/config/custom-fixes.ts';
import { DURATION_PATTERN } from '../../../src/lib/duration.ts';
import { compareText, groupBy } from '../../../src/lib/order.ts';
import { VERSION } from '../../../src/lib/version.ts';
import { CUSTOM_FIX_COUNTER } from '../../../src/remediations/custom.ts';
import {
  codes,
  CONFIG_SCHEMA,
  expectFile,
  expectSections,
  jsonSchemaOf,
  NOTICE,
  table,
} from '../../support/generated.ts';

const readYaml = (path: string) => parse(readFileSync(path, 'utf8'));
const ALERTS = readYaml('deploy/alerts.yaml').groups.flatMap(({ rules }) => rules);

/** One rule for each API group. */
const merged = (needs: readonly Need[]) =>
  [
    ...groupBy(
      needs.map(({ rule }) => rule),
      ({ apiGroups }) => apiGroups.join(),
    ).values(),
  ].map((rules) => ({
    ...rules[0],
    resources: rules.flatMap(({ resources }) => resources),
  }));

const chartWrite = (write) => ({
  rule: ruleOf(write),
  fields: write.fields,
  namespaced: isNamespaced(write),
  forNamespaces: write.forNamespaces,
});

const { '': everywhere, ...narrow } = Object.fromEntries(groupBy(READS, ({ namespace = '' }) => namespace));
const RULES = {
  read: merged(everywhere),
  readIn: Object.fromEntries(Object.entries(narrow).map(([namespace, needs]) => [namespace, merged(needs)])),
  anyFix: [LEAVE_EVENTS],
  identities: [REVIEW_ACCESS],
  wildcard: FIXES.filter(({ optIn }) => !optIn).map(({ id }) => id),
  fixes: Object.fromEntries(FIXES.map((fix) => [fix.id, writesOf(fix).map(chartWrite)])),
  customFix: { counter: CUSTOM_FIX_COUNTER, ...CUSTOM_FIX_LIMITS },
  setByServer: [
    ['metadata', 'generation'],
    ['metadata', 'managedFields'],
    ['metadata', 'annotations', 'deprecated.daemonset.template.generation'],
  ],
};

test("the chart's rules are those that the code needs", async () => {
  await expectFile('deploy/rules.yaml', `# ${NOTICE}\n${stringify(RULES, { aliasDuplicateObjects: false })}`);
  expect(
    JSON.stringify(RULES, (key, value) => (['fields', 'customFix'].includes(key) ? undefined : value)),
  ).not.toMatch(/"secrets"|configmaps|\/log|\/exec|\/attach|\/proxy|\*/);
});

test("the chart's values are checked, the config among them", async () => {
  const text = z.string();
  const labels = z.record(text, text);
  const anyKeys = z.record(text, z.unknown());
  const keys = (shape: z.ZodRawShape) => z.strictObject(shape).partial();
  const values = jsonSchemaOf(
    keys({
      global: anyKeys,
      image: keys({
        repository: text,
        tag: text,
        pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
        pullSecrets: z.array(text),
      }),
      existingSecret: text.min(1),
      power: keys({ existingSecret: text }),
      replicas: z.int().min(0).max(100),
      store: keys({
        type: z.enum(['sqlite', 'postgres']),
        sqlite: keys({ size: text, storageClass: text, existingClaim: text }),
        postgres: keys({
          existingSecret: text,
          key: text.min(1),
          ca: keys({ secret: text, configMap: text, key: text.min(1) }),
        }),
      }),
      watchdog: keys({
        enabled: z.boolean(),
        after: text.regex(DURATION_PATTERN),
        resources: anyKeys,
        nodeSelector: labels,
      }),
      rbac: keys({ create: z.boolean(), admissionPolicy: z.boolean() }),
      serviceAccount: keys({ create: z.boolean(), name: text, annotations: labels }),
      monitoring: keys({ enabled: z.boolean(), labels }),
      resources: anyKeys,
      podSecurityContext: anyKeys,
      leaveDeadNodeAfterSeconds: z.int().min(0).max(86_400),
      extraEnv: z.array(anyKeys),
      extraVolumes: z.array(anyKeys),
      extraVolumeMounts: z.array(anyKeys),
      initContainers: z.array(anyKeys),
      extraObjects: z.array(anyKeys),
      commonLabels: labels,
      commonAnnotations: labels,
      podAnnotations: labels,
      podLabels: labels,
      priorityClassName: text,
      nodeSelector: labels,
      tolerations: z.array(anyKeys),
      affinity: anyKeys,
    }),
  );
  const { $schema: _, ...config } = structuredClone(CONFIG_SCHEMA);
  // The template asks for the channel, in plainer words.
  delete config.properties.slack.required;
  const schema = { $comment: NOTICE, ...values, properties: { ...values.properties, config } };
  await expectFile('deploy/values.schema.json', `${JSON.stringify(schema, null, 2)}\n`);
});

test("the chart has the package's version", () => {
  expect(readYaml('deploy/Chart.yaml')).toMatchObject({ version: VERSION, appVersion: VERSION });
});

test('the alerts use only metrics that the bot has', () => {
  const used = ALERTS.map(({ expr }) => /stuckbot_\w+/.exec(expr)?.[0]);
  expect(Object.keys(GAUGES)).toEqual(expect.arrayContaining(used));
});

test('the page on deploying lists the rules, the alerts and the metrics', async () => {
  const group = ({ apiGroups }) => (apiGroups.join() ? codes(apiGroups) : 'core');
  const row = (rule) => [group(rule), codes(rule.resources), rule.verbs.join(', ')];
  const accessor = (key: string) => (/^\w+$/.test(key) ? `.${key}` : `[${key}]`);
  const fieldsOf = ({ fields = [] }) => codes(fields.map((keys: string[]) => keys.map(accessor).join('').slice(1)));
  const whenRead = ({ kind, namespace }) =>
    `${kind.optional ? 'optional' : 'required'}${namespace ? `, in \`${namespace}\`` : ''}`;
  const writes = groupBy(
    FIXES.flatMap((fix) => writesOf(fix).map((rule) => ({ id: fix.id, cells: [...row(rule), fieldsOf(rule)] }))),
    ({ cells }) => cells.join(),
  );
  await expectSections('docs/permissions.md', {
    'generated reads': table(
      ['API group', 'Resources', 'Need'],
      [
        ...[...groupBy(READS, whenRead)].flatMap(([when, needs]) =>
          merged(needs).map((rule) => [group(rule), codes(rule.resources), when]),
        ),
        ['each of `watch.groups`', 'all, without `get`', 'optional'],
      ],
    ),
    'generated writes': table(
      ['API group', 'Resources', 'Verb', 'Fields', 'For'],
      [
        ...[...writes.values()]
          .map((uses) => [...uses[0].cells, codes([...new Set(uses.map(({ id }) => id))])])
          .toSorted((a, b) => compareText(a.join(), b.join())),
        [
          'each of `watch.groups`',
          'all',
          'patch',
          '`metadata.finalizers`',
          '`remove-finalizer`, under the admission policy or if one is `removable`',
        ],
        [
          'of a custom fix',
          'its `resource`',
          'patch',
          'its annotations and values, where its labels match',
          'that fix',
        ],
        [...row(LEAVE_EVENTS), '', 'any fix'],
        [...row(REVIEW_ACCESS), '', 'any fix, with `identities`'],
      ],
    ),
  });
  await expectSections('docs/operations.md', {
    'generated alerts': table(
      ['Alert', 'Severity', 'Fires when', 'For'],
      ALERTS.map(({ alert, labels, expr, for: time = '' }) => [alert, labels.severity, `\`${expr}\``, time]),
    ),
    'generated metrics': table(
      ['Gauge', 'Labels', 'Meaning'],
      Object.entries(GAUGES).map(([name, [help, ...labels]]) => [`\`${name}\``, labels.join(', '), help]),
    ),
  });
});
