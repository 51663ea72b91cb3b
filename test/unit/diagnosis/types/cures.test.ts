import { describe, expect, test } from 'vitest';
import { inContext } from '../../../../src/model/kubectl.ts';
import { formatRef } from '../../../../src/model/ref.ts';
import { diagnosisOf, times } from '../../../support/diagnoses.ts';
import {
  ago,
  attachment,
  claim,
  condition,
  disk,
  DRIVER,
  event,
  node,
  object,
  pod,
  volume,
} from '../../../support/objects.ts';

const incidentsOf = (objects, options = {}) => diagnosisOf(objects, options).incidents;
const causesOf = (objects, options = {}) => incidentsOf(objects, options).map(({ cause }) => formatRef(cause));

describe('a mount', () => {
  const starting = (name: string, on = 'a') =>
    pod(name, { node: on, claims: [name], waiting: 'ContainerCreating', age: '20m' });
  const said = (name: string, error: string) =>
    event(pod(name), 'FailedMount', `MountVolume.MountDevice failed for volume "pv-${name}" : ${error}`);
  const failing = (name: string, error: string, on = 'a') => [
    ...disk(name, { on }),
    starting(name, on),
    said(name, error),
  ];
  const BUSY = 'exit status 32: /dev/sdb already mounted or mount point busy.';

  test.each([
    ['mount error(13): Permission denied', /^Put the current account key/],
    ['mount error(126): Required key not available', /^Renew the Kerberos ticket/],
    ['mount error: no mds (Metadata Server) is up. The cluster might be laggy', /^Run ceph status.*key and caps/],
    ['mount error(115): Operation now in progress', /^Open port 445 from a/],
    ['mount error(2): No such file or directory', /still exports that path/],
    ['mount.nfs: Failed to resolve server filer: Name or service not known', /resolve on a/],
    ['mount.nfs4: Connection timed out', /port 2049/],
    ['code = Internal desc = rbd image pool/csi-vol-1 is still being used', /rbd status/],
    ['mount error: no mds server is up or the cluster is laggy', /^Run ceph status/],
    ['iscsiadm: initiator reported error (20 - could not connect to iscsid)', /^Install open-iscsi on a/],
    ['stat /var/lib/x: transport endpoint is not connected', /^Unmount the path/],
    ['stat /var/lib/x: input/output error', /^Check the health of PV pv-db/],
    ["'fsck' found errors on device /dev/sdb", /^Take a snapshot of PV pv-db/],
    ['rpc error: code = Aborted desc = busy', /^Restart the node plugin of disk.csi.example on a.*FUSE/],
    ['no answer for "stale-file-handle"', /^Read the log/],
  ])('that says %s', (error, advice) => {
    expect(incidentsOf(failing('db', error))[0].advice).toMatch(advice);
  });

  test('names the Secret that the server refuses', () => {
    const csi = { driver: DRIVER, volumeHandle: 'x', nodeStageSecretRef: { namespace: 'shop', name: 'key' } };
    const objects = [
      claim('db'),
      volume('pv-db', { claim: 'db', spec: { csi } }),
      attachment('pv-db', 'a'),
      starting('db'),
    ];
    expect(incidentsOf([objects, said('db', 'mount error(13): Permission denied')])[0].advice).toContain(
      'Secret shop/key',
    );
  });

  test("is the node's fault when two devices are busy there, and not on two nodes", () => {
    expect(causesOf([failing('db', BUSY), failing('log', BUSY)])).toEqual(['Node/a']);
    expect(causesOf([failing('db', BUSY), failing('log', BUSY, 'b')])).toHaveLength(2);
  });

  test('is not repaired while the pods that serve its volume are down', () => {
    const name = 'pvc-00000000-0000-4000-8000-000000000000';
    const [incident, ...others] = incidentsOf([
      claim('db', { spec: { volumeName: name } }),
      volume(name, { claim: 'db' }),
      attachment(name, 'a'),
      starting('db'),
      event(pod('db'), 'FailedMount', `failed for volume "${name}" : 'fsck' found errors on device /dev/sdb`),
      pod(`${name}-rep-0`, { node: 'b', unready: '1h' }),
    ]);
    expect(incident.advice).toMatch(/^Get shop\/pvc-\S+-rep-0 running/);
    expect(others).toEqual([]);
  });

  test('may change the owner of files for as long as their count rises', () => {
    const counted = (files: number, options) =>
      event(pod('db'), 'VolumePermissionChangeInProgress', `processed ${files} files.`, options);
    const objects = [...disk('db', { on: 'a' }), starting('db'), counted(10, { last: '15m' })];
    expect(causesOf([objects, counted(20, { last: '1m' })])).toEqual([]);
    expect(causesOf([objects, counted(20, { first: '14m', last: '1m', count: 14 })])).toHaveLength(1);
    expect(causesOf([objects, counted(20, { last: '14m' })])).toHaveLength(1);
  });
});

describe("kured's lock", () => {
  const holder = (nodeID: string, TTL = 0) => ({ nodeID, created: ago('2d'), TTL });
  test.each([
    ['a node that is gone', holder('gone'), 1],
    ['a node that exists', holder('a'), 0],
    ['a node that is gone, until it expires', holder('gone', 1e9), 0],
    ['a person', { nodeID: 'manual' }, 0],
    ['nodes that are gone, in every slot', { maxOwners: 2, locks: [holder('gone'), holder('lost')] }, 1],
    ['a node that is gone, with a slot free', { maxOwners: 2, locks: [holder('gone')] }, 0],
  ])('held by %s', (_, lock, incidents) => {
    const annotations = { 'weave.works/kured-node-lock': JSON.stringify(lock) };
    const objects = [object('DaemonSet', 'reboots', { annotations })];
    expect(causesOf(objects)).toHaveLength(incidents);
    expect(causesOf(objects, { unread: ['Node'] })).toEqual([]);
  });
});

