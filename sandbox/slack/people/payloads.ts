// What Slack sends to the bot when a person acts.
import { randomBytes } from 'node:crypto';
import type { Message } from '../messages.ts';
import type { State } from '../state.ts';
import type { Delivery } from '../transport.ts';
import type { View } from '../views.ts';
import { wireMessage, wireView } from '../wire.ts';
import { APP, nameOf, SLASH_COMMAND, TEAM, type User } from '../workspace.ts';

const COMMON = { token: 'verification-token', api_app_id: APP.id };

export function slashCommand(state: State, user: User, channel: string, text: string): Delivery {
  const payload = {
    ...COMMON,
    team_id: TEAM.id,
    team_domain: TEAM.domain,
    channel_id: channel,
    channel_name: nameOf(channel),
    user_id: user.id,
    user_name: user.handle,
    command: SLASH_COMMAND,
    text: escaped(state, text),
    is_enterprise_install: 'false',
    response_url: state.url + state.responseUrls.issue({ user: user.id, channel }),
    trigger_id: state.triggers.issue(user.id),
  };
  return { type: 'slash_commands', payload };
}

/** The manifest sets `should_escape`, so a mention arrives as an id. */
function escaped({ workspace }: State, text: string): string {
  const users = [...workspace.users.values()];
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/(?<!\S)@(\S+)/g, (typed, name: string) => {
      const user = users.find(({ handle }) => handle === name);
      return user ? `<@${user.id}|${name}>` : typed;
    });
}

export function blockAction(state: State, user: User, target: Message | View, action: object): Delivery {
  return interactive(user, {
    type: 'block_actions',
    trigger_id: state.triggers.issue(user.id),
    actions: [{ ...action, action_ts: timestamp(state) }],
    ...('ts' in target
      ? inMessage(state, user, target)
      : { container: { type: 'view', view_id: target.id }, view: wireView(target) }),
  });
}

export function viewSubmission(state: State, user: User, view: View, values: object): Delivery {
  return interactive(user, {
    type: 'view_submission',
    trigger_id: state.triggers.issue(user.id),
    view: wireView(view, values),
    response_urls: [],
  });
}

export function viewClosed(user: User, view: View, cleared: boolean): Delivery {
  return interactive(user, { type: 'view_closed', view: wireView(view), is_cleared: cleared });
}

export function homeOpened(state: State, user: User): Delivery {
  const home = state.views.home(user.id);
  const payload = {
    ...COMMON,
    type: 'event_callback',
    team_id: TEAM.id,
    event_id: `Ev${randomBytes(5).toString('hex').toUpperCase()}`,
    event_time: Math.floor(state.now() / 1000),
    authorizations: [
      { enterprise_id: null, team_id: TEAM.id, user_id: APP.userId, is_bot: true, is_enterprise_install: false },
    ],
    is_ext_shared_channel: false,
    event: {
      type: 'app_home_opened',
      user: user.id,
      channel: `D${user.id.slice(1)}`,
      tab: 'home',
      view: home && wireView(home),
      event_ts: timestamp(state),
    },
  };
  return { type: 'events_api', payload };
}

/** `team` is the app's workspace even for an outsider, whose own is in `user.team_id`. */
function interactive({ id, handle, teamId }: User, fields: object): Delivery {
  const payload = {
    ...COMMON,
    team: { id: TEAM.id, domain: TEAM.domain },
    enterprise: null,
    is_enterprise_install: false,
    user: { id, username: handle, name: handle, team_id: teamId },
    ...fields,
  };
  return { type: 'interactive', payload };
}

function inMessage(state: State, user: User, message: Message): object {
  const { channel, ts, onlyFor } = message;
  // Once a message has replies, it is part of its own thread.
  const hasReplies = state.messages.all().some((reply) => reply.thread_ts === ts && !reply.onlyFor);
  const thread_ts = hasReplies ? ts : message.thread_ts;
  return {
    container: { type: 'message', message_ts: ts, channel_id: channel, is_ephemeral: Boolean(onlyFor), thread_ts },
    channel: { id: channel, name: nameOf(channel) },
    // Slack does not keep ephemeral messages, so it cannot send one back.
    message: onlyFor ? undefined : wireMessage({ ...message, thread_ts }),
    state: { values: {} },
    response_url: state.url + state.responseUrls.issue({ user: user.id, channel, ts }),
  };
}

function timestamp(state: State): string {
  return (state.now() / 1000).toFixed(6);
}
