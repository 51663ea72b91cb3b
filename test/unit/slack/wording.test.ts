import { expect, test } from 'vitest';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { plainText } from '../../../sandbox/slack/blocks/plain-text.ts';
import { incidentMessage } from '../../../src/slack/messages/incident.ts';
import { summaryMessage } from '../../../src/slack/messages/lists.ts';
import { planModal } from '../../../src/slack/messages/plan.ts';
import { outcomeMessage, requestMessage } from '../../../src/slack/messages/request.ts';
import { eviction } from '../../../src/remediations/steps.ts';
import { MOVE, waitingPod, withoutAddress } from '../../support/held.ts';
import { attachment, disk, event, lease, node, object, pod, viewOf } from '../../support/objects.ts';
import { planFor } from '../../support/people.ts';
import { viewIn } from '../remediations/scenes.ts';

const incidentOf = (objects) => diagnose(viewOf(objects), { cluster: 'prod' }).incidents[0]!;
const alertOf = (facts) =>
  plainText(incidentMessage({ facts, status: 'open', severity: facts.severity, requests: [] }, { offersFixes: true }));

const deadWithDisk = [
  ['worker-1', 'worker-3'].map((name) => node(name)),
  node('worker-2', { silent: '20m' }),
  lease('worker-2', '21m'),
  disk('data', { on: 'worker-2' }),
  pod('db-0', { node: 'worker-2', claims: ['data'], deleted: '10m', owner: 'StatefulSet/db' }),
];
const down = incidentOf(deadWithDisk);
const plan = down.fixes[0]!;

test('an alert gives its title, its time and each pod once', () => {
  const chain = [
    { text: down.title, since: down.since },
    { text: 'db-0 waits', since: down.since },
  ];
  const alert = alertOf({ ...down, chain });
  for (const words of [down.title, 'since', 'db-0']) expect(alert.split(words), words).toHaveLength(2);
});

test('an alert with a fix or a request makes room for it by showing one change', () => {
  const changes = ['first', 'second', 'third'].map((what) => ({ object: down.cause, at: down.since, what }));
  const requests = [{ plan, state: 'requested', requester: { id: 'U1', name: 'someone' } }];
  const shown = { facts: { ...down, changes }, status: 'open', severity: 'critical', requests };
  expect(alertOf({ ...shown.facts, fixes: [] })).toContain('third');
  expect(plainText(incidentMessage(shown, { offersFixes: true }))).toMatch(/first\nand 2 more.*waits for approval/s);
});

test('advice and its warning stay on the alert unless a fix removes the cause', () => {
  const stuck = pod('web', { node: 'a', waiting: 'ContainerCreating', age: '20m' });
  const error = 'Failed to create pod sandbox: failed to allocate for range 0: no IP addresses available';
  const network = incidentOf([node('a'), node('b'), stuck, event(stuck, 'FailedCreatePodSandBox', error)]);
  expect(network.fixes).toMatchObject([{ fix: 'cordon-node' }]);
  expect(alertOf(network)).toMatch(/What to do.*Do not.*Cordon/s);
  expect(alertOf(down)).not.toContain('What to do');
});

test('an alert whose advice begins with its fix does not give the reason again above the button', () => {
  const facts = diagnose(viewIn(MOVE, { attachment: [], pod: withoutAddress(waitingPod('db-0', { claims: [] })) }), {
    cluster: 'prod',
  }).incidents[0]!;
  const [{ fix, why }] = facts.fixes;
  expect(fix).toBe('move-pod');
  expect(alertOf(facts).split(why!)).toHaveLength(2);
});

test("an absorbed finding's warning about data stays on the alert beside a fix", () => {
  const machine = object('ClusterApiMachine', 'm-2', {
    deleted: '1h',
    finalizers: ['machine.cluster.x-k8s.io'],
    status: { nodeRef: { name: 'worker-2' } },
  });
  const facts = incidentOf([...deadWithDisk, machine]);
  expect(facts.fixes).toMatchObject([{ fix: 'fence-node' }]);
  expect(alertOf(facts)).toContain('Do not delete the machine of worker-2');
});

test('a chain does not start in the middle of a sentence when no pod waits', () => {
  const facts = incidentOf([node('a'), disk('data'), attachment('pv-data', 'a', { deleted: '1h' })]);
  expect(facts.chain[0].text).toBe('shop/data is still attached to a');
});

test('a link keeps a time of its own, and a pod whose name only begins alike is still named', () => {
  const alert = alertOf({ ...down, chain: [{ text: 'shop/db-01 waits', since: down.since + 300_000 }] });
  expect(alert).toContain('waits since 2026-03-02 11:45 UTC\nAlso affected: shop/db-0');
});

test('the command that checks a machine is drawn exactly, apart from the advice', () => {
  const vouch = { ...plan.vouch, howToCheck: "It must be off:\ncloud show 'vm_*'" };
  const { blocks } = planModal({ incidentId: down.id, cluster: 'prod', plan: { ...plan, vouch }, needed: 2 });
  expect(JSON.stringify(blocks)).toContain("```cloud show 'vm_*'```");
});

test('an outcome lists what was seen, later news included, and its request keeps who confirmed', () => {
  const request = {
    id: 'abc',
    incidentId: down.id,
    cluster: 'prod',
    state: 'succeeded',
    plan,
    requester: { id: 'U0ONCALL1', name: 'First on-call' },
    approvers: [],
    vouched: 'The console says so',
    outcome: 'Node worker-2 is fenced. 1 step was no longer needed.',
    progress: { seen: ['Node worker-2 is fenced', 'shop/db-0 is running on worker-3'], pending: [] },
  };
  expect(plainText(outcomeMessage(request)).split('\n').slice(0, -1)).toEqual([
    '✅ Succeeded: Fence worker-2',
    '1 step was no longer needed.',
    '✓ Node worker-2 is fenced',
    '✓ shop/db-0 is running on worker-3',
  ]);
  const record = plainText(requestMessage(request));
  expect(record).toMatch(/succeeded.*confirmed that worker-2 is powered off.*The console says so/s);
  expect(record).not.toContain('is fenced');
});

