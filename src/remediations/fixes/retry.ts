import type { ResourceRecord } from '../../cluster/records/resources.ts';
import { ifFound, lookUpRef } from '../../cluster/view.ts';
import { byName, type Ref } from '../../model/ref.ts';
import { type Fix, itsCause, type Suited } from '../fix.ts';
import type { Nudge, PlanContext } from '../hooks.ts';
import { nudging } from '../nudges.ts';

const MAX_OFFERED = 3;

const itsRoots = ({ subjects }: Suited): Ref[] => byName(subjects).slice(0, MAX_OFFERED);

/** A node pool is not ready while its node class is not. */
function whatTheyReferTo({ subjects }: Suited, { view }: PlanContext): Ref[] {
  return subjects.flatMap(
    (subject) => (ifFound(lookUpRef(view, subject)) as Partial<ResourceRecord> | undefined)?.refs ?? [],
  );
}

/** Each integration declares its own. */
export function retry(nudges: readonly Nudge[]): Fix {
  return {
    id: 'retry',
    suits: {
      'attach-failing': itsRoots,
      'detach-failing': itsRoots,
      'claim-pending': itsRoots,
      'node-not-arriving': whatTheyReferTo,
      'node-update-stuck': itsCause,
      'still-waiting': itsRoots,
    },
    reference: {
      risk: 'low or medium',
      does: `Asks a controller to try again, in its project's own way. ${nudges.map(({ does }) => does).join(' ')}`,
      onlyIf:
        'It was not tried in the last 10m, and something shows that another try can end differently. Without such a sign, a person can still ask for it.',
      workedWhen: 'The object is ready, bound, attached or detached, or the lock is free.',
    },
    ...nudging(nudges),
  };
}
