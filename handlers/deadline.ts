import { SECOND } from '../src/model/duration.ts';

/** Slack's acknowledgements and triggers last three seconds, of which this leaves half for the network. */
const PATIENCE = 1.5 * SECOND;

/** The result, if it comes in time to be handed straight to Slack. */
export async function inTime<T>(work: Promise<T>): Promise<T | 'late'> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<'late'>((resolve) => {
    timer = setTimeout(resolve, PATIENCE, 'late');
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
