import { describe, expect, test } from 'vitest';
import { INCIDENT_TYPES } from '../../../src/catalog/scanners.ts';
import { formatRef } from '../../../src/model/ref.ts';
import { diagnosisOf, summary } from '../../support/diagnoses.ts';
import { CLAIM_EXAMPLES } from './claim-examples.ts';
import { DRIVER_EXAMPLES } from './driver-examples.ts';
import { NODE_EXAMPLES } from './node-examples.ts';
import { POD_EXAMPLES } from './pod-examples.ts';
import { REPORT_EXAMPLES } from './report-examples.ts';
import { SCHEDULING_EXAMPLES } from './scheduling-examples.ts';
import { TANGLE_EXAMPLES } from './tangle-examples.ts';
import { VOLUME_EXAMPLES } from './volume-examples.ts';
import { WAIT_EXAMPLES } from './wait-examples.ts';

const TOPICS = {
  nodes: NODE_EXAMPLES,
  volumes: VOLUME_EXAMPLES,
  claims: CLAIM_EXAMPLES,
  'pods and namespaces': POD_EXAMPLES,
  tangles: TANGLE_EXAMPLES,
  scheduling: SCHEDULING_EXAMPLES,
  drivers: DRIVER_EXAMPLES,
  waits: WAIT_EXAMPLES,
  'from bug reports': REPORT_EXAMPLES,
};

describe.each(Object.entries(TOPICS))('%s', (_topic, examples) => {
  test.each(examples)('$name', ({ objects, unread, incidents, says = [], affects = [], reason, expects = [] }) => {
    const { incidents: found, expected } = diagnosisOf(objects, { unread });

    expect(found.map(summary).sort()).toEqual(incidents);
    expect(expected.map(({ object, rule }) => `${formatRef(object)} ${rule}`)).toEqual(
      expect.arrayContaining([...expects]),
    );
    const [worst] = found;
    if (reason) expect(worst.reason).toBe(reason);
    for (const words of says) expect(`${worst.title} ${worst.explanation} ${worst.advice}`).toContain(words);
    for (const ref of affects) expect(worst.affected.map(formatRef)).toContain(ref);
    for (const { title, explanation, advice, chain, commands, harm } of found) {
      expect([title, explanation, advice, harm, ...commands, ...chain.map(({ text }) => text)].join('\n')).not.toMatch(
        /undefined|NaN|\[object| {2}|\(\)/,
      );
      expect(harm ?? 'Do not').toMatch(/^Do not/);
      expect(advice).not.toMatch(/evicted-\d/);
    }
  });
});

test('every incident type has an example', () => {
  const types = Object.values(TOPICS).flatMap((examples) =>
    examples.flatMap(({ incidents }) => incidents.map((each) => each.split(' ')[0])),
  );
  expect(new Set(types)).toEqual(new Set(INCIDENT_TYPES));
});
