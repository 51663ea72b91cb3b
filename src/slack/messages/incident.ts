import type { ModalView } from '@slack/types';
import { lastInVain, repeats } from '../../incidents/tried.ts';
import { alertsSentence, type Incident } from '../../model/incident.ts';
import type { Plan } from '../../model/plan.ts';
import { formatRef, shortName } from '../../model/ref.ts';
import { isStanding, type ShownIncident } from '../../model/tracked.ts';
import { type Blocks, context, DIVIDER, ICONS, type Message, message, modal, section } from './blocks.ts';
import { bestEvidence, evidenceLine } from './evidence.ts';
import { aftermathBlocks, handoffBlocks, lastTimeLine, noteLine, recoveryLine, type ShownLastTime } from './history.ts';
import { changeLines, impactLine, impactPreview } from './impact.ts';
import {
  chain,
  controls,
  type DisplayOptions,
  headline,
  names,
  offered,
  requestLine,
  statusLine,
  withheld,
} from './incident-parts.ts';
import { bold, clip, code, codeBlock, group, join, type Markup, type Maybe, md, someLines, time } from './markup.ts';
import { objectionsBlock } from './objections.ts';
import { requestCard } from './request.ts';

/** The alert. It has to be understood on a phone, at a glance. */
export function incidentMessage(tracked: ShownIncident, display: DisplayOptions, lastTime?: ShownLastTime): Message {
  const { facts } = tracked;
  const standing = isStanding(tracked);
  const mention = standing && tracked.mention && group(tracked.mention);
  const plans = untried(tracked, offered(tracked, display));
  const impact = standing && impactLine(facts);
  // A locked phone shows only the start of the notification.
  const notification = impact
    ? md`${ICONS[tracked.severity]} ${impactPreview(facts)}. ${clip(facts.title, 250)}`
    : headline(tracked);
  return message(join([notification, clip(facts.cluster, 80), mention], ' · '), [
    section(join([join([headline(tracked), mention], ' '), impact], '\n')),
    context(statusLine(tracked)),
    ...(standing && !tracked.snooze ? explanationBlocks(tracked, plans) : []),
    standing && !tracked.snooze && lastTime && context(lastTimeLine(lastTime, facts.type)),
    ...aftermath(tracked),
    objectionsBlock(tracked.objections),
    tracked.requests.length > 0 && section(someLines(tracked.requests, 2, requestLine)),
    standing && !tracked.snooze && nextFixBlock(tracked, plans),
    ...controls(tracked, plans, { plans: 4, details: true }),
  ]);
}

/** Details still offers a fix that did not help, for whoever has since removed what was in its way. */
function untried({ tried = [], requests }: ShownIncident, plans: readonly Plan[]): Plan[] {
  const begun = [...tried, ...requests.filter(({ state }) => state === 'running')];
  return plans.filter((plan) => !begun.some((request) => repeats(plan, request)));
}

/** What has not helped, and why the first button should. A request that is under way has a line in its place. */
function nextFixBlock(tracked: ShownIncident, plans: readonly Plan[]): Blocks[number] {
  if (tracked.requests.length > 0) return undefined;
  const last = lastInVain(tracked);
  const past =
    last &&
    md`↩️ ${bold(last.plan.title, 100)} ran at ${time(last.endedAt ?? last.requestedAt)}, and has not ended this.`;
  const [best] = plans;
  const why = best?.why ?? best?.summary ?? '';
  const isTold = !hasCure(tracked, plans) && tracked.facts.advice.includes(why);
  const next = best && !best.restoresNothing && !isTold && md`👉 ${bold(`${best.label}:`, 40)} ${clip(why, 160)}`;
  const inGit = best?.inGit && md`📝 ${clip(best.inGit, 400)}`;
  return (past || next || inGit) && section(join([past, next, inGit], '\n'));
}

function aftermath(tracked: ShownIncident): Blocks {
  const { facts, occurrence, status } = tracked;
  if (!occurrence) return [];
  // A fenced node can stay down for days after its workloads are back.
  if (status === 'open') return [!impactLine(facts) && recoveryLine(occurrence)];
  // Any other ending is no recovery: its workloads may still be down.
  return status === 'resolved' ? aftermathBlocks(occurrence) : [];
}

