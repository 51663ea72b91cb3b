import type { ClusterState } from '../../incidents/clusters.ts';
import type { ListPage, Query, Tally } from '../../incidents/incidents.ts';
import { count } from '../../lib/words.ts';
import type { ShownIncident } from '../../model/tracked.ts';
import { actions, type Blocks, button, context, DIVIDER, ICONS, type Message, message, section } from './blocks.ts';
import { clusterLines } from './clusters.ts';
import { ACTION, detailsButton, pageButton, reviewButton } from './controls.ts';
import { failingLine } from './failing.ts';
import {
  chain,
  controls,
  type DisplayOptions,
  names,
  offered,
  requestLine,
  statusLine,
  summaryLine,
} from './incident-parts.ts';
import { bold, clip, code, group, join, type Markup, type Maybe, md } from './markup.ts';

/** As many as keep a message well inside Slack's unpublished limit on its size. */
export const PAGE_SIZE = 5;

const VOLUME_KINDS = new Set(['PersistentVolumeClaim', 'PersistentVolume']);

/** An incident in a list, with its buttons. */
export function card(tracked: ShownIncident, display: DisplayOptions, query: Query = {}): Blocks {
  const { facts } = tracked;
  const [request] = tracked.requests;
  const volumes = query.topic === 'volumes' ? facts.affected.filter(({ kind }) => VOLUME_KINDS.has(kind)) : [];
  const ends = { ...facts, chain: facts.chain.filter((_, index) => index === 0 || index === facts.chain.length - 1) };
  const claims = volumes.filter(({ kind }) => kind === 'PersistentVolumeClaim');
  const held = volumes.length > 0 && md`Volumes: ${names(claims.length > 0 ? claims : volumes, 4).clip(250)}`;
  return [
    // Without it, one incident's buttons sit right on the next one's title.
    DIVIDER,
    section(
      join(
        [
          summaryLine(tracked),
          facts.chain.length > 0 && chain(ends, 130),
          held,
          request && requestLine(request).clip(200),
        ],
        '\n',
      ),
    ),
    context(statusLine(tracked)),
    ...controls(tracked, offered(tracked, display), { plans: 0, details: true }),
  ];
}

function about(topic: Query['topic']): Maybe<Markup> {
  return topic && md` about ${topic === 'cluster' ? 'the cluster itself' : topic}`;
}

function subject({ topic, cluster, namespace, severity, object, mine }: Query, total: number): Markup {
  const what = count(total, severity ? `open ${severity}` : 'open incident');
  return md`${what}${mine && md` of yours`}${about(topic)}${object && md` involving ${clip(object, 150)}`}${namespace && md` in namespace ${clip(namespace, 80)}`}${cluster && md` on ${clip(cluster, 80)}`}`;
}

export function listMessage(
  query: Query,
  page: ListPage,
  clusters: readonly ClusterState[],
  display: DisplayOptions,
): Message {
  const scanned = clusters.filter(({ name }) => !query.cluster || name === query.cluster);
  const impaired = scanned.filter(({ unread, unwatched }) => unwatched || unread.length > 0);
  const failing = isAboutWorkloads(query) && failingLine(scanned, query.namespace);
  if (page.total === 0) return emptyList(query, scanned, impaired.length > 0, failing);
  const heading = subject(query, page.total);
  return message(heading, [
    section(bold(heading, 400)),
    ...page.incidents.flatMap((tracked) => card(tracked, display, query)),
    (failing || page.pages > 1) && DIVIDER,
    failing && context(failing),
    impaired.length > 0 && context(clusterLines(impaired, 2)),
    page.pages > 1 && context(`Page ${page.page + 1} of ${page.pages}`),
    actions(
      page.page > 0 && pageButton('Previous', query, page.page - 1),
      page.page + 1 < page.pages && pageButton('Next', query, page.page + 1),
    ),
  ]);
}

