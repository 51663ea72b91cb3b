export interface Delivery {
  type: 'slash_commands' | 'interactive' | 'events_api';
  payload: Record<string, unknown>;
}

/** What the bot sent with its acknowledgement; often nothing. */
export type Ack = Record<string, unknown>;

/** A way from Slack to the bot. */
export interface Transport {
  /** Rejects if the bot cannot be reached, or has not acknowledged by the deadline. */
  send(delivery: Delivery, deadline: AbortSignal): Promise<Ack>;
}

export function parseObject(json: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}
