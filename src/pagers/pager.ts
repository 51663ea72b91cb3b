import type { Page } from '../model/page.ts';

/** A service that wakes people. Its errors never hold a URL or a key. */
export interface Pager {
  readonly name: string;
  /** The most pages that one `send` takes. */
  readonly batchSize: number;
  /** Set if it forgets an alert that is not sent again. */
  readonly resendInterval?: number;
  /** Sending a page twice is harmless, so a call that rejects can be repeated. */
  send(pages: readonly Page[]): Promise<void>;
  /** Tries it without paging anyone, and says what that showed. */
  check(): Promise<string>;
}
