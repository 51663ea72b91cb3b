import type { WebClient } from '@slack/web-api';
import { MINUTE, SECOND } from '../lib/duration.ts';
import type { Directory, Freshness, Person } from '../permissions/authorizer.ts';
import { codeOf } from './client.ts';

/** Only long enough to share one answer among a burst of clicks: taking someone's role away works at once. */
const FRESH = SECOND / 5;
/** How often Slack is asked for people who only look. */
const RECENT = 30 * SECOND;
/** How old a cached answer may be when Slack is down or rate-limits. */
const USABLE = 15 * MINUTE;
/** How long after a call began its answer is waited for, when there is an old one. */
const PATIENCE = SECOND;
/** For how long an answer spares a call, and for how long it stands in for one that fails. */
const LIMITS: Readonly<Record<Freshness, { reuse: number; fallBack: number }>> = {
  fresh: { reuse: 0, fallBack: 0 },
  cached: { reuse: 0, fallBack: USABLE },
  recent: { reuse: RECENT, fallBack: USABLE },
  'last-known': { reuse: RECENT, fallBack: Infinity },
};
const TRANSIENT = new Set(['internal_error', 'fatal_error', 'service_unavailable', 'ratelimited', 'request_timeout']);

export interface Home {
  readonly teamId: string;
  readonly enterpriseId?: string;
}

/** Who is who, by asking Slack. */
export class SlackDirectory implements Directory {
  readonly #people: Lookup<Person>;
  readonly #groups: Lookup<readonly string[]>;
  readonly #allGroups: Lookup<void>;

  constructor(client: WebClient, home: () => Promise<Home>, maxAge = FRESH) {
    this.#people = new Lookup(async (id) => fetchPerson(client, await home(), id), maxAge);
    this.#groups = new Lookup(
      async (usergroup) => (await client.usergroups.users.list({ usergroup })).users ?? [],
      maxAge,
    );
    this.#allGroups = new Lookup(async () => {
      const { usergroups = [] } = await client.usergroups.list({ include_users: true });
      for (const { id, users } of usergroups) if (id && users) this.#groups.set(id, users);
    }, maxAge);
  }

  person(id: string, freshness: Freshness = 'fresh'): Promise<Person> {
    return this.#people.get(id, freshness);
  }

  /**
   * Slack allows about 20 lookups of a group a minute, and approvals need them. So people who only look share
   * one call for all groups, which has a limit of its own. A group that it does not give is still looked up.
   */
  async members(groupId: string, freshness: Freshness = 'fresh'): Promise<readonly string[]> {
    const age = this.#groups.age(groupId);
    const { reuse, fallBack } = LIMITS[freshness];
    if (reuse > 0 && age >= reuse) {
      const listed = this.#allGroups.get('', freshness).catch(() => undefined);
      await (age >= fallBack ? listed : Promise.race([listed, this.#allGroups.overdue('')]));
    }
    return this.#groups.get(groupId, freshness);
  }

  wasMember(groupId: string, userId: string): boolean {
    return this.#groups.last(groupId)?.includes(userId) ?? false;
  }
}

async function fetchPerson(client: WebClient, home: Home, id: string): Promise<Person> {
  const { user } = await client.users.info({ user: id });
  const name = user?.real_name || user?.profile?.real_name || user?.name || id;
  // On Enterprise Grid, colleagues can belong to another team of the same organisation.
  const colleague =
    user?.team_id === home.teamId ||
    (home.enterpriseId !== undefined && user?.enterprise_user?.enterprise_id === home.enterpriseId);
  if (!user || !colleague || user.is_stranger) return { id, name, standing: 'outsider' };
  if (user.deleted) return { id, name, standing: 'inactive' };
  return { id, name, standing: user.is_restricted || user.is_ultra_restricted ? 'guest' : 'member' };
}

class Lookup<T> {
  readonly #fetch: (id: string) => Promise<T>;
  readonly #maxAge: number;
  readonly #known = new Map<string, { value: T; at: number }>();
  readonly #asking = new Map<string, { answer: Promise<T>; overdue: Promise<void> }>();

  constructor(fetch: (id: string) => Promise<T>, maxAge: number) {
    this.#maxAge = maxAge;
    this.#fetch = fetch;
  }

  async get(id: string, freshness: Freshness): Promise<T> {
    const known = this.#known.get(id);
    const age = this.age(id);
    const { reuse, fallBack } = LIMITS[freshness];
    if (known && age < Math.max(this.#maxAge, reuse)) return known.value;
    const answer = this.#asking.get(id)?.answer ?? this.#ask(id);
    if (!known || age >= fallBack) return answer;
    const late = this.overdue(id).then(() => known.value);
    return Promise.race([answer, late]).catch((error: unknown) =>
      isFinal(error) ? Promise.reject(error) : known.value,
    );
  }

  age(id: string): number {
    return performance.now() - (this.#known.get(id)?.at ?? -Infinity);
  }

  /** All who wait for one call share its deadline, or a silent Slack would delay every step of a fix. */
  async overdue(id: string): Promise<void> {
    await this.#asking.get(id)?.overdue;
  }

  last(id: string): T | undefined {
    return this.#known.get(id)?.value;
  }

  set(id: string, value: T): void {
    this.#known.set(id, { value, at: performance.now() });
  }

  #ask(id: string): Promise<T> {
    const answer = this.#fetch(id)
      .then(
        (value) => {
          this.set(id, value);
          return value;
        },
        (error: unknown) => {
          if (isFinal(error)) this.#known.delete(id);
          throw error;
        },
      )
      .finally(() => this.#asking.delete(id));
    const overdue = new Promise<void>((resolve) => setTimeout(resolve, PATIENCE).unref());
    this.#asking.set(id, { answer, overdue });
    return answer;
  }
}

/** Slack has answered, and the answer is no. */
function isFinal(error: unknown): boolean {
  const code = codeOf(error);
  return code !== undefined && !TRANSIENT.has(code);
}
