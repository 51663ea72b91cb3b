import type { ModalView } from '@slack/types';
import type { RequestRefusal } from '../../requests/authorize.ts';
import type { AuditEntry } from '../../model/audit.ts';
import type { Waiting } from '../../model/diagnosis.ts';
import type { FixRequest } from '../../model/request.ts';
import { actions, button, context, type Message, message, modal, section, sentence } from './blocks.ts';
import { ACTION } from './controls.ts';
import { audience, bold, clip, code, join, md, name, someLines, time } from './markup.ts';
import { requestHeadline } from './request.ts';

export const AUDIT_PAGE_SIZE = 8;

export function refusalMessage({ reason, ask }: Pick<RequestRefusal, 'reason' | 'ask'>): Message {
  const whom = audience(ask);
  return sentence(md`🔒 ${clip(reason, 1500)}${whom && md`\nAsk ${whom}.`}`);
}

/** For where Slack gives no way to reply privately: the Home tab, and modals. */
export function asModal({ blocks }: Message, title = 'stuckbot'): ModalView {
  return modal(title, blocks);
}

export function helpMessage(commands: readonly { usage: string; does: string }[]): Message {
  const lines = commands.map(({ usage, does }) => section(md`${code(`/stuck ${usage}`.trim())}\n${does}`));
  return message('What /stuck can do', [section(md`*What /stuck can do*`), ...lines]);
}

export function waitingMessage(typed: string, waiting: readonly (Waiting & { cluster: string })[]): Message {
  const lines = someLines(
    waiting,
    5,
    ({ title, cluster, since, dueAt }) =>
      md`• ${clip(title, 200)} · ${clip(cluster, 60)} · since ${time(since)}\nIf it lasts until ${time(dueAt)}, it becomes an incident.`,
  );
  return sentence(md`⏳ ${bold(`${typed} is waiting, but is not yet overdue.`)}\n${lines}`);
}

/** `before` is where the next page starts, if there is one. */
export function auditMessage(entries: readonly AuditEntry[], object?: string, before?: number): Message {
  const about = object && md` about ${clip(object, 150)}`;
  if (entries.length === 0 && before === undefined) {
    return sentence(md`The audit log has nothing${about} that your roles cover.`);
  }
  const rows = entries.flatMap(({ seq, at, action, actor, objects, why, outcome }) => {
    const who = actor ? md`${name(actor)}${actor.role && md` (${clip(actor.role, 40)})`}` : 'stuckbot';
    const said = outcome ?? why;
    return [
      section(join([md`${bold(action, 40)} by ${who}`, said && clip(said, 300)], '\n')),
      context(`#${seq}`, time(Date.parse(at)), objects[0] && clip(objects[0], 150)),
    ];
  });
  const older = JSON.stringify({ object, before });
  return message(md`Audit log${about}`, [
    section(md`*Audit log${about}*`),
    ...rows,
    context(
      md`Newest first, and only what your roles cover. ${code('stuckbot audit show NUMBER')} prints a whole entry.`,
    ),
    before !== undefined && actions(button('Older', ACTION.auditPage, older)),
  ]);
}

export const WORKING = sentence('⏳ Working on it…');

/** For someone who cannot see the incident's thread from where they are. */
export function requestedMessage(request: FixRequest): Message {
  const whom = request.state === 'requested' && audience(request.mayApprove);
  return sentence(
    md`${requestHeadline(request)}\n${whom && md`It waits for ${whom}. `}Follow it in the incident's thread.`,
  );
}
