import { type Fields, NONE } from './fields.ts';

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

/** All must hold. */
export type Selector = readonly Requirement[];

/** The key under which a node selector term's `matchFields` asks for a node's name. */
export const NAME_FIELD = 'metadata.name';

export function readRequirement(requirement: Fields): Requirement {
  return {
    key: requirement.required('key'),
    operator: requirement.required('operator'),
    values: requirement.texts('values'),
  };
}

export function readEqualities(parent: Fields, key: string): Selector {
  if (!parent.has(key)) return NONE;
  return Object.entries(parent.pairs(key)).map(([label, value]) => ({ key: label, operator: 'In', values: [value] }));
}

export function readLabelSelector(selector: Fields): Selector {
  return [...readEqualities(selector, 'matchLabels'), ...selector.each('matchExpressions', readRequirement)];
}

/** Any one of them must hold; none at all allows every node. */
export function readNodeTerms(nodeSelector: Fields): readonly Selector[] {
  return nodeSelector.each('nodeSelectorTerms', (term) => [
    ...term.each('matchExpressions', readRequirement),
    ...term.each('matchFields', readRequirement),
  ]);
}

export function readOptionalSelector(parent: Fields, key: string): Selector | undefined {
  return parent.has(key) ? readLabelSelector(parent.at(key)) : undefined;
}
