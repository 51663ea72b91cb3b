import { HOUR, MINUTE } from '../model/duration.ts';
import { Failure, messageOf } from '../model/failure.ts';
import type { Page } from '../model/page.ts';
import { count } from '../model/words.ts';
import type { Endpoint } from './endpoint.ts';
import type { Pager } from './pager.ts';

const ALERTS = '/api/v2/alerts';
/** Alertmanager resolves an alert that is not renewed. A short life would turn a dead bot into an all-clear. */
const ALERT_LIFE = 4 * HOUR;
/** Alertmanager ignores an end that is still ahead on its own clock, if it has a later one. */
const CLOCK_SKEW = MINUTE;

/** API v2. Replicas of Alertmanager do not share alerts, and lose them in a restart. */
export class Alertmanager implements Pager {
  readonly name: string;
  readonly batchSize = 64;
  readonly resendInterval = MINUTE;
  readonly #replicas: readonly Endpoint[];

  constructor(name: string, replicas: readonly Endpoint[]) {
    this.name = name;
    this.#replicas = replicas;
  }

  send(pages: readonly Page[]): Promise<void> {
    return this.#post(pages.map(postableAlert));
  }

  async check(): Promise<string> {
    await this.#post([]);
    return `Alertmanager accepts an empty list of alerts at ${count(this.#replicas.length, 'URL')}. Its own routes decide who is woken.`;
  }

  async #post(alerts: readonly object[]): Promise<void> {
    const results = await Promise.allSettled(this.#replicas.map((replica) => replica.request(ALERTS, alerts)));
    const problems = results.flatMap((result) => (result.status === 'rejected' ? [messageOf(result.reason)] : []));
    if (problems.length > 0) throw new Failure(problems.join('; '));
  }
}

function postableAlert({ alert, state, slackUrl }: Page): object {
  const { labels, since, summary, description, runbook } = alert;
  const now = Date.now();
  const endsAt = state === 'resolved' ? now - CLOCK_SKEW : now + ALERT_LIFE;
  return {
    labels: { alertname: 'StuckbotIncident', ...labels },
    annotations: { summary, description, runbook_url: runbook, slack_url: slackUrl },
    generatorURL: slackUrl,
    startsAt: new Date(Math.min(since, now, endsAt)),
    endsAt: new Date(endsAt),
  };
}
