/** A panel beside the channels, filled by whoever started the stand-in. */
export interface Guide {
  /** What to try, in mrkdwn. The first step that is not done is shown as the next. */
  steps: readonly { text: string; done?: boolean }[];
  /** Things to watch, such as pods. */
  status: readonly { label: string; value: string; tone?: 'good' | 'waiting' | 'bad' }[];
  /** Buttons, with distinct labels. An error from `run` is shown to the reader. */
  actions: readonly { label: string; run: () => unknown }[];
}
