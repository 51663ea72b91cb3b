import type { Integration } from './integration.ts';

export const medik8s: Integration = {
  name: 'medik8s',
  remediationTaints: /(^|\.)medik8s\.io\//,
};
