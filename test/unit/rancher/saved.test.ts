import { describe, expect, it } from 'vitest';
import { formatRef } from '../../../src/model/ref.ts';
import { SavedRancher } from '../../../src/rancher/index.ts';
import { collection, container, DEACTIVATING, host, SCHEDULING, volume } from '../../support/rancher.ts';

function scan(documents: any[], settings = {}) {
  const saved = new SavedRancher();
  for (const document of documents) expect(saved.claim(document, 'saved.json')).toBe(true);
  return saved.diagnose({ cluster: 'legacy', ...settings }, Date.parse('2017-07-01T12:00:00Z'));
}

const detached = (amount: number, fields = {}) =>
  collection(
    'volume',
    Array.from({ length: amount }, (_, index) => volume(`1v${index}`, { state: 'detached', hostId: '1h9', ...fields })),
  );

describe('a volume in transition', () => {
  it('is a notice by itself, since one scan cannot tell how long it has been so', () => {
    const { incidents, unread } = scan([volume('1v7', DEACTIVATING)]);
    expect(incidents).toMatchObject([{ type: 'rancher-volume-stuck', severity: 'notice', fixes: [] }]);
    expect(incidents[0].explanation).toMatch(/convoy-nfs.*deactivating.*cannot tell/);
    expect(incidents[0].harm).toContain('erase its data');
    expect(unread.map(({ kind }) => kind)).toEqual(['Container', 'Host']);
  });

  it('is critical once a container is seen to have waited on it', () => {
    const { incidents } = scan([volume('1v7', DEACTIVATING), container('1i1', SCHEDULING), container('1i2')]);
    expect(incidents).toMatchObject([
      { severity: 'critical', since: Date.parse('2017-07-01T08:00:00Z'), affected: [{ name: 'web@1i1' }] },
    ]);
  });

  it('can be ignored by type', () => {
    const diagnosis = scan([volume('1v7', DEACTIVATING)], { ignore: { types: ['rancher-volume-stuck'] } });
    expect([diagnosis.incidents.length, diagnosis.ignored.length]).toEqual([0, 1]);
  });
});

describe('a host whose agent is gone', () => {
  it.each([
    ['v1', { agentState: 'reconnecting' }],
    ['v2-beta', { state: 'disconnected', agentState: null }],
  ])('takes in all that waits on it, on %s', (_, state) => {
    const { incidents } = scan([
      collection('host', [host('1h1', state), host('1h2')]),
      volume('1v7', DEACTIVATING),
      container('1i1', { hostId: '1h1', dataVolumeMounts: { '/srv': '1v7' } }),
      container('1i2', SCHEDULING),
    ]);
    expect(incidents).toMatchObject([
      { type: 'rancher-host-down', severity: 'critical', topics: ['nodes', 'volumes'] },
    ]);
    expect(incidents[0].affected.map(formatRef)).toEqual([
      'Container/web@1i2',
      'Volume/uploads@1v7',
      'Container/web@1i1',
    ]);
    expect(incidents[0].absorbed).toEqual([scan([volume('1v7', DEACTIVATING)]).incidents[0].id]);
  });

  it('is no incident when it was deactivated and emptied', () => {
    expect(scan([host('1h1', { state: 'inactive', agentState: 'disconnected' })]).incidents).toEqual([]);
  });
});

describe('detached volumes', () => {
  it.each([
    ['their host is not in the list', [detached(3000), collection('host', [host('1h1')])]],
    ['their host is removed', [detached(3000), host('1h9', { state: 'purged' })]],
    ["their host's agent is removed", [detached(3000), host('1h9', { agentState: 'removed' })]],
    ['Rancher says so', [detached(3000, { transitioning: 'error', transitioningMessage: 'Agent [147] is removed' })]],
  ])('are one incident when %s', (_, documents) => {
    const { incidents } = scan(documents);
    expect(incidents).toMatchObject([{ type: 'rancher-volumes-orphaned', severity: 'warning', fixes: [] }]);
    expect(incidents[0].affected).toHaveLength(3000);
  });

  it('are normal while their host exists', () => {
    const { incidents, unchecked } = scan([detached(50), collection('host', [host('1h9')])]);
    expect([incidents, unchecked]).toEqual([[], []]);
  });

  it.each([
    ['no hosts', []],
    ['one host', [host('1h1')]],
    ['one page of hosts', [collection('host', [host('1h1')], { next: 'http://rancher/v1/hosts?marker=m1' })]],
    ['filtered hosts', [{ ...collection('host', [host('1h1')]), filters: { name: [{ value: 'docker' }] } }]],
  ])('are not called orphans beside %s, and the answer says what is missing', (_, hosts) => {
    const { incidents, unread, unchecked } = scan([detached(50), ...hosts]);
    expect(incidents).toEqual([]);
    expect(unread).toContainEqual({ kind: 'Host', reason: expect.stringContaining('50 detached volumes') });
    expect(unchecked).toContainEqual({ type: 'rancher-volumes-orphaned', needs: ['Host'] });
  });

  it("are not judged by another environment's hosts", () => {
    expect(scan([detached(50), collection('host', [host('1h1', { accountId: '1a7' })])]).incidents).toEqual([]);
  });
});
