import { expect, test, vi } from 'vitest';
import { unfenceNode } from '../../../src/remediations/fixes/unfence-node.ts';
import { diagnosisOf } from '../../support/diagnoses.ts';
import { node } from '../../support/objects.ts';

test('a fix that names an object twice is offered once', () => {
  vi.spyOn(unfenceNode.suits, 'node-left-tainted').mockImplementation(({ cause }) => [cause, { ...cause }]);
  const { incidents } = diagnosisOf([node('a', { fenced: '1d' })]);
  expect(incidents).toMatchObject([{ fixes: [{ fix: 'unfence-node' }] }]);
});