test('an outcome is said once', () => {
  const requester = { id: 'U0ONCALL1', name: 'First on-call' };
  const ended = { state: 'refused', outcome: 'Nothing was changed.' };
  const request = { id: 'abc', cluster: 'prod', plan, requester, approvers: [], why: 'new kernel', ...ended };
  const thread = [requestMessage(request), outcomeMessage(request)].map(plainText).join('\n');
  expect(thread.match(/Nothing was changed/g)).toHaveLength(1);
});

test('a plan names an eviction, and leaves out its JSON', () => {
  const steps = [...plan.steps, eviction({ kind: 'Pod', namespace: 'shop', name: 'web-1', uid: 'uid' })];
  const form = plainText(planModal({ cluster: 'prod', plan: { ...plan, steps }, needed: 1 }));
  expect(form).toMatch(/Evict shop\/web-1.*kubectl taint/s);
  expect(form).not.toContain('apiVersion');
});

test('one incident did not open together', () => {
  const tallies = [{ type: 'node-down', severity: 'warning', total: 1, open: 1, acknowledged: 0 }];
  const summary = plainText(summaryMessage({ id: 's', cluster: 'prod', tallies, first: { incidents: [] } }));
  expect(summary).toContain('1 more incident opened on prod');
  expect(summary).not.toMatch(/See all|Acknowledge all/);
});

test('an alert does not offer to replace the successor of a pod whose replacement did not help', () => {
  const successor = { controller: { kind: 'DaemonSet', name: 'csi' }, nodeName: 'a', except: [] };
  const replace = (name) =>
    planFor(name, { fix: 'replace-pod', label: 'Replace pod', title: `Replace ${name}`, successor });
  const next = planFor('a', { label: 'Move pod', why: 'Only this node has the fault.' });
  const facts = { ...incidentOf(deadWithDisk), fixes: [replace('csi-2'), next] };
  const tried = [{ state: 'succeeded', plan: replace('csi-1'), endedAt: 1 }];
  const shown = { facts, status: 'open', severity: facts.severity, requests: [], tried };

  const alert = plainText(incidentMessage(shown, { offersFixes: true }));

  expect(alert).toMatch(/Replace csi-1 ran at .*Move pod: Only this node has the fault/s);
  expect(alert).not.toContain('Replace pod');
});

test('a retry or a restart that did not help is not offered again, but a larger PVC is', () => {
  const writing = (label: string, text: string, value: string) => {
    const target = { kind: 'Deployment', name: 'web', uid: 'web' };
    const steps = [
      { verb: 'patch', target, text, operations: [{ op: 'add', path: '/metadata/annotations/n', value }] },
    ];
    return planFor('web', { fix: label, label, title: text, steps });
  };
  const earlier = [writing('Retry', 'Retry web', '1'), writing('Expand', 'Expand to 30Gi', '30Gi')];
  const fixes = [writing('Retry', 'Retry web', '2'), writing('Expand', 'Expand to 45Gi', '45Gi')];
  const facts = { ...incidentOf(deadWithDisk), fixes };
  const tried = earlier.map((each) => ({ state: 'succeeded', plan: each, endedAt: 1 }));
  const shown = { facts, status: 'open', severity: facts.severity, requests: [], tried };

  const alert = incidentMessage(shown, { offersFixes: true });

  expect(plainText(alert)).toMatch(/Retry web ran at .*has not ended this/);
  expect(JSON.stringify(alert).match(/fix:\w+/g)).toEqual(['fix:Expand']);
});

test("an alert still offers to replace a pod's sibling, which is no successor", () => {
  const successor = { controller: { kind: 'ReplicaSet', name: 'web' }, except: ['web-1', 'web-2'] };
  const replace = (uid) => {
    const steps = [{ verb: 'delete', target: { kind: 'Pod', name: uid, uid }, text: `Delete ${uid}` }];
    return planFor(uid, { fix: 'replace-pod', label: 'Replace pod', successor, steps });
  };
  const facts = { ...incidentOf(deadWithDisk), fixes: [replace('web-2')] };
  const tried = [{ state: 'succeeded', plan: replace('web-1'), endedAt: 1 }];
  const shown = { facts, status: 'open', severity: facts.severity, requests: [], tried };

  expect(plainText(incidentMessage(shown, { offersFixes: true }))).toContain('Replace pod');
});

test('an alert offers no restart of the new pod while the last restart is still watched', () => {
  const successor = { controller: { kind: 'ReplicaSet', name: 'csi' }, except: ['csi-1'] };
  const replace = (uid) => {
    const steps = [{ verb: 'delete', target: { kind: 'Pod', name: uid, uid }, text: `Delete ${uid}` }];
    return planFor(uid, { fix: 'replace-pod', label: 'Replace pod', successor, steps });
  };
  const facts = { ...incidentOf(deadWithDisk), fixes: [replace('csi-2')] };
  const requests = [{ state: 'running', plan: replace('csi-1'), requester: { id: 'U1', name: 'on-call' } }];
  const shown = { facts, status: 'open', severity: facts.severity, requests };

  expect(plainText(incidentMessage(shown, { offersFixes: true }))).not.toContain('Replace pod');
});
