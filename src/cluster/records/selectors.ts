import type { V1LabelSelector, V1LabelSelectorRequirement, V1NodeSelector } from '@kubernetes/client-node';
import { NONE } from '../../lib/order.ts';
import type { Fields, Key } from './fields.ts';

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

/** All must hold. */
export type Selector = readonly Requirement[];

/** The key under which a node selector term's `matchFields` asks for a node's name. */
export const NAME_FIELD = 'metadata.name';

export function readRequirement(requirement: Fields<V1LabelSelectorRequirement>): Requirement {
  return {
    key: requirement.required('key'),
    operator: requirement.required('operator'),
    values: requirement.texts('values'),
  };
}

export function readEqualities<Model>(parent: Fields<Model>, key: Key<Model>): Selector {
  if (!parent.has(key)) return NONE;
  return Object.entries(parent.pairs(key)).map(([label, value]) => ({ key: label, operator: 'In', values: [value] }));
}

export function readLabelSelector(selector: Fields<V1LabelSelector>): Selector {
  return [...readEqualities(selector, 'matchLabels'), ...selector.each('matchExpressions', readRequirement)];
}

/** Any one of them must hold; none at all allows every node. */
export function readNodeTerms(nodeSelector: Fields<V1NodeSelector>): readonly Selector[] {
  return nodeSelector.each('nodeSelectorTerms', (term) => [
    ...term.each('matchExpressions', readRequirement),
    ...term.each('matchFields', readRequirement),
  ]);
}

export function readOptionalSelector<Model>(parent: Fields<Model>, key: Key<Model>): Selector | undefined {
  return parent.has(key) ? readLabelSelector(parent.at(key) as Fields) : undefined;
}
