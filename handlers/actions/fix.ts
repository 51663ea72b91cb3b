import { readClusters } from '../../src/incidents/clusters.ts';
import { readIncident } from '../../src/incidents/incidents.ts';
import { isStanding } from '../../src/model/tracked.ts';
import { authorize } from '../../src/requests/authorize.ts';
import { pausedRefusal } from '../../src/requests/pause.ts';
import { type Message, sentence } from '../../src/slack/messages/blocks.ts';
import { subjectKey } from '../../src/slack/messages/controls.ts';
import { code, md } from '../../src/slack/messages/markup.ts';
import { type OfferedFix, planModal } from '../../src/slack/messages/plan.ts';
import { refusalMessage } from '../../src/slack/messages/replies.ts';
import type { Deps } from '../deps.ts';
import { drawModal } from '../views/draw.ts';
import { type ClickHandler, type ClickResult, OUTDATED, parseValue } from './click.ts';
import { cordonRefusal, fixTarget, planNow } from './on-request.ts';

export interface FixSelection {
  readonly incident: string;
  readonly fix: string;
  readonly subject: string;
  readonly fromAlert: boolean;
}

/** Opens the plan, for someone who may ask for it. */
export const fix: ClickHandler = async (deps, { userId, variant, value, surface }) => {
  const [incident = '', subject = ''] = value.split(' ');
  const target = parseValue(fixTarget, value);
  const offer = target
    ? await planNow(deps, userId, { ...target, fix: variant })
    : await findOffer(deps, { incident, fix: variant, subject, fromAlert: surface === 'channel' });
  if ('say' in offer) {
    const member = await authorize(deps, userId, { act: 'view' });
    return member.ok ? offer : { say: refusalMessage(member) };
  }
  const { cluster, plan, incidentId } = offer;
  const allowed = await authorize(deps, userId, { act: 'fix', cluster, plan }, { incidentId });
  const refusal = allowed.ok ? await pausedRefusal(deps.store.db, userId) : allowed;
  if (refusal) return { say: refusalMessage(refusal) };
  // The button is older than someone's request. Details shows that request, with Approve.
  const shown = incidentId === undefined ? undefined : await readIncident(deps.store.db, incidentId);
  const requested = shown?.requests.some((request) => subjectKey(request.plan) === subject);
  if (requested) return { open: await drawModal(deps, userId, { incident }) };
  const overBudget = shown && (await cordonRefusal(deps, offer));
  if (overBudget) return { say: overBudget };
  return openIfApprovable(deps, userId, { ...offer, objections: shown?.objections });
};

/** Nobody should fill in the form and only then learn that their request can never be approved. */
async function openIfApprovable({ authorizer }: Deps, id: string, offer: OfferedFix): Promise<ClickResult> {
  const { cluster, plan, needed } = offer;
  if (needed <= 1 || (await authorizer.enoughOthersMay({ id }, { act: 'fix', cluster, plan }, needed - 1))) {
    return { open: planModal(offer) };
  }
  const problem =
    needed === 2
      ? 'Nobody else has a role that can approve this fix.'
      : `This fix needs ${needed} people, and too few have a role for it.`;
  if ((await authorizer.authorize({ id }, { act: 'break-glass', cluster, plan })).allowed) {
    return { open: planModal(offer, `${problem} Your role has breakGlass: request it, then press Approve yourself.`) };
  }
  return {
    say: sentence(
      md`🔒 ${problem} Add someone to the role, or set ${code('breakGlass: true')} on it in stuckbot's config, so that you can approve alone. Nothing was requested.`,
    ),
  };
}

/** The plan as the last scan offered it, or why there is none. */
export async function findOffer(
  { store }: Deps,
  wanted: FixSelection,
): Promise<(OfferedFix & { title: string }) | { say: Message }> {
  const tracked = await readIncident(store.db, wanted.incident);
  const cluster = (await readClusters(store.db, await store.now())).find(({ name }) => name === tracked?.facts.cluster);
  if (!tracked || !cluster) return OUTDATED;
  const { facts, status } = tracked;
  if (!isStanding(tracked)) {
    const state = status === 'open' ? 'looks clear now' : `is ${status}`;
    return { say: sentence(`This incident ${state}, so the fix is no longer offered. Nothing was changed.`) };
  }
  const isWanted = (one: { fix: string; subject: typeof facts.cause }): boolean =>
    one.fix === wanted.fix && subjectKey(one) === wanted.subject;
  const plan = facts.fixes.find(isWanted);
  if (!plan)
    return {
      say: sentence(
        `That fix is no longer offered. ${facts.withheld.find(isWanted)?.reason ?? 'The incident has changed.'}`,
      ),
    };
  const { approvals, dryRun } = cluster;
  return {
    incidentId: facts.id,
    title: facts.title,
    cluster: cluster.name,
    plan: dryRun ? { ...plan, dryRun } : plan,
    needed: approvals[plan.risk],
    fromAlert: wanted.fromAlert,
  };
}
