import { readWaiting } from '../../src/incidents/clusters.ts';
import { openObjectNames, readPage } from '../../src/incidents/incidents.ts';
import { formatRef, type Ref } from '../../src/model/ref.ts';
import { suggest } from '../../src/model/suggest.ts';
import { context, sentence } from '../../src/slack/messages/blocks.ts';
import { incidentMessage } from '../../src/slack/messages/incident.ts';
import { listMessage, PAGE_SIZE } from '../../src/slack/messages/lists.ts';
import { code, md } from '../../src/slack/messages/markup.ts';
import { waitingMessage } from '../../src/slack/messages/replies.ts';
import { currentClusters } from '../overview.ts';
import type { Command } from './command.ts';
import { objectIn } from './typed.ts';

export const why: Command = {
  words: ['why', 'explain', 'find'],
  usage: 'why <name>',
  does: 'The incident that an object is part of, or whether it is waiting but not yet overdue.',
  async run(deps, { args }) {
    const { store, display } = deps;
    const object = objectIn(args);
    if (!object)
      return sentence(md`Name a node, pod, PVC, PV or namespace, as in ${code('/stuck why shop/postgres-0')}.`);
    const page = await readPage(store.db, { object }, 0, PAGE_SIZE);
    const [only] = page.incidents;
    if (only && page.total === 1) {
      const { text, blocks } = incidentMessage({ ...only, mention: undefined }, display);
      return { text, blocks: [context(md`${code(object)} is part of this incident:`), ...blocks] };
    }

    const isIt = (ref: Ref): boolean => `/${formatRef(ref).toLowerCase()}`.endsWith(`/${object}`);
    const waiting = only
      ? []
      : (await readWaiting(store.db)).filter(({ cause, affected }) => isIt(cause) || affected.some(isIt));
    if (waiting.length > 0) return waitingMessage(object, waiting);

    const found = listMessage({ object }, page, await currentClusters(deps), display);
    const meant = only
      ? undefined
      : suggest(object.slice(object.lastIndexOf('/') + 1), await openObjectNames(store.db));
    return meant
      ? { ...found, blocks: [...found.blocks, context(md`Did you mean ${code(`/stuck why ${meant}`)}?`)] }
      : found;
  },
};
