import { describe, expect, test } from 'vitest';
import { contextOf } from '../../../src/catalog/context.ts';
import { fixById } from '../../../src/catalog/fixes.ts';
import { offer } from '../../../src/remediations/offer.ts';
import { diagnosisOf, withBackground } from '../../support/diagnoses.ts';
import { condition, DRIVER, disk, event, node, object, pod, viewOf } from '../../support/objects.ts';

const incidentOf = (objects) => diagnosisOf(objects).incidents[0];
const offered = (objects) => incidentOf(objects).fixes.map(({ title }) => title);
const db = object('StatefulSet', 'db', { spec: { replicas: 1 } });

describe('a container that cannot be created again', () => {
  const STALE = 'failed to stat "/var/lib/kubelet/pods/1/volumes/data/mount": transport endpoint is not connected';
  const blocked = (message: string, ...others: object[]) => {
    const state = { waiting: { reason: 'CreateContainerError', message } };
    const containerStatuses = [{ name: 'app', state, lastState: { terminated: { exitCode: 137 } } }, ...others];
    const options = { owner: 'StatefulSet/db', node: 'a', claims: ['data'], unready: '40m' };
    const containers = containerStatuses.map(({ name }) => ({ name, image: name }));
    return [
      db,
      disk('data', { on: 'a' }),
      pod('db-0', { ...options, spec: { containers }, status: { containerStatuses } }),
    ];
  };

  test('is not said to crash', () => {
    expect(incidentOf(blocked(STALE)).title).toContain('cannot start: container app is in CreateContainerError');
  });

  test.each([STALE, 'stat /data: stale NFS file handle', 'name "app_db-0_1" is reserved for "7c54"'])(
    'gets a new pod after: %s',
    (message) => expect(offered(blocked(message))).toEqual(['Replace shop/db-0']),
  );

  test("gets none where the stale mount is the node's own", () => {
    const objects = blocked('failed to stat "/mnt/nfs/db": stale NFS file handle');
    objects[2].spec.volumes.push({ name: 'host', hostPath: { path: '/mnt/nfs/db' } });
    objects[2].spec.nodeSelector = { 'kubernetes.io/hostname': 'a' };
    expect(incidentOf(objects)).toMatchObject({
      fixes: [],
      withheld: [{ reason: expect.stringContaining('hostPath') }],
    });
  });

  test('is promised no cure while another pod keeps the mount on the node', () => {
    const [plan] = incidentOf([...blocked(STALE), pod('backup', { node: 'a', claims: ['data'] })]).fixes;
    expect(plan).toMatchObject({ mitigation: true, why: expect.stringContaining('shop/backup') });
    expect(incidentOf(blocked(STALE)).fixes[0]?.mitigation).toBeUndefined();
  });

  test.each(['Running', 'Pending'])('gets none in phase %s while nothing could mount its volume again', (phase) => {
    const containers = [{ name: 'app', image: 'csi-node-driver-registrar:2', args: [`--driver-name=${DRIVER}`] }];
    const plugin = pod('csi-a', { node: 'a', owner: 'DaemonSet/csi', unready: '40m', spec: { containers } });
    const objects = blocked(STALE);
    objects[2].status.phase = phase;
    const { incidents } = diagnosisOf([...objects, object('DaemonSet', 'csi'), plugin]);
    expect(incidents.flatMap(({ fixes }) => fixes).map(({ title }) => title)).not.toContain('Replace shop/db-0');
  });

  test('gets none for a fault of its spec, or while another of its containers runs', () => {
    expect(offered(blocked('container has runAsNonRoot and image will run as root'))).toEqual([]);
    const { fixes, withheld } = incidentOf(blocked(STALE, { name: 'server', ready: true, state: { running: {} } }));
    expect({ fixes, withheld }).toMatchObject({ fixes: [], withheld: [{ reason: expect.stringContaining('runs') }] });
  });
});

describe('a container that the runtime cannot start', () => {
  const crashLooping = (error: string, reason = 'StartError') => {
    const state = { waiting: { reason: 'CrashLoopBackOff' } };
    const containerStatuses = [{ name: 'app', state, lastState: { terminated: { exitCode: 128, reason } } }];
    const failing = pod('db-0', { owner: 'StatefulSet/db', node: 'a', unready: '40m', status: { containerStatuses } });
    return [db, failing, event(failing, 'Failed', `OCI runtime create failed: ${error}`, { first: '39m', count: 9 })];
  };

  test('gets a new pod for a stale mount', () => {
    const error = 'error mounting "/var/lib/kubelet/pods/1/volumes/data/mount": transport endpoint is not connected';
    expect(incidentOf(crashLooping(error))).toMatchObject({
      advice: expect.stringMatching(/^Replace the pod/),
      fixes: [{ title: 'Replace shop/db-0' }],
    });
    expect(offered(crashLooping(error, 'Error'))).toEqual([]);
  });

  test('has no log to read', () => {
    const { advice, fixes } = incidentOf(crashLooping('unable to apply the AppArmor profile'));
    expect({ advice, fixes }).toEqual({ advice: expect.stringMatching(/^Correct .* has no log/), fixes: [] });
  });
});

