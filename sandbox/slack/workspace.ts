export const TEAM = { id: 'T0STANDIN', domain: 'stand-in', name: 'Stand-in' } as const;
export const APP = { id: 'A0STUCKBOT', botId: 'B0STUCKBOT', userId: 'U0STUCKBOT', name: 'stuckbot' } as const;
export const SLASH_COMMAND = '/stuck';

/** What manifest.yml asks for. */
export const BOT_SCOPES = ['chat:write', 'commands', 'users:read', 'usergroups:read', 'channels:read', 'groups:read'];

export const USERS = {
  firstOnCall: 'U0ONCALL1',
  secondOnCall: 'U0ONCALL2',
  noRole: 'U0NOROLE1',
  guest: 'U0GUEST01',
  outsider: 'U0OUTSIDE',
} as const;

export const GROUPS = { onCall: 'S0ONCALL1', storage: 'S0STORAGE' } as const;

/** The bot is in all but `general` and `leadership`. `security` and `leadership` are private. */
export const CHANNELS = {
  incidents: 'C0INCIDENT',
  platform: 'C0PLATFORM',
  storage: 'C0STORAGE',
  general: 'C0GENERAL',
  security: 'C0SECURITY',
  leadership: 'C0LEADERS',
} as const;

export interface User {
  id: string;
  handle: string;
  name: string;
  teamId: string;
  guest: boolean;
  deactivated: boolean;
}

export interface Channel {
  id: string;
  name: string;
  isPrivate: boolean;
  hasBot: boolean;
  archived: boolean;
  /** Shared with another organisation, through Slack Connect. */
  shared: boolean;
}

const NAMES: Record<string, string> = {
  [USERS.firstOnCall]: 'First on-call',
  [USERS.secondOnCall]: 'Second on-call',
  [USERS.noRole]: 'No role',
  [USERS.guest]: 'Guest',
  [USERS.outsider]: 'Outsider',
  [APP.userId]: APP.name,
  [GROUPS.onCall]: 'on-call',
  [GROUPS.storage]: 'storage-team',
  ...Object.fromEntries(Object.entries(CHANNELS).map(([name, id]) => [id, name])),
};

/** What a reader sees for the id of a user, group or channel. */
export function nameOf(id: string): string {
  return Object.hasOwn(NAMES, id) ? String(NAMES[id]) : id;
}

/** The people, groups and channels. Tests may change them while the stand-in runs. */
export class Workspace {
  readonly users = new Map<string, User>([...Object.values(USERS), APP.userId].map((id) => [id, newUser(id)]));
  readonly channels = new Map<string, Channel>(Object.values(CHANNELS).map((id) => [id, newChannel(id)]));
  readonly groups = new Map<string, readonly string[]>([
    [GROUPS.onCall, [USERS.firstOnCall, USERS.secondOnCall]],
    [GROUPS.storage, []],
  ]);

  user(id: string): User {
    const user = this.users.get(id);
    if (!user) throw new Error(`The workspace has no user ${id}`);
    return user;
  }

  channel(id: string): Channel {
    const channel = this.channels.get(id);
    if (!channel) throw new Error(`The workspace has no channel ${id}`);
    return channel;
  }
}

function newUser(id: string): User {
  return {
    id,
    handle: nameOf(id).toLowerCase().replaceAll(' ', '.'),
    name: nameOf(id),
    teamId: id === USERS.outsider ? 'T0ELSEWHERE' : TEAM.id,
    guest: id === USERS.guest,
    deactivated: false,
  };
}

function newChannel(id: string): Channel {
  return {
    id,
    name: nameOf(id),
    isPrivate: id === CHANNELS.security || id === CHANNELS.leadership,
    hasBot: id !== CHANNELS.general && id !== CHANNELS.leadership,
    archived: false,
    shared: false,
  };
}
