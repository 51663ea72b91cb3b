import { createHmac } from 'node:crypto';
import { type Ack, type Delivery, parseObject, type Transport } from './transport.ts';

export interface RequestUrl {
  /** Such as http://127.0.0.1:3000/slack/events. */
  url: string;
  signingSecret: string;
}

const FORM = 'application/x-www-form-urlencoded';

/** HTTP mode. */
export function signedRequests({ url, signingSecret }: RequestUrl, now: () => number): Transport {
  return {
    async send(delivery, deadline): Promise<Ack> {
      const body = encode(delivery);
      const timestamp = String(Math.floor(now() / 1000));
      const signature = createHmac('sha256', signingSecret).update(`v0:${timestamp}:${body}`).digest('hex');
      const headers = {
        'content-type': delivery.type === 'events_api' ? 'application/json' : FORM,
        'x-slack-request-timestamp': timestamp,
        'x-slack-signature': `v0=${signature}`,
      };
      const response = await fetch(url, { method: 'POST', headers, body, signal: deadline });
      const text = await response.text();
      if (!response.ok) throw new Error(`the bot answered ${response.status}`);
      return parseObject(text) ?? (text ? { text } : {});
    },
  };
}

function encode({ type, payload }: Delivery): string {
  if (type === 'events_api') return JSON.stringify(payload);
  const fields = type === 'interactive' ? { payload: JSON.stringify(payload) } : (payload as Record<string, string>);
  return new URLSearchParams(fields).toString();
}
