import { shellQuote } from '../model/kubectl.ts';

interface Provider {
  readonly pattern: RegExp;
  /** Takes the pattern's groups, quoted for a shell. */
  readonly check: (...parts: string[]) => string;
}

const PROVIDERS: readonly Provider[] = [
  {
    pattern: /^aws:\/\/\/?(?:([a-z]+(?:-[a-z]+)+-\d+)[^/]*)?\/?(i-[0-9a-f]+)$/,
    check: (region, instance) =>
      `The EC2 instance must be stopped, terminated or not found:\naws ec2 describe-instances --instance-ids ${instance}${region ? ` --region ${region}` : ''} --query 'Reservations[].Instances[].State.Name'`,
  },
  {
    pattern: /^gce:\/\/([^/]+)\/([^/]+)\/([^/]+)$/,
    check: (project, zone, instance) =>
      `The instance must be TERMINATED or not found:\ngcloud compute instances describe ${instance} --project ${project} --zone ${zone} --format 'value(status)'`,
  },
  {
    pattern: /^azure:\/\/(\/subscriptions\/.+\/virtualMachineScaleSets\/[^/]+\/virtualMachines\/[^/]+)$/i,
    check: (id) =>
      `The VM must be stopped, deallocated or not found:\naz vmss get-instance-view --ids ${id} --query statuses`,
  },
  {
    pattern: /^azure:\/\/(\/subscriptions\/.+)$/i,
    check: (id) =>
      `The VM must be stopped, deallocated or not found:\naz vm get-instance-view --ids ${id} --query instanceView.statuses`,
  },
  {
    pattern: /^vsphere:\/\/(.+)$/,
    check: (uuid) =>
      `The VM must be poweredOff or not found. A disconnected host may still be running it:\ngovc vm.info -vm.uuid ${uuid}`,
  },
  {
    pattern: /^openstack:\/\/[^/]*\/(.+)$/,
    check: (server) => `The server must be SHUTOFF or not found:\nopenstack server show ${server} -c status`,
  },
  {
    pattern: /^hcloud:\/\/(\d+)$/,
    check: (server) => `The server must be off or not found:\nhcloud server describe ${server}`,
  },
  {
    pattern: /^(?:hrobot:\/\/|hcloud:\/\/bm-)(\d+)$/,
    check: (server) => `Look up the power state of dedicated server ${server} in Hetzner Robot.`,
  },
  {
    pattern: /^(?:baremetalhost:\/\/\/|metal3:\/\/)([^/]+)\/([^/]+)/,
    check: (namespace, host) =>
      `Ask the BMC of host ${host} for its power state (iDRAC, iLO, or ipmitool chassis power status). While the host is still registered, this gives the BMC's address:\nkubectl get baremetalhost/${host} -n ${namespace} -o 'jsonpath={.spec.bmc.address}'`,
  },
];

/** Where to see whether the machine behind a node has power. */
export function howToCheck(providerId: string | undefined): string {
  const caution = 'A failed ping or SSH proves nothing, and a machine that is rebooting is not off.';
  for (const { pattern, check } of PROVIDERS) {
    const parts = providerId?.match(pattern)?.slice(1);
    if (parts) return `${caution} ${check(...parts.map((part) => (part ? shellQuote(part) : '')))}`;
  }
  return `${caution} Look up its power state in the cloud console, the hypervisor or its BMC.`;
}
