import assert from 'node:assert/strict';
import type { Api } from '../../sandbox/cluster/api.ts';
import { opens } from '../../sandbox/slack/people/answers.ts';
import { type Slack, startSlack } from '../../sandbox/slack/start.ts';
import { CHANNELS, GROUPS, USERS } from '../../sandbox/slack/workspace.ts';
import { pathOf } from '../../src/cluster/live/paths.ts';
import { installation, runBot } from '../support/stuckbot.ts';
import { range } from './fleet.ts';

const WRITERS = 12;

/** What a part is given. */
export interface Stage {
  /** For its files. */
  folder: string;
  /** Runs when the part ends, however it ends. The last to be added goes first. */
  defer: (cleanUp: () => unknown) => void;
}

/** The built `stuckbot run`, in a process of its own, with SQLite and the Slack stand-in. */
export async function startOnCall({ defer }: Stage, kubeconfig: string, config: object) {
  const slack = await startSlack();
  defer(() => slack.stop());
  const setup = installation({
    slack: { channel: CHANNELS.incidents },
    roles: [{ name: 'oncall', groups: [GROUPS.onCall], fixes: ['*'] }],
    http: { port: 0 },
    ...config,
  });
  defer(setup.remove);
  const bot = await runBot({ ...setup.env, ...slack.env, KUBECONFIG: kubeconfig });
  defer(async () => process.stderr.write((await bot.stop('SIGKILL')).stderr));
  return { slack, bot };
}

/** Asks for a high-risk fix on a node's alert, and gives the request's message and the click that approves it. */
export async function askFor(slack: Slack, fix: string, node: string) {
  const alert = await slack.waitForPost(node);
  const first = slack.as(USERS.firstOnCall);
  await opens(first, alert, `fix:${fix}`);
  assert.deepEqual(await first.submit({ name: node, checked: 'The console shows it powered off' }), {});
  const request = await slack.waitForPost('Approval needed', alert.ts);
  const approve = async () => assert.deepEqual(await slack.as(USERS.secondOnCall).click(request, 'approve'), {});
  return { alert, request, approve };
}

/** Writes generated objects to a real API server: groups side by side, and each group in its order. */
export async function createAll(api: Api, groups: IterableIterator<any[]>) {
  const write = async () => {
    for (const group of groups) for (const object of group) await create(api, object);
  };
  await Promise.all(range(WRITERS).map(write));
}

async function create(api: Api, { metadata, ...object }) {
  const { name, namespace, labels, annotations, finalizers, ownerReferences, deletionTimestamp } = metadata;
  const made = await api.create({
    ...object,
    metadata: { name, namespace, labels, annotations, finalizers, ownerReferences },
  });
  const path = pathOf(object.kind, metadata);
  // Of all kinds, only a Node keeps the status that it is created with.
  if (object.status && object.kind !== 'Node') {
    const status = { ...(made.status as object), ...object.status };
    await api.call({ method: 'PUT', path: `${path}/status?fieldManager=kubelet`, body: { ...made, status } });
  }
  if (deletionTimestamp) await api.remove(path);
}
