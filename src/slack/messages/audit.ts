import type { AuditEntry } from '../../model/audit.ts';
import type { Actor, FixRequest } from '../../model/request.ts';
import type { AuditSearch } from '../../permissions/audit-access.ts';
import { actions, type Blocks, button, context, type Message, message, section, sentence } from './blocks.ts';
import { ACTION } from './controls.ts';
import { bold, clip, code, join, type Markup, md, time, user } from './markup.ts';
import { requestHeadline } from './request.ts';

export const AUDIT_PAGE_SIZE = 8;

export interface AuditItem {
  readonly entry: AuditEntry;
  /** Set when the entry stands for all those of a fix. */
  readonly request?: FixRequest;
}

/** `before` is where the next page starts, if there is one. */
export function auditMessage(items: readonly AuditItem[], { object, person }: AuditSearch, before?: number): Message {
  const who = person && (/^[UW][A-Z0-9]{6,}$/.test(person) ? user({ id: person }) : clip(person, 80));
  const about = md`${object && md` about ${clip(object, 150)}`}${who && md` by ${who}`}`;
  if (items.length === 0 && before === undefined) {
    return sentence(md`The audit log has nothing${about} that your roles cover.`);
  }
  return message(md`Audit log${about}`, [
    section(md`*Audit log${about}*`),
    ...items.flatMap(({ entry, request }) => (request ? fixBlocks(request) : entryBlocks(entry))),
    context(
      md`Newest first, and only what your roles cover. ${code('stuckbot audit show')} prints a whole entry, or every entry of a request.`,
    ),
    before !== undefined && actions(button('Older', ACTION.auditPage, JSON.stringify({ object, person, before }))),
  ]);
}

function entryBlocks({ seq, at, action, actor, objects, why, outcome }: AuditEntry): Blocks {
  const said = outcome ?? why;
  return [
    section(join([md`${bold(action, 40)} by ${actor ? withRole(actor) : 'stuckbot'}`, said && clip(said, 300)], '\n')),
    context(`#${seq}`, time(Date.parse(at)), objects[0] && clip(objects[0], 150)),
  ];
}

function fixBlocks(request: FixRequest): Blocks {
  const { id, cluster, requester, approvers, vouched, breakGlass, outcome, requestedAt } = request;
  const approved = approvers.length > 0 && md`approved by ${join(approvers.map(withRole), ', ').clip(130)}`;
  const lines = [
    requestHeadline({ ...request, plan: { ...request.plan, title: request.plan.title.slice(0, 110) } }),
    join([md`Asked by ${withRole(requester)}`, approved], ', '),
    breakGlass && md`🚨 Break glass: ${clip(breakGlass, 100)}`,
    vouched && md`How they checked: ${clip(vouched, 150)}`,
    outcome && clip(outcome, 200),
  ];
  return [section(join(lines, '\n')), context(`request ${id}`, time(requestedAt), clip(cluster, 40))];
}

function withRole({ name, role }: Actor): Markup {
  return md`${clip(name, 40)}${role && md` (${clip(role, 30)})`}`;
}
