import { claimNext, type Ending, finishRun } from '../../approvals/runs.ts';
import { type Running, repeat } from '../../cli/run/loop.ts';
import type { View } from '../../cluster/view.ts';
import { Halt } from '../../executor/halt.ts';
import { checkPeople } from '../../executor/people.ts';
import type { Desk } from '../../executor/setup.ts';
import { haltIfPaused } from '../../executor/writer.ts';
import { SECOND } from '../../model/duration.ts';
import { kubectlText } from '../../model/kubectl.ts';
import type { FixRequest } from '../../model/request.ts';
import { count } from '../../model/words.ts';
import { reconsider } from '../../remediations/reconsider.ts';

const NOTHING_RAN = 'Nothing ran against a cluster: this is a recording.';

/** Puts approved requests through those of the executor's checks that need no API server. */
export function rehearseOn(recording: View, desk: Desk): Running {
  const { store, lease, settings, log } = desk;
  return repeat('Rehearsing fixes', SECOND / 4, log, async () => {
    const request = await claimNext(store, lease, settings.cluster);
    if (!request) return;
    const ending = await rehearse(recording, desk, request).catch((error: unknown): Ending => {
      if (!(error instanceof Halt)) throw error;
      return { state: 'refused', outcome: `${error.message} ${NOTHING_RAN}`, written: 0 };
    });
    await store.transaction((tx) => finishRun(tx, request, ending), lease);
  });
}

async function rehearse(recording: View, desk: Desk, request: FixRequest): Promise<Ending> {
  await checkPeople({ ...desk, stopping: new AbortController().signal }, request);
  const verdict = reconsider(recording, request.plan);
  if ('reason' in verdict) throw new Halt(verdict.reason);
  await haltIfPaused(desk.store.db);
  const { steps } = verdict.plan;
  return {
    state: 'rehearsed',
    outcome: `Permissions and guards hold, so ${count(steps.length, 'step')} would be sent. ${NOTHING_RAN}`,
    written: 0,
    details: { kubectl: steps.map(kubectlText) },
  };
}
