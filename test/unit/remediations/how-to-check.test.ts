import { expect, test } from 'vitest';
import { CATALOG } from '../../../src/catalog/catalog.ts';
import { removalConfirmation } from '../../../src/remediations/confirmation.ts';
import { howToCheck } from '../../../src/remediations/how-to-check.ts';
import { viewOf } from '../../support/objects.ts';

const compute = '/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute';

test.each([
  ['aws:///eu-west-1a/i-01ce9fa3', '--instance-ids i-01ce9fa3 --region eu-west-1 '],
  ['aws:///us-gov-west-1b/i-01ce9fa3', '--region us-gov-west-1 '],
  ['aws:///us-west-2-lax-1a/i-01ce9fa3', '--region us-west-2 '],
  ['aws:////i-01ce9fa3', '--instance-ids i-01ce9fa3 --query'],
  ['gce://shop/europe-west1-b/vm-1', 'describe vm-1 --project shop --zone europe-west1-b'],
  [`azure://${compute}/virtualMachines/vm-1`, `az vm get-instance-view --ids ${compute}/virtualMachines/vm-1`],
  [`azure://${compute}/virtualMachineScaleSets/pool/virtualMachines/3`, 'az vmss get-instance-view'],
  ['vsphere://4215-aa', 'govc vm.info -vm.uuid 4215-aa'],
  ['openstack:///9b1c', 'openstack server show 9b1c'],
  ['openstack://region-1/9b1c', 'openstack server show 9b1c'],
  ['hcloud://123', 'hcloud server describe 123'],
  ['hrobot://123', 'Hetzner Robot'],
  ['baremetalhost:///machines/blade-4/uid', 'baremetalhost/blade-4 -n machines'],
  ['metal3://machines/blade-4/machine', 'baremetalhost/blade-4 -n machines'],
  ['vsphere://a; b', "-vm.uuid 'a; b'"],
  ['k3s://node', 'the hypervisor or its BMC'],
  [undefined, 'the hypervisor or its BMC'],
])('%s', (providerId, advice) => {
  expect(howToCheck(CATALOG, providerId)).toContain(advice);
});

test('a host that is gone is not looked up with kubectl', () => {
  const context = { ...CATALOG, view: viewOf([]) };
  const advice = (providerId) => removalConfirmation(context, { name: 'a', providerId }).howToCheck;
  expect(advice('metal3://machines/blade-4/machine')).not.toContain('kubectl');
  expect(advice('hcloud://123')).toContain('hcloud server describe 123');
});
