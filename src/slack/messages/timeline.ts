import { adoptCommand } from '../../model/cluster-identity.ts';
import { formatScope } from '../../model/silence.ts';
import { type Announcement, type IncidentEvent, isByPerson, type PersonEvent } from '../../model/timeline.ts';
import { isStanding, type News, type TrackedIncident } from '../../model/tracked.ts';
import { count, listed } from '../../model/words.ts';
import { actions, context, ICONS, type Message, message, section, sentence } from './blocks.ts';
import { holdLines, unreadKinds } from './clusters.ts';
import { configMessage } from './config.ts';
import { handoffButtons, pageButton } from './controls.ts';
import { silenceLine } from './handover.ts';
import { noteLine } from './history.ts';
import { impactPreview } from './impact.ts';
import { bold, clip, code, group, join, type Markup, md, name, someLines, time, user } from './markup.ts';
import { reportMessage } from './report.ts';

const NEWS: Record<News, string> = {
  opened: 'Open',
  reopened: 'Back again',
  escalated: 'Now worse',
  rerouted: 'Open',
  woke: 'Snooze ended, still open',
};

/** A reply in an incident's thread. */
export function incidentEventMessage(event: IncidentEvent, incident: TrackedIncident): Message {
  const line = eventLine(event);
  if (event.kind === 'handed') {
    const isWaiting = incident.status === 'open' && incident.handoff?.to.id === event.to.id;
    return message(line, [section(line), isWaiting && actions(...handoffButtons(incident.facts.id))]);
  }
  if (event.kind !== 'raised' && event.kind !== 'reminded') return sentence(line);
  // It notifies people in place of the alert, so it too starts with who is hurt.
  const impact = isStanding(incident) && impactPreview(incident.facts, 200);
  const preview = impact ? md`${impact}. ${line}` : line;
  return { ...message(preview, [section(join([line, impact], '\n'))]), broadcast: true };
}

function resolvedLine({ fix, clearSince }: Extract<IncidentEvent, { kind: 'resolved' }>): Markup {
  const how = fix
    ? md`after ${code(fix.id)} by ${name(fix.by)}${fix.unconfirmed && ', which may have been written'}`
    : 'outside stuckbot';
  return md`✅ Resolved ${how}. Clear since ${time(clearSince)}.`;
}

function eventLine(event: IncidentEvent): Markup {
  if (isByPerson(event)) return responseLine(event);
  switch (event.kind) {
    case 'opened':
    case 'changed':
      return bold(event.exhibit.title);
    case 'reopened':
      return md`🔁 ${NEWS.reopened}: ${bold(event.exhibit.title)}`;
    case 'raised': {
      const { news, severity, title, mention } = event;
      return join([md`${ICONS[severity]} ${NEWS[news]} (${severity}): ${bold(title)}`, mention && group(mention)], ' ');
    }
    case 'eased':
      return md`${ICONS[event.severity]} Now a ${event.severity}: ${clip(event.title, 250)}`;
    case 'fix-offered':
      return md`🔧 A fix is now available: ${clip(listed(event.titles), 600)}`;
    case 'not-automatic':
      return md`✋ ${bold(event.title)} will not run automatically. ${clip(event.reason, 600)} A person must decide.`;
    case 'reminded':
      return join(
        [md`⏰ Reminder, nobody has acknowledged this: ${bold(event.title)}`, event.mention && group(event.mention)],
        ' ',
      );
    case 'resolved':
      return resolvedLine(event);
    case 'superseded':
      return md`↪️ The root cause is now a different incident: ${bold(event.title)}`;
    case 'ignored':
      return md`🔕 This is not resolved, but the config or an annotation now ignores it.`;
    case 'abandoned':
      return abandonedLine(event);
  }
}

function responseLine(event: PersonEvent): Markup {
  switch (event.kind) {
    case 'acknowledged':
      return acknowledgedLine(event);
    case 'handed':
      return md`🤝 ${user(event.to)}, ${name(event.by)} asks you to take over this incident.`;
    case 'accepted':
      return md`👀 ${name(event.by)} took this over from ${user(event.from)}.`;
    case 'declined':
      return md`✋ ${user(event.from)}, ${name(event.by)} cannot take this over. Keep it, or ask someone else.`;
    case 'noted':
      return noteLine(event);
    case 'ack-lapsed':
      return md`The acknowledgement by ${name(event.by)} has expired. Someone must acknowledge this again.`;
    case 'snoozed':
      return md`💤 ${name(event.by)} snoozed this until ${event.until ? time(event.until) : 'it changes'}.`;
    case 'unsnoozed':
      return md`${name(event.by)} ended the snooze.`;
  }
}

function abandonedLine({ replaced }: Extract<IncidentEvent, { kind: 'abandoned' }>): Markup {
  const why = replaced ? 'another cluster has taken this name' : 'nothing has scanned this cluster for a week';
  return md`❔ Closed, but not known to be fixed: ${why}.`;
}

function acknowledgedLine({ by, withoutRole }: Extract<IncidentEvent, { kind: 'acknowledged' }>): Markup {
  return withoutRole
    ? md`👀 ${name(by)} is looking at this, but has no role for it. On-call must still acknowledge it.`
    : md`👀 ${name(by)} acknowledged this.`;
}