/** A list of one summary's, one channel's or one object's incidents is no overview of a cluster. */
function isAboutWorkloads({ summary, channel, object }: Query): boolean {
  return !(summary ?? channel ?? object);
}

function emptyList(query: Query, scanned: readonly ClusterState[], impaired: boolean, failing: Maybe<Markup>): Message {
  const verdict =
    scanned.length === 0
      ? md`❔ *No scan has finished yet.*`
      : impaired
        ? md`❔ *No open incident is known, but stuckbot cannot see everything.*`
        : noneFound(query, Boolean(failing));
  const lines = scanned.length > 0 && clusterLines(scanned, 8);
  return message(join([verdict, failing, lines], '\n'), [
    section(verdict),
    failing && section(failing),
    lines && context(lines),
  ]);
}

/** A name may be mistyped, and a person may have no role, so neither search gets a green tick. */
function noneFound({ topic, object, namespace, mine }: Query, isFailing: boolean): Markup {
  if (object) return md`*No open incident involves ${clip(object, 150)}.*`;
  if (namespace) return md`*No open incident${about(topic)} is in a namespace named ${clip(namespace, 80)}.*`;
  // Whoever types `/stuck cluster` may mean all of it.
  if (topic === 'cluster')
    return md`*No open incident${mine && md` of yours`} is about the cluster itself,* such as its control plane or webhooks. ${code('/stuck')} also shows nodes, volumes and pods.`;
  if (mine) return md`*No open incident${about(topic)} is within your roles, or acknowledged by you.*`;
  return md`${!isFailing && md`✅ `}*${topic ? md`No ${topic} are stuck` : 'Nothing is stuck'}.*`;
}

export interface Summary {
  readonly id: string;
  readonly cluster: string;
  readonly tallies: readonly Tally[];
  readonly first: ListPage;
}

/** One message in place of many. Each reader pages through it in a modal of their own. */
export function summaryMessage({ id, cluster, tallies, first }: Summary): Message {
  const sum = (key: 'total' | 'open' | 'acknowledged'): number =>
    tallies.reduce((total, tally) => total + tally[key], 0);
  const [total, open, acknowledged] = [sum('total'), sum('open'), sum('acknowledged')];
  const critical = tallies.some((tally) => tally.severity === 'critical' && tally.open > 0);
  const mentions = join([...new Set(tallies.flatMap((tally) => tally.mention ?? []))].slice(0, 10).map(group), ' ');
  const place = clip(cluster, 80);
  if (open === 0) {
    const over = md`✅ *${total ? `All ${count(total, 'incident')} of this summary are closed` : 'These incidents have moved to newer messages'}*`;
    return message(over, [section(over), context(place)]);
  }
  const what = count(total, critical ? 'more critical incident' : total > 1 ? 'incident' : 'more incident');
  const heading = join(
    [
      md`${ICONS[critical ? 'critical' : 'warning']} *${what} ${total > 1 ? 'opened together' : 'opened'} on ${place}*`,
      mentions,
    ],
    ' ',
  );
  const kinds = tallies
    .filter((tally) => tally.open > 0)
    .slice(0, 8)
    .map((tally) => `${tally.open} × ${tally.type}`);
  return message(heading, [
    section(heading),
    context(...kinds, total > open && `${total - open} closed`, acknowledged > 0 && `👀 ${acknowledged} acknowledged`),
    ...first.incidents.map((tracked) =>
      section(
        md`${summaryLine(tracked)}\n${statusLine(tracked)}`,
        reviewButton(tracked) ?? detailsButton(tracked.facts.id, 'Open'),
      ),
    ),
    actions(
      open > 1 && { ...pageButton(`See all ${open.toLocaleString('en-US')}`, { summary: id }, 0), style: 'primary' },
      acknowledged < open && button(open > 1 ? 'Acknowledge all' : 'Acknowledge', ACTION.acknowledgeAll, id),
    ),
  ]);
}