test('a pod whose sandbox name is reserved gets a new one, unless its node does that to others too', () => {
  const reserved = (name: string) => {
    const waiting = pod(name, { owner: 'StatefulSet/db', node: 'a', waiting: 'ContainerCreating', age: '20m' });
    const error = `failed to reserve sandbox name "${name}_shop_1_0": name "${name}_shop_1_0" is reserved for "7c54"`;
    return [waiting, event(waiting, 'FailedCreatePodSandBox', error, { first: '19m', count: 9 })];
  };
  expect(offered([db, reserved('db-0')])).toContain('Replace shop/db-0');
  expect(offered([db, reserved('db-0'), reserved('db-1')])).not.toContain('Replace shop/db-0');
});

describe('a Ready network plugin', () => {
  const plugin = [
    object('DaemonSet', 'cni'),
    pod('cni-a', { node: 'a', owner: 'DaemonSet/cni', tolerations: [{ operator: 'Exists' }] }),
  ];
  const sandboxFails = (error: string) => {
    const waiting = pod('db-0', { owner: 'StatefulSet/db', node: 'a', waiting: 'ContainerCreating', age: '20m' });
    return [...plugin, db, waiting, event(waiting, 'FailedCreatePodSandBox', error, { first: '19m', count: 9 })];
  };

  test.each([
    ['plugin type="calico" failed (add): connection is unauthorized: Unauthorized', true],
    ['failed to get sandbox image "registry.example/pause:3.9"', false],
    ['no runtime for "gvisor" is configured', false],
    ['cannot find a network-attachment-definition (vlan) in namespace (shop)', false],
    ['no IP addresses available in range set: 10.0.0.1-10.0.0.254', false],
  ])('is restarted for "%s": %s', (error, isRestarted) => {
    expect(offered(sandboxFails(error)).includes('Replace shop/cni-a')).toBe(isRestarted);
  });

  const notReady = (message: string) =>
    node('a', { notReady: '30m', status: { conditions: [condition('Ready', 'False', '30m', { message })] } });
  const NO_CONFIG = 'NetworkReady=false reason:NetworkPluginNotReady';

  test('is restarted where its node lacks the CNI config, but not where the runtime hangs too', () => {
    expect(offered([...plugin, notReady(NO_CONFIG)])).toEqual(['Replace shop/cni-a']);
    expect(offered([...plugin, notReady(`PLEG is not healthy, ${NO_CONFIG}`)])).toEqual([]);
  });

  const mesh = [
    object('DaemonSet', 'a-istio-cni'),
    pod('a-istio-cni-a', { node: 'a', owner: 'DaemonSet/a-istio-cni', tolerations: [{ operator: 'Exists' }] }),
  ];

  test("is not mistaken for a mesh's plugin, which is only chained to it", () => {
    expect(offered([...plugin, ...mesh, notReady(NO_CONFIG)])).toEqual(['Replace shop/cni-a']);
    expect(offered([...mesh, notReady(NO_CONFIG)])).toEqual([]);
    const restarted = (type: string) =>
      offered([...mesh, ...sandboxFails(`plugin type="${type}" failed (add): Unauthorized`)]).filter((title) =>
        title.startsWith('Replace'),
      );
    expect([restarted('calico'), restarted('istio-cni')]).toEqual([
      ['Replace shop/cni-a'],
      ['Replace shop/a-istio-cni-a'],
    ]);
  });

  test("and the advice names a mesh's plugin only where the error does", () => {
    const told = (...objects) => {
      const { advice, commands } = incidentOf([...mesh, ...objects.flat()]);
      return [advice, ...commands].join('\n');
    };
    expect(told(plugin, notReady(NO_CONFIG))).not.toContain('istio');
    expect(told(sandboxFails('plugin type="calico" failed (add): Unauthorized'))).not.toContain('istio');
    expect(told(sandboxFails('failed to find plugin "istio-cni" in path'))).toContain('logs a-istio-cni-a');
  });

  test('is the only pod that is replaced there, since no other could stop or start', () => {
    const containers = [{ name: 'app', image: 'csi-attacher:4', args: [`--driver-name=${DRIVER}`] }];
    const controller = pod('db-0', { node: 'a', owner: 'StatefulSet/db', spec: { containers } });
    const view = viewOf(withBackground([...plugin, db, controller, notReady(NO_CONFIG)]));
    const subject = { kind: 'Pod', namespace: 'shop', name: 'db-0' };
    const { withheld } = offer(contextOf(view, {}, { onRequest: true }), [{ fix: fixById('replace-pod')!, subject }]);
    expect(withheld).toMatchObject([{ reason: expect.stringContaining('not Ready') }]);
  });

  test("is not restarted there if a new pod would not tolerate the node's taint", () => {
    const tainted = notReady(NO_CONFIG);
    tainted.spec.taints = [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }];
    const tolerations = [{ key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute' }];
    expect(offered([...plugin, tainted])).toEqual(['Replace shop/cni-a']);
    const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }];
    const spec = {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    };
    const intolerant = pod('cni-a', { node: 'a', owner: 'DaemonSet/cni', tolerations, spec });
    expect(offered([plugin[0], intolerant, tainted])).toEqual([]);
  });

  test('is not restarted there if no new pod could be created', () => {
    const refused = event(plugin[0], 'FailedCreate', 'pods "cni-" is forbidden: violates PodSecurity', { count: 9 });
    const short = object('DaemonSet', 'cni', { status: { desiredNumberScheduled: 2, currentNumberScheduled: 1 } });
    const { incidents } = diagnosisOf([short, plugin[1], refused, notReady(NO_CONFIG)]);
    expect(incidents.flatMap(({ fixes }) => fixes)).toEqual([]);
    expect(JSON.stringify(incidents.flatMap(({ withheld }) => withheld))).toContain('PodSecurity');
  });
});
