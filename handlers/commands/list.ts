import { readClusters } from '../../src/incidents/clusters.ts';
import { type Query, readPage } from '../../src/incidents/incidents.ts';
import { suggest } from '../../src/model/suggest.ts';
import { listed } from '../../src/model/words.ts';
import { type Message, sentence } from '../../src/slack/messages/blocks.ts';
import { handoverMessage, MAX_IN_HANDOVER } from '../../src/slack/messages/handover.ts';
import { listMessage, PAGE_SIZE } from '../../src/slack/messages/lists.ts';
import { clip, code, md } from '../../src/slack/messages/markup.ts';
import type { Deps } from '../deps.ts';
import { currentClusters, currentHandover } from '../overview.ts';
import type { Command } from './command.ts';
import { normalize, TOPIC_WORDS, topicOf } from './typed.ts';

export const handover: Command = {
  words: ['status', 'all', 'list', 'handover'],
  usage: '',
  does: 'Open incidents and who acknowledged them, pending approvals, silences, and each cluster.',
  run: async (deps) => handoverMessage(await currentHandover(deps, MAX_IN_HANDOVER)),
};

export const list: Command = {
  words: TOPIC_WORDS,
  usage: 'nodes|volumes|pods|namespaces [cluster]',
  does: 'Open incidents of one kind, with their fixes.',
  async run(deps, { word, args }) {
    const topic = topicOf(word);
    const typed = args.at(-1);
    if (typed === undefined) return showList(deps, { topic }, 0);
    const names = (await readClusters(deps.store.db, await deps.store.now())).map(({ name }) => name);
    const cluster = names.find((name) => name.toLowerCase() === normalize(typed));
    return cluster ? showList(deps, { topic, cluster }, 0) : noSuchCluster(normalize(typed), names);
  },
};

export async function showList(deps: Deps, query: Query, page: number): Promise<Message> {
  const { store, display } = deps;
  const clusters = await currentClusters(deps);
  return listMessage(query, await readPage(store.db, query, page, PAGE_SIZE), clusters, display);
}

export function noSuchCluster(typed: string, names: readonly string[]): Message {
  const meant = suggest(typed, names);
  const known = names.length > 0 ? md`stuckbot watches ${clip(listed(names, 10), 1000)}.` : 'No scan has finished yet.';
  return sentence(md`There is no cluster ${code(typed)}. ${meant ? md`Did you mean ${code(meant)}?` : known}`);
}
