import { Refusal, Violation } from './refusal.ts';

export interface Call {
  /** A Web API method, or `response_url`. */
  method: string;
  args: Record<string, unknown>;
  at: number;
  error?: string;
}

/** What the bot did, for tests and benchmarks to read. */
export class Journal {
  readonly calls: Call[] = [];
  /** One line for each time that the bot broke one of Slack's rules. */
  readonly violations: string[] = [];
  /** In milliseconds. */
  readonly ackLatencies: number[] = [];

  /** Does something that the bot asked for. A refusal is returned, and noted if the bot is at fault. */
  attempt<T>(what: string, work: () => T): T | Refusal {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error instanceof Violation) this.violations.push(`${what}: ${error.message}`);
      return error;
    }
  }

  serve<T>(call: Call, work: () => T): T | Refusal {
    const result = this.attempt(call.method, work);
    this.calls.push(result instanceof Refusal ? { ...call, error: result.code } : call);
    return result;
  }
}
