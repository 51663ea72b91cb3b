import type { ApiClient } from '../cluster/live/client.ts';
import { MINUTE, SECOND } from '../lib/duration.ts';
import type { Diagnosis } from '../model/diagnosis.ts';
import type { Incident } from '../model/incident.ts';
import type { Plan } from '../model/plan.ts';
import type { ResourceAttributes } from './runner.ts';
import { permissionFor } from './runners.ts';

const PATH = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
const ASK_AGAIN_AFTER = 5 * MINUTE;
const TIMEOUT = 3 * SECOND;

/** Knows what stuckbot itself may write in one cluster. It asks only about fixes that are offered, and remembers. */
export class OwnAccess {
  readonly #client: ApiClient;
  readonly #answers = new Map<string, boolean>();
  #forgetAt = 0;

  constructor(client: ApiClient) {
    this.#client = client;
  }

  /** Withholds each fix that has a step which the API server would forbid. */
  async withholdForbidden(diagnosis: Diagnosis): Promise<Diagnosis> {
    const incidents: Incident[] = [];
    for (const incident of diagnosis.incidents) {
      const fixes: Plan[] = [];
      const withheld = [...incident.withheld];
      for (const plan of incident.fixes) {
        const reason = await this.whyForbidden(plan);
        if (reason) withheld.push({ fix: plan.fix, subject: plan.subject, reason });
        else fixes.push(plan);
      }
      incidents.push(fixes.length < incident.fixes.length ? { ...incident, fixes, withheld } : incident);
    }
    return { ...diagnosis, incidents };
  }

  async whyForbidden({ fix, steps }: Plan): Promise<string | undefined> {
    if (this.#client.now() >= this.#forgetAt) {
      this.#answers.clear();
      this.#forgetAt = this.#client.now() + ASK_AGAIN_AFTER;
    }
    for (const step of steps.filter(({ verb }) => verb !== 'power')) {
      const needed = permissionFor(step);
      // The widest question comes first, since one answer then serves every object.
      const allowed =
        (await this.#isAllowed({ ...needed, namespace: undefined })) ||
        (await this.#isAllowed(needed)) ||
        (await this.#isAllowed({ ...needed, name: step.target.name }));
      if (allowed) continue;
      const { verb, group, resource, subresource, namespace } = needed;
      const what = `${resource}${group ? `.${group}` : ''}${subresource ? `/${subresource}` : ''}`;
      return `stuckbot has no permission to ${verb} ${what}${namespace ? ` in ${namespace}` : ''}. To use ${fix}, grant that in its RBAC.`;
    }
    return undefined;
  }

  /** No answer is not a denial: the dry run of the fix still finds out. */
  async #isAllowed(resourceAttributes: ResourceAttributes): Promise<boolean> {
    const key = JSON.stringify(resourceAttributes);
    const allowed =
      this.#answers.get(key) ??
      (await this.#client
        .send({ method: 'POST', path: PATH, body: { spec: { resourceAttributes } }, timeout: TIMEOUT })
        .then(
          ({ status, body }) => status !== 201 || (body as { status?: { allowed?: boolean } }).status?.allowed === true,
          () => true,
        ));
    this.#answers.set(key, allowed);
    return allowed;
  }
}
