// The stand-in's records, in the shapes in which Slack sends them.
import type { Message } from './messages.ts';
import type { View } from './views.ts';
import { APP, type Channel, TEAM, type User } from './workspace.ts';

export function wireMessage({ ts, text, blocks, thread_ts, broadcast, edits }: Message): object {
  return {
    type: 'message',
    subtype: broadcast ? 'thread_broadcast' : undefined,
    user: APP.userId,
    bot_id: APP.botId,
    app_id: APP.id,
    team: TEAM.id,
    ts,
    thread_ts,
    text,
    blocks: blocks.length > 0 ? blocks : undefined,
    edited: edits > 0 ? { user: APP.botId, ts } : undefined,
  };
}

export function wireView(view: View, values: object = {}): object {
  return {
    callback_id: '',
    private_metadata: '',
    external_id: '',
    close: null,
    submit: null,
    clear_on_close: false,
    notify_on_close: false,
    ...view,
    state: { values },
    team_id: TEAM.id,
    app_id: APP.id,
    app_installed_team_id: TEAM.id,
    bot_id: APP.botId,
  };
}

export function wireUser({ id, handle, name, teamId, guest, deactivated }: User): object {
  return {
    id,
    team_id: teamId,
    name: handle,
    real_name: name,
    deleted: deactivated,
    tz: 'Etc/UTC',
    tz_offset: 0,
    profile: { real_name: name, display_name: name, team: teamId },
    is_admin: false,
    is_owner: false,
    is_restricted: guest,
    is_ultra_restricted: false,
    is_bot: id === APP.userId,
    is_app_user: false,
  };
}

export function wireChannel({ id, name, isPrivate, hasBot, archived, shared }: Channel): object {
  return {
    id,
    name,
    is_channel: true,
    is_group: false,
    is_im: false,
    is_private: isPrivate,
    is_member: hasBot,
    is_archived: archived,
    is_ext_shared: shared,
    context_team_id: TEAM.id,
  };
}
