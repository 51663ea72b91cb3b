import type { Integration } from './integration.ts';

export const aws: Integration = {
  name: 'AWS',
  networkPlugin: /^aws-node$/,
  // Of the EKS node monitoring agent.
  badConditions: Object.fromEntries(
    ['Kernel', 'Networking', 'Storage', 'ContainerRuntime', 'AcceleratedHardware'].map((part) => [
      `${part}Ready`,
      'False',
    ]),
  ),
  finalizers: [
    {
      name: '*.k8s.aws/resources',
      controller: /aws-load-balancer-controller/,
      does: () => 'deletes the load balancer, its target groups and its security groups',
    },
  ],
  drainTaints: /^aws-node-termination-handler\//,
  powerChecks: [
    {
      providerId: /^aws:\/\/\/?(?:([a-z]+(?:-[a-z]+)+-\d+)[^/]*)?\/?(i-[0-9a-f]+)$/,
      howTo: (region, instance) =>
        `The EC2 instance must be stopped, terminated or not found:\naws ec2 describe-instances --instance-ids ${instance}${region ? ` --region ${region}` : ''} --query 'Reservations[].Instances[].State.Name'`,
    },
  ],
};
