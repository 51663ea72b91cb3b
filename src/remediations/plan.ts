import type { Plan } from '../model/plan.ts';
import type { Ref } from '../model/ref.ts';
import { tollOf } from './disks.ts';
import type { Fix, InScope } from './fix.ts';
import { attempt, type GuardFailed, named, withhold } from './guard.ts';
import type { PlanContext } from './hooks.ts';
import { lossOf } from './loss.ts';

/** The one way to a plan, whether it is offered or about to run: the fix's own guards, then the rule about disks. */
export function planFix(context: PlanContext, fix: Fix, about: Ref, inScope: InScope): Plan | GuardFailed | undefined {
  // A record is a `Ref` too, and none of the rest of it belongs in a plan.
  const subject = { kind: about.kind, ...(about.namespace && { namespace: about.namespace }), name: about.name };
  return attempt(() => {
    const draft = fix.plan(context, subject, inScope);
    if (!draft) return undefined;
    const { removes = [], displaces = [], warnings = [], namespaces = [], ...written } = draft;
    const { endangered, unprotected, warnings: diskWarnings } = tollOf(context.view, removes);
    if (unprotected.length > 0 && !fix.finishesDeletions) {
      withhold(
        `It would destroy the data of ${named(unprotected)}: the PVC is deleted, its PV has the reclaim policy Delete, and only a pod that this removes still holds it. Retain the PV first.`,
        { unprotected },
      );
    }
    const loss = draft.loss ?? lossOf(draft);
    return {
      ...written,
      ...(loss && { loss }),
      fix: fix.id,
      subject,
      risk: endangered.length > 0 ? 'high' : draft.risk,
      displaces,
      endangered,
      warnings: [...diskWarnings, ...warnings],
      namespaces,
    };
  });
}
