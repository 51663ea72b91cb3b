import type { Integration } from './integration.ts';

const BAD_WHEN_TRUE = [
  'KernelDeadlock',
  'ReadonlyFilesystem',
  'CorruptDockerOverlay2',
  'XfsShutdown',
  'CperHardwareErrorFatal',
  'ContainerRuntimeUnhealthy',
  'KubeletUnhealthy',
  'KubeProxyUnhealthy',
  'FrequentKubeletRestart',
  'FrequentDockerRestart',
  'FrequentContainerdRestart',
  'FrequentUnregisterNetDevice',
  // The names that AKS gives them.
  'ContainerRuntimeProblem',
  'KubeletProblem',
  'FilesystemCorruptionProblem',
];

export const nodeProblemDetector: Integration = {
  name: 'node-problem-detector',
  badConditions: Object.fromEntries(BAD_WHEN_TRUE.map((type) => [type, 'True'])),
};
