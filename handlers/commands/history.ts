import { readReport } from '../../src/incidents/history/report.ts';
import { findIncidents } from '../../src/incidents/incidents.ts';
import { DAY } from '../../src/model/duration.ts';
import { type Message, sentence } from '../../src/slack/messages/blocks.ts';
import { clip, code, md, someLines } from '../../src/slack/messages/markup.ts';
import { reportMessage } from '../../src/slack/messages/report.ts';
import type { Deps } from '../deps.ts';
import { handTo, type Outcome, showPostMortem, writeNote } from '../history.ts';
import { viewerOf } from '../viewer.ts';
import type { Command, Invocation } from './command.ts';
import { durationOf, kindOf, normalize, objectIn } from './typed.ts';

export const note: Command = {
  words: ['note'],
  usage: 'note <name> <text>',
  does: "Adds a note to an incident, named by an object or by the incident's id. Needs a role.",
  run: (deps, invocation) =>
    withIncident(deps, invocation, note, async (id, rest) =>
      replyTo(await writeNote(deps, invocation.userId, id, rest.join(' '))),
    ),
};

export const hand: Command = {
  words: ['hand', 'handoff', 'assign'],
  usage: 'hand <name> to @person',
  does: 'Asks someone to take an incident over. It is theirs once they accept. Needs a role.',
  async run(deps, invocation) {
    const [recipient] = invocation.mentions;
    if (!recipient) return sentence(md`Pick the person from Slack's list: ${code(`/stuck ${hand.usage}`)}`);
    return withIncident(deps, invocation, hand, async (id) =>
      replyTo(await handTo(deps, invocation.userId, id, recipient)),
    );
  },
};

export const exportIncident: Command = {
  words: ['export', 'postmortem', 'post-mortem'],
  usage: 'export <name>',
  does: "An incident's post-mortem, as Markdown.",
  run: (deps, invocation) =>
    withIncident(deps, invocation, exportIncident, (id) => showPostMortem(deps, invocation.userId, id)),
};

export const report: Command = {
  words: ['report', 'stats'],
  usage: 'report [age]',
  does: 'Incidents of the last 7 days, or of an age such as 30d, and how they were handled.',
  async run(deps, { userId, args }) {
    const typed = args.filter((word) => !/^(since|last|[-—–]+since)$/i.test(word)).join('');
    const age = typed ? durationOf(typed) : 7 * DAY;
    if (!age) return sentence(md`${code(typed)} is not an age. Try ${code('/stuck report 30d')}.`);
    const { limited, sees } = await viewerOf(deps, userId);
    const until = await deps.store.now();
    const period = { since: Math.max(0, until - age), until };
    return reportMessage(await readReport(deps.store.db, period, limited ? sees : undefined), limited);
  },
};

function replyTo(outcome: Outcome): Message {
  return 'say' in outcome ? outcome.say : outcome.done;
}

/** Runs `work` on the one incident that the first words name, with the words that follow them. */
async function withIncident(
  deps: Deps,
  { userId, args }: Invocation,
  { usage }: Command,
  work: (id: string, rest: readonly string[]) => Promise<Message>,
): Promise<Message> {
  const naming = args.length > 1 && kindOf(normalize(args[0] ?? '')) ? 2 : 1;
  const object = objectIn(args.slice(0, naming))?.replace(/:$/, '');
  if (!object) return sentence(md`Name the incident: ${code(`/stuck ${usage}`)}`);
  const { limited, sees } = await viewerOf(deps, userId);
  const found = await findIncidents(deps.store.db, object, sees);
  const [only] = found;
  if (only && found.length === 1) return work(only.id, args.slice(naming));
  if (!only)
    return sentence(
      md`No incident${limited && md` within your roles`} involves ${code(object)}. Name it first: ${code(`/stuck ${usage}`)}`,
    );
  const choices = someLines(
    found,
    5,
    ({ id, title, cluster }) => md`${code(id)} ${clip(title, 200)} · ${clip(cluster, 60)}`,
  );
  return sentence(md`Several incidents involve ${code(object)}. Use the id of one in place of the name:\n${choices}`);
}
