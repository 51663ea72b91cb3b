import { type ClusterState, readWaiting } from '../../src/incidents/clusters.ts';
import { readIncident, readPage } from '../../src/incidents/incidents.ts';
import { askLeaders } from '../../src/incidents/questions.ts';
import { type Answer, compareAnswers } from '../../src/model/answer.ts';
import { isShort } from '../../src/model/impact.ts';
import { formatRef, type Ref } from '../../src/model/ref.ts';
import { isStanding } from '../../src/model/tracked.ts';
import { type Message, sentence } from '../../src/slack/messages/blocks.ts';
import { listMessage, PAGE_SIZE } from '../../src/slack/messages/lists.ts';
import { code, md } from '../../src/slack/messages/markup.ts';
import { waitingMessage } from '../../src/slack/messages/replies.ts';
import { answerMessage, unansweredMessage } from '../../src/slack/messages/why.ts';
import type { Deps } from '../deps.ts';
import { currentClusters } from '../overview.ts';
import type { Command } from './command.ts';
import { noSuchCluster } from './list.ts';
import { objectIn } from './typed.ts';
import { parseWhy } from './why-terms.ts';

export const why: Command = {
  words: ['why', 'explain', 'find'],
  usage: 'why <name> [-n namespace] [cluster]',
  does: 'Whether an object is healthy, and if not, what it waits for or how it fails.',
  async run(deps, { args }) {
    const known = await currentClusters(deps);
    const names = known.map(({ name }) => name);
    const { object, namespace, cluster } = parseWhy(args, names);
    if (!object)
      return sentence(
        md`Name a workload, pod, node, PVC, Service or namespace, as in ${code('/stuck why shop/postgres')}.`,
      );
    if (cluster && !names.includes(cluster)) return noSuchCluster(cluster, names);

    const asked = cluster ? [cluster] : names;
    const answers = (await deps.storeProblem()) ? [] : await askLeaders(deps.store, asked, { object, namespace });
    const silent = asked.filter((name) => !answers.some((answer) => answer.cluster === name));
    const [best, ...others] = answers.sort(compareAnswers);
    const degraded = best?.state === 'healthy' && (await degradedHost(deps, object.toLowerCase(), known));
    if (degraded) return degraded;
    if (best && (best.exact || silent.length === 0)) return draw(deps, best, others, silent);

    const stored = objectIn(namespace ? [object, '-n', namespace] : [object]) ?? object;
    const recorded = await fromLastScan(
      deps,
      stored,
      known.filter(({ name }) => silent.includes(name)),
    );
    return best && !recorded ? draw(deps, best, others, silent) : unansweredMessage(object, silent, recorded);
  },
};

async function draw({ store, display }: Deps, answer: Answer, others: Answer[], silent: string[]): Promise<Message> {
  const query = { object: answer.object.toLowerCase(), cluster: answer.cluster };
  const incident = answer.incident ? await readIncident(store.db, answer.incident) : undefined;
  const { total } = incident ? await readPage(store.db, query, 0, 1) : { total: 0 };
  return answerMessage({ answer, others, silent, incident, involved: { query, total } }, display);
}

/** A Service is healthy while one pod is behind it, but an alert may say that its host is degraded. */
async function degradedHost(
  { store, display }: Deps,
  host: string,
  clusters: ClusterState[],
): Promise<Message | false> {
  const query = { object: host };
  const page = await readPage(store.db, query, 0, PAGE_SIZE);
  const impacts = page.incidents.filter(isStanding).flatMap(({ facts }) => facts.impact ?? []);
  return (
    impacts.some((each) => isShort(each) && each.hosts.includes(host)) && listMessage(query, page, clusters, display)
  );
}

/** What the store has of an object in clusters whose leader did not answer. */
async function fromLastScan(
  { store, display }: Deps,
  object: string,
  clusters: ClusterState[],
): Promise<Message | undefined> {
  const isSilent = ({ cluster }: { cluster: string }): boolean => clusters.some(({ name }) => name === cluster);
  const page = await readPage(store.db, { object, filter: isSilent }, 0, PAGE_SIZE);
  if (page.total > 0) return listMessage({ object }, page, clusters, display);
  const isIt = (ref: Ref): boolean => `/${formatRef(ref).toLowerCase()}`.endsWith(`/${object}`);
  const waiting = (await readWaiting(store.db)).filter(
    (each) => isSilent(each) && [each.cause, ...each.affected].some(isIt),
  );
  return waiting.length > 0 ? waitingMessage(object, waiting) : undefined;
}
