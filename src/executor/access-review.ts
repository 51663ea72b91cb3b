import { kindInfo } from '../cluster/kinds.ts';
import { retryAfter } from '../cluster/live/client.ts';
import { Refusal } from '../cluster/live/refusal.ts';
import { messageOf } from '../model/failure.ts';
import type { Step } from '../model/plan.ts';
import { shortName } from '../model/ref.ts';
import type { FixRequest } from '../model/request.ts';
import { RunStopped, throwIfShuttingDown, sleep } from './stop.ts';
import { peopleOf } from './people.ts';
import { userAgentFor } from './send.ts';
import type { Identity, Setup } from './setup.ts';

const MAX_RETRIES = 10;

interface Attributes {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** Asks the cluster whether each person with a Kubernetes identity may take each step themselves. */
export async function checkAccess(setup: Setup, request: FixRequest): Promise<void> {
  for (const person of peopleOf(request)) {
    const identity = setup.settings.identities[person.id];
    if (!identity) continue;
    const onAnyName = new Map<string, boolean>();
    for (const step of request.plan.steps) {
      // Whoever may do it to any object may do it to this one, which spares a large plan a review for each step.
      const attributes = attributesOf(step);
      const key = JSON.stringify(attributes);
      if (!onAnyName.has(key)) onAnyName.set(key, await review(setup, request, identity, attributes));
      if (onAnyName.get(key) || (await review(setup, request, identity, { ...attributes, name: step.target.name }))) {
        continue;
      }
      const deed = `${step.verb} ${step.target.kind} ${shortName(step.target)}`;
      throw new RunStopped(
        `Kubernetes does not let ${person.name} (${identity.user}) ${deed}, so stuckbot will not either.`,
      );
    }
  }
}

function attributesOf({ verb, target: { kind, namespace } }: Step): Attributes {
  const { group, plural: resource } = kindInfo(kind);
  return { group, resource, namespace, ...(verb === 'evict' ? { verb: 'create', subresource: 'eviction' } : { verb }) };
}

async function review(setup: Setup, { id }: FixRequest, identity: Identity, about: Attributes): Promise<boolean> {
  const { client, stopping } = setup;
  // A review looks nothing up, and anyone who can use kubectl is in this group.
  const spec = { user: identity.user, groups: [...identity.groups, 'system:authenticated'], resourceAttributes: about };
  const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec };
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  try {
    for (let retries = 0; ; retries++) {
      const response = await client.send({ method: 'POST', path, body, userAgent: userAgentFor(id), signal: stopping });
      if (response.status === 201)
        return (response.body as { status?: { allowed?: boolean } }).status?.allowed === true;
      const wait = retryAfter(response);
      if (wait === undefined || retries === MAX_RETRIES) throw new Refusal(client, response);
      await sleep(setup, wait);
    }
  } catch (error) {
    throwIfShuttingDown(setup);
    throw new RunStopped(`Kubernetes could not be asked what ${identity.user} may do: ${messageOf(error)}`);
  }
}