describe('a node', () => {
  const rejected = (age: string) =>
    pod(`gpu-${age}`, {
      node: 'a',
      age,
      owner: 'ReplicaSet/gpu',
      finished: 'Failed',
      status: { reason: 'UnexpectedAdmissionError', message: 'Allocate failed due to no healthy devices present' },
    });
  const loop = times(8, (index) => rejected(`${2 + index * 2}m`));

  test('that keeps rejecting pods has its device plugin restarted', () => {
    const plugin = pod('plugin-a', { node: 'a', owner: 'DaemonSet/device-plugin' });
    expect(incidentsOf([loop, plugin])).toMatchObject([
      { reason: 'rejects-pods', advice: expect.stringMatching(/^Restart the device plugin shop\/plugin-a/) },
    ]);
  });

  test('that has stopped rejecting them is fine', () => {
    expect(causesOf([loop, pod('gpu-new', { node: 'a', age: '1m', owner: 'ReplicaSet/gpu' })])).toEqual([]);
    expect(causesOf(['1m', '1d', '2d'].map(rejected))).toEqual([]);
  });

  test('in a cluster with no network plugin is told to get one', () => {
    const message = 'NetworkReady=false reason:NetworkPluginNotReady';
    const nodes = ['a', 'b', 'c', 'd'].map((name, index) =>
      node(name, { status: { conditions: [condition('Ready', 'False', `${index + 1}h`, { message })] } }),
    );
    expect(incidentsOf(nodes)).toMatchObject([{ advice: expect.stringContaining('install one') }]);
  });

  test('that alone has no network plugin is not blamed for the disk of a pod that never ran there', () => {
    const message = 'NetworkReady=false reason:NetworkPluginNotReady';
    const lacking = node('a', { status: { conditions: [condition('Ready', 'False', '20m', { message })] } });
    const told = (options) => {
      const [{ chain, advice }] = incidentsOf([
        lacking,
        disk('data'),
        pod('db', { node: 'a', claims: ['data'], ...options }),
      ]);
      return [...chain.map(({ text }) => text), advice].join('\n');
    };
    expect(told({ waiting: 'ContainerCreating' })).not.toMatch(/held by|release its volumes|power it off|install one/);
    expect(told({ unready: '20m' })).toMatch(/release its volumes.*no config.*power it off/s);
  });

  test('that is back and still fenced can be unfenced, however often it went down before', () => {
    const back = node('a', { fenced: '2m' });
    const outages = event(back, 'NodeNotReady', 'Node is not ready', { count: 3, first: '25m', last: '4m' });
    expect(incidentsOf([back, outages])).toMatchObject([
      { type: 'node-left-tainted', fixes: [{ fix: 'unfence-node' }] },
    ]);
  });

  test('that is fenced and long cordoned is unfenced first, since an uncordon alone would give it no pod', () => {
    expect(incidentsOf([node('a', { fenced: '2d', cordoned: '2d' })])).toMatchObject([
      { type: 'node-left-tainted', fixes: [{ fix: 'unfence-node' }] },
    ]);
  });

  test.each(['DiskPressure', 'KernelDeadlock'])('that is fenced is reported for that, with %s too', (type) => {
    const back = node('a', { fenced: '1h' });
    back.status.conditions = [condition('Ready', 'True', '30m'), condition(type, 'True', '30m')];
    const [incident, ...others] = incidentsOf([back]);
    expect(others).toEqual([]);
    expect(incident).toMatchObject({ type: 'node-left-tainted', fixes: [{ fix: 'unfence-node' }] });
    expect(incident.explanation).toMatch(/disk pressure|KernelDeadlock/);
    // The kubelet's own taint keeps pods off a node under pressure.
    expect(incident.fixes[0].needsPerson).toEqual(type === 'DiskPressure' ? undefined : expect.stringContaining(type));
  });

  test('whose upgrade Job is made again keeps the clock of its cordon', () => {
    const status = { conditions: [condition('Failed', 'True', '5m')] };
    const job = object('Job', 'apply', { age: '8m', labels: { 'upgrade.cattle.io/node': 'a' }, status });
    expect(causesOf([node('a', { cordoned: '3h' }), job])).toEqual(['Node/a']);
  });

  test('whose update cannot drain it is not told to change files', () => {
    const annotations = {
      'machineconfiguration.openshift.io/state': 'Degraded',
      'machineconfiguration.openshift.io/reason': 'failed to drain node: a after 1 hour',
    };
    expect(incidentsOf([node('a', { cordoned: '2h', annotations })])[0].advice).toMatch(
      /^Find the pod that cannot be evicted/,
    );
  });
});

test('the holder of a host port is named though the nodes are unread', () => {
  const spec = { containers: [{ name: 'app', ports: [{ containerPort: 80, hostPort: 80 }] }] };
  const waiting = pod('new', { spec, age: '1h', message: "1 node(s) didn't have free ports" });
  const [incident] = incidentsOf([waiting, pod('edge', { node: 'a', spec })], { unread: ['Node'] });
  expect(incident.explanation).toContain('taken by shop/edge on a');
});

test('a command carries its context as one word', () => {
  expect(inContext('kubectl get nodes', 'eu west')).toBe("kubectl --context 'eu west' get nodes");
});
