import { describe, expect, test } from 'vitest';
import { diagnosisOf } from '../../support/diagnoses.ts';
import { condition, disk, event, node, object, pod } from '../../support/objects.ts';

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

  test('is not restarted there if no new pod could be created', () => {
    const refused = event(plugin[0], 'FailedCreate', 'pods "cni-" is forbidden: violates PodSecurity', { count: 9 });
    const short = object('DaemonSet', 'cni', { status: { desiredNumberScheduled: 2, currentNumberScheduled: 1 } });
    const { incidents } = diagnosisOf([short, plugin[1], refused, notReady(NO_CONFIG)]);
    expect(incidents.flatMap(({ fixes }) => fixes)).toEqual([]);
    expect(JSON.stringify(incidents.flatMap(({ withheld }) => withheld))).toContain('PodSecurity');
  });
});
