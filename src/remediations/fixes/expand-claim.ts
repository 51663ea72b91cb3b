import { PersistentVolumeClaim, StorageClass } from '../../cluster/kinds.ts';
import type { ClaimRecord } from '../../cluster/records/storage.ts';
import { ifFound, type View } from '../../cluster/view.ts';
import { alertsOn, lacksSpace } from '../../diagnosis/alerts/alerts.ts';
import { eventsAbout } from '../../diagnosis/engine/statements.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { formatDuration, MINUTE } from '../../lib/duration.ts';
import { parseQuantity } from '../../lib/quantity.ts';
import { kubectl, kubectlAddress } from '../../model/kubectl.ts';
import { type Fix, patching } from '../fix.ts';
import { existing, read, withhold } from '../guard.ts';
import { progressOf } from '../progress.ts';
import { checkQuota } from '../quotas.ts';
import { expecting, patch } from '../steps.ts';

const GROWTH = 1.5;
const GI = 1024 ** 3;
/** Twice the longest CrashLoopBackOff. */
const RETRY_TIME = 10 * MINUTE;
const REQUEST = '/spec/resources/requests/storage';

export const expandClaim: Fix = {
  id: 'expand-claim',
  takes: ['PersistentVolumeClaim'],
  suits: {
    'volume-full': ({ cause, suspects }) => (suspects.length > 0 ? suspects : [cause]),
    'alert-firing': ({ cause }, { view }) =>
      cause.kind === PersistentVolumeClaim.name && alertsOn(view, cause).some(lacksSpace) ? [cause] : [],
  },
  reference: {
    risk: 'medium',
    does: 'Makes a PVC 50% larger, rounded up to a whole Gi. This cannot be undone.',
    onlyIf:
      'Its StorageClass allows expansion, the ResourceQuota has room, and no resize is under way. An incident does not offer it within 10m of a resize.',
    workedWhen: 'The PVC has that size.',
  },
  rules: [patching('', ['persistentvolumeclaims'], ['spec', 'resources', 'requests', 'storage'])],
  deadline: 10 * MINUTE,

  plan(context, subject) {
    const { view } = context;
    const name = nameOf(subject);
    if (subject.kind !== PersistentVolumeClaim.name) withhold(`${name} is not a PVC.`);
    const claim = existing(view.get(PersistentVolumeClaim, subject.name, subject.namespace), name);
    checkExpandable(view, claim);
    if (!context.onRequest) checkNotJustResized(view, claim);
    const gibibytes = Math.ceil((parseQuantity(claim.size) * GROWTH) / GI);
    // As the API server would write it.
    const size = gibibytes % 1024 === 0 ? `${gibibytes / 1024}Ti` : `${gibibytes}Gi`;
    const more = gibibytes * GI - parseQuantity(claim.requested);
    const needs = {
      'requests.storage': more,
      [`${claim.storageClass}.storageclass.storage.k8s.io/requests.storage`]: more,
    };
    checkQuota(view, claim.namespace ?? '', needs, `an expansion to ${size}`);
    const title = `Expand ${name} from ${claim.size} to ${size}`;
    const merge = JSON.stringify({ spec: { resources: { requests: { storage: size } } } });
    return {
      risk: 'medium',
      label: 'Expand PVC',
      title,
      summary: `Asks the storage driver to grow the disk to ${size}. Its data stays as it is.`,
      why: `The disk is ${alertsOn(view, claim).some(lacksSpace) ? 'filling up' : 'full'}, and its StorageClass lets it grow.`,
      steps: [
        patch(claim, {
          change: 'expand',
          text: title,
          kubectl: kubectl('patch', ...kubectlAddress(claim), '-p', merge),
          operations: [expecting(REQUEST, claim.requested), { op: 'replace', path: REQUEST, value: size }],
          goal: { text: `set to request ${size}`, has: { requested: size } },
        }),
      ],
      warnings: ['A PVC cannot be made smaller again, and a larger disk costs more.'],
      namespaces: [claim.namespace ?? ''],
    };
  },

  worked(view, plan) {
    const asked = progressOf(view, plan);
    const claim = ifFound(view.get(PersistentVolumeClaim, plan.subject.name, plan.subject.namespace));
    if (!asked.worked || !claim) return { ...asked, total: 2 };
    const name = nameOf(claim);
    // A driver may round the size up.
    if (parseQuantity(claim.size) >= parseQuantity(claim.requested)) {
      return { ...asked, done: 2, total: 2, seen: [`${name} now has ${claim.size}`] };
    }
    const state = resizeState(claim);
    return {
      ...asked,
      worked: false,
      total: 2,
      pending: [`${name} still has ${claim.size}${state ? ` (${state})` : ''}`],
    };
  },
};

function resizeState({ conditions }: ClaimRecord): string | undefined {
  return conditions.find(({ type, status }) => status === 'True' && type.includes('Resiz'))?.type;
}

/** Until its pod starts again, or the disk is measured again, the old error or alert still says that the disk is full. */
function checkNotJustResized(view: View, claim: ClaimRecord): void {
  const resize = eventsAbout(view, claim).find(({ warning, reason }) => !warning && reason.includes('Resiz'));
  if (resize?.lastAt === undefined || !view.isFuture(resize.lastAt + RETRY_TIME)) return;
  const lag = alertsOn(view, claim).some(lacksSpace)
    ? 'the alert may be older than that.'
    : 'the error may be older than that. A pod in CrashLoopBackOff tries again within 5m.';
  withhold(
    `${nameOf(claim)} has just been resized to ${claim.size}, and ${lag} If it is still full after ${formatDuration(RETRY_TIME)}, this is offered again.`,
  );
}

function checkExpandable(view: View, claim: ClaimRecord): void {
  const name = nameOf(claim);
  const { storageClass, size, requested } = claim;
  if (claim.deletedAt !== undefined) withhold(`${name} is being deleted.`);
  if (claim.phase !== 'Bound' || !size || !requested) withhold(`${name} is not Bound, or does not report its size.`);
  const found = storageClass ? read(view.get(StorageClass, storageClass), `StorageClass ${storageClass}`) : 'absent';
  if (found === 'absent') withhold(`${name} has no StorageClass that could expand it.`);
  if (!found.expandable) withhold(`StorageClass ${storageClass} does not have allowVolumeExpansion: true.`);
  if (resizeState(claim) || !(parseQuantity(requested) <= parseQuantity(size))) {
    withhold(`${name} is already being resized, from ${size} to ${requested}.`);
  }
}