/** Only a fix that removes the cause takes the place of the advice. */
function hasCure({ requests }: ShownIncident, plans: readonly Plan[]): boolean {
  return [...plans, ...requests.map(({ plan }) => plan)].some(({ mitigation }) => !mitigation);
}

function explanationBlocks(tracked: ShownIncident, plans: readonly Plan[]): Blocks {
  const { facts, requests } = tracked;
  const hasFix = hasCure(tracked, plans);
  const links = chain(facts);
  const reasons = withheld({ ...facts, withheld: facts.withheld.filter(({ needless }) => !needless) }, 2);
  // Each line on a fix would push its button off a phone's screen. Details has all the changes.
  const changes = !lastInVain(tracked) && changeLines(facts, requests.length + plans.length > 0 ? 1 : 3, 160);
  const alerts = alertsSentence(facts);
  const said = evidenceLine(bestEvidence(facts, hasFix));
  return [
    section(join([facts.chain.length > 0 ? links : clip(facts.explanation, 900), alsoWaiting(facts, links)], '\n')),
    said && context(said),
    alerts && context(md`🔔 ${clip(alerts, 160)}`),
    changes && context(changes),
    !hasFix && section(md`*What to do:* ${clip(facts.advice, 900)}`),
    !hasFix && facts.harm && section(md`⚠️ ${clip(facts.harm, 500)}`),
    hasFix && facts.precaution && section(md`⚠️ ${clip(facts.precaution, 500)}`),
    reasons && context(reasons),
  ];
}

function alsoWaiting({ affected }: Incident, links: Markup): Maybe<Markup> {
  const told = new Set(links.toString().split(/[\s,:;()]+/));
  const others = affected.filter((ref) => ref.kind === 'Pod' && !told.has(shortName(ref)) && !told.has(ref.name));
  return others.length > 0 && md`Also affected: ${names(others, 3)}`;
}

export function detailsModal(tracked: ShownIncident, display: DisplayOptions, readerId?: string): ModalView {
  const { facts } = tracked;
  const reasons = withheld(facts, 5);
  const changes = changeLines(facts, 8, 280);
  const evidence = facts.evidence.slice(0, 10);
  return modal('Incident', [
    // First, so that Approve and Stop are on a phone's first screen, with any reason not to approve.
    objectionsBlock(tracked.objections),
    ...tracked.requests.slice(0, 3).flatMap((request) => [...requestCard(request), DIVIDER]),
    section(join([headline(tracked), isStanding(tracked) && impactLine(facts)], '\n')),
    context(statusLine(tracked)),
    ...aftermath(tracked),
    tracked.status === 'open' && tracked.occurrence?.note && context(noteLine(tracked.occurrence.note)),
    ...(tracked.status === 'open' && tracked.handoff?.to.id === readerId ? handoffBlocks(tracked) : []),
    ...controls(tracked, offered(tracked, display), { plans: 30, details: false }),
    facts.chain.length > 0 && section(chain(facts, 380)),
    section(md`*Why*\n${facts.explanation}`),
    section(md`*What to do*\n${facts.advice}`),
    facts.harm && section(md`⚠️ ${facts.harm}`),
    reasons && section(reasons),
    changes && section(changes),
    DIVIDER,
    ...evidence.map(({ label, text }) => section(md`${bold(label, 150)}\n${codeBlock([text], 1500)}`)),
    facts.commands.length > 0 && section(md`*To see more*\n${codeBlock(facts.commands, 2500)}`),
    facts.affected.length > 0 &&
      section(md`*Affected*\n${someLines(facts.affected, 20, (ref) => clip(formatRef(ref), 140))}`),
    facts.alerts &&
      section(
        md`*Alerts*\n${someLines(facts.alerts, 15, ({ name, object }) => clip(`${name}: ${formatRef(object)}`, 180))}`,
      ),
    context(code(facts.type, 50), code(formatRef(facts.cause)), md`incident ${code(facts.id)}`),
  ]);
}