export function announcementMessage(announcement: Announcement): Message {
  switch (announcement.kind) {
    case 'blind':
      return blind(announcement);
    case 'sighted': {
      const rest = announcement.unread.length > 0 && md` It still cannot read ${unreadKinds(announcement.unread)}.`;
      return sentence(md`👁️ *stuckbot can see ${clip(announcement.cluster, 80)} again.*${rest}`);
    }
    case 'missing-access':
      return sentence(
        md`ℹ️ *stuckbot could check more on ${clip(announcement.cluster, 80)}.* It has no permission to read ${clip(listed(announcement.kinds, 10), 400)}. Its other checks work.\nTo grant this, upgrade the Helm chart, or add the RBAC rules that \`stuckbot doctor\` prints.`,
      );
    case 'unwatched':
      return sentence(
        md`🙈 *stuckbot cannot see ${clip(announcement.cluster, 80)}.* No replica has scanned it since ${time(announcement.since)}.`,
      );
    case 'pager-failing':
      return sentence(
        md`⚠️ *Pages to ${clip(announcement.pager, 80)} fail,* so nobody may be woken: ${clip(announcement.problem, 500)}. stuckbot keeps trying. Run ${code('stuckbot doctor')}.`,
      );
    case 'pager-back':
      return sentence(md`✅ *Pages to ${clip(announcement.pager, 80)} work again.*`);
    case 'config-rejected':
    case 'config-needs-restart':
    case 'config-in-use':
      return configMessage(announcement);
    case 'name-conflict':
      return nameConflict(announcement);
    case 'adopted':
      return sentence(
        md`🔁 ${name(announcement.by)} *gave the name ${clip(announcement.cluster, 80)} to another cluster* (kube-system uid ${code(announcement.uid)}). The old cluster's incidents are closed.`,
      );
    case 'reminders':
      return reminders(announcement);
    case 'digest':
      return digest(announcement);
    case 'report':
      return reportMessage(announcement.report);
    case 'paused':
      return sentence(
        md`⏸️ ${name(announcement.by)} *paused all fixes*${announcement.why ? md`: ${clip(announcement.why, 400)}` : '.'}\n\`/stuck resume\` allows them again.`,
      );
    case 'resumed':
      return sentence(md`▶️ ${name(announcement.by)} *resumed fixes.*`);
    case 'silenced':
      return sentence(silenceLine(announcement.silence));
    case 'unsilenced':
      return sentence(
        md`🔔 ${name(announcement.by)} ended the silence on ${code(formatScope(announcement.silence.scope))}.`,
      );
  }
}

function blind({ cluster, unread, total }: Extract<Announcement, { kind: 'blind' | 'sighted' }>): Message {
  const what = total ? clip(cluster, 80) : md`part of ${clip(cluster, 80)}`;
  const why = md`${unreadKinds(unread)} cannot be read: ${clip(unread[0]?.reason ?? '', 400)}`;
  return sentence(
    md`🙈 *stuckbot cannot see ${what}.*\n> ${why}\nNew problems there may not be reported. Open incidents that depend on this data stay open.`,
  );
}

function nameConflict({ cluster, uid, owner, server }: Extract<Announcement, { kind: 'name-conflict' }>): Message {
  const heading = md`⚠️ *A different cluster now uses the name ${clip(cluster, 80)}.* stuckbot does not scan or fix it.`;
  const lines = [
    md`${code(server)} has the kube-system uid ${code(uid)}, and ${clip(cluster, 80)} has ${code(owner)}.`,
    md`• Wrong context: correct the kubeconfig or ${code('context')}, and restart stuckbot.`,
    md`• Two clusters: give each its own name under ${code('clusters')} in the config.`,
    md`• The cluster was rebuilt: run ${code(adoptCommand(cluster, uid), 400)}`,
  ];
  return message(heading, [section(heading), section(join(lines, '\n'))]);
}

function reminders({ cluster, titles, total, mentions }: Extract<Announcement, { kind: 'reminders' }>): Message {
  const heading = join(
    [
      md`⏰ *Reminder: nobody has acknowledged ${count(total, 'critical incident')} on ${clip(cluster, 80)}*`,
      ...mentions.slice(0, 10).map(group),
    ],
    ' ',
  );
  return message(heading, [
    section(join([heading, ...titles.map((title) => md`• ${clip(title, 250)}`)], '\n')),
    actions(pageButton('See them', { cluster, severity: 'critical' }, 0)),
  ]);
}

function digest({ channel, notices, total, holds, auditHead }: Extract<Announcement, { kind: 'digest' }>): Message {
  const heading = md`📋 *Daily digest: ${total ? count(total, 'notice') : 'no notices'}*`;
  return message(heading, [
    section(heading),
    total > 0 &&
      section(
        someLines(
          notices,
          notices.length,
          ({ cluster, title }) => md`${ICONS.notice} ${clip(title, 200)} · ${clip(cluster, 60)}`,
        ),
      ),
    total > 0 &&
      actions(
        pageButton(
          total > 1 ? `See all ${total.toLocaleString('en-US')}` : 'Open it',
          { severity: 'notice', channel },
          0,
        ),
      ),
    holds.length > 0 && section(holdLines(holds)),
    auditHead && context(`audit head ${auditHead}`),
  ]);
}
