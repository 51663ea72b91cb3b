import { eventsOfObject } from '../../cluster/indexes.ts';
import { Deployment, ReplicaSet } from '../../cluster/kinds.ts';
import type { PodRecord } from '../../cluster/records/pods.ts';
import type { ClaimRecord } from '../../cluster/records/storage.ts';
import type { WorkloadRecord } from '../../cluster/records/workloads.ts';
import type { View } from '../../cluster/view.ts';
import { isVague, statementsOf } from '../../diagnosis/engine/statements.ts';
import { nameOf } from '../../diagnosis/engine/vertex.ts';
import { isNodeReady } from '../../diagnosis/nodes/nodes.ts';
import { isFinished, podOf } from '../../diagnosis/pods/pods.ts';
import { lockOn, needsOf } from '../../diagnosis/volumes/volume-needs.ts';
import { claimsOf, holdersOf, volumeOf } from '../../diagnosis/volumes/volumes.ts';
import { budgetsOf, workloadOf } from '../../diagnosis/workloads/workloads.ts';
import { MINUTE } from '../../lib/duration.ts';
import { distinct } from '../../lib/order.ts';
import { listed } from '../../lib/words.ts';
import { kubectl, kubectlAddress } from '../../model/kubectl.ts';
import type { Step } from '../../model/plan.ts';
import { formatRef, plainRef, type Ref, shortName } from '../../model/ref.ts';
import { type Fix, patching, type Suited } from '../fix.ts';
import { existing, named, needless, read, withhold } from '../guard.ts';
import { revisionsOf } from '../history.ts';
import type { PlanContext } from '../hooks.ts';
import { replacementProgress } from '../replacements.ts';
import { checkStoppable } from '../rollout.ts';
import { expecting, patch } from '../steps.ts';
import { changeableWorkload, livePods } from '../workloads.ts';

export const stopOldRevision: Fix = {
  id: 'stop-old-revision',
  takes: ['Deployment'],
  suits: { 'volume-contended': deploymentsInRollout },
  reference: {
    risk: 'medium',
    does: 'Scales the old ReplicaSet of a Deployment to zero, so that its new pod gets the disk. The plan states the downtime.',
    onlyIf:
      'The Deployment has one replica, only its old pod has the disk, and its new pod waits for nothing else. No policy runs it past a PDB.',
    workedWhen: 'The new pod stays ready.',
  },
  leadsAdvice: true,
  rules: [patching('apps', ['replicasets'], ['spec', 'replicas'])],
  deadline: 10 * MINUTE,

  plan(context, subject) {
    const { view } = context;
    const name = nameOf(subject);
    if (subject.kind !== Deployment.name) withhold(`Only a Deployment has an old ReplicaSet to stop, not ${name}.`);
    const deployment = changeableWorkload(view, subject);
    const [current, ...older] = revisionsOf(view, deployment, livePods(view, deployment));
    const old = older.find(({ pods }) => pods.length > 0);
    const [waiting] = current?.pods ?? [];
    if (!current || !old || !waiting) needless(`${name} is not between two revisions.`);
    if (deployment.wanted > 1)
      withhold(`${name} has ${deployment.wanted} replicas, so its new pods would then compete for the disk.`);
    const claim = contendedClaim(context, waiting, old.pods);
    checkWaitsForNothingElse(view, waiting);
    checkStoppable(view, old.pods);
    const replicaSet = existing(view.get(ReplicaSet, old.source.name, subject.namespace), nameOf(old.source));
    if (replicaSet.wanted === 0) needless(`${nameOf(replicaSet)} is already scaled to zero.`);
    const budgets = old.pods.flatMap((pod) => read(budgetsOf(view, pod), `The PDBs of ${shortName(pod)}`));
    const against = distinct(budgets).filter(({ allowed }) => !allowed);
    const needsPerson =
      against.length > 0 ? `It goes past PDB ${named(against)}, which allows no disruption.` : undefined;
    return {
      risk: 'medium',
      label: 'Stop old revision',
      title: `Stop revision ${old.number} of ${shortName(deployment)}`,
      summary: `Scales ${nameOf(replicaSet)} to zero. That stops ${named(old.pods)}, and frees ${nameOf(claim)} for ${waiting.name}.`,
      why: 'The new pod waits only for the disk that the old pod holds. The app is down while the disk moves.',
      steps: [scaleToZero(replicaSet)],
      needsPerson,
      removes: old.pods,
      revision: { ...deployment, template: current.template, ready: 0 },
      successor: { controller: plainRef(current.source), except: [] },
      warnings: [
        `This causes downtime: ${name} has no ready pod until the disk has moved and the new pod is ready.`,
        ...distinct([needsPerson]),
        `Revision ${current.number} has not run yet. If it fails, the downtime lasts until you roll back.`,
        'The next rollout can get stuck in the same way, unless you set the strategy to Recreate.',
      ],
      namespaces: [deployment.namespace ?? ''],
    };
  },

  worked: replacementProgress,
};

function deploymentsInRollout({ subjects }: Suited, { view }: PlanContext): Ref[] {
  const pods = distinct(subjects.map((subject) => podOf(view, subject)));
  return distinct(pods.map((pod) => workloadOf(view, pod))).filter(({ kind }) => kind === Deployment.name);
}

/** Withholds the fix unless stopping the old pods would free every volume of the new one. */
function contendedClaim(context: PlanContext, waiting: PodRecord, old: readonly PodRecord[]): ClaimRecord {
  const { view } = context;
  const name = shortName(waiting);
  const needs = needsOf(context, waiting);
  for (const claim of claimsOf(view, waiting)) read(volumeOf(view, claim), `The volumes of ${name}`);
  const held = needs.filter(({ holds }) => holds.length > 0);
  if (!held[0]) needless(`${name} does not wait for a disk that an old pod has.`);
  if (needs.length < waiting.claims.length || needs.some(({ volume }) => !volume))
    withhold(`${name} also waits for a PVC that is missing or not bound.`);
  for (const { claim, holds } of held) {
    const others = read(holdersOf(view, claim), `The pods that use ${nameOf(claim)}`).filter(
      (pod) =>
        pod.nodeName &&
        pod.nodeName !== waiting.nodeName &&
        !isFinished(pod) &&
        !old.some(({ uid }) => uid === pod.uid),
    );
    if (others.length > 0) withhold(`${nameOf(claim)} would stay where it is, for ${named(others)}.`);
    const stale = holds.find(({ nodeName }) => !old.some((pod) => pod.nodeName === nodeName));
    if (stale) withhold(`${nameOf(claim)} is also held by ${stale.nodeName}, where no old pod runs.`);
  }
  return held[0].claim;
}

function checkWaitsForNothingElse(view: View, pod: PodRecord): void {
  const name = shortName(pod);
  if (pod.gates.length > 0) withhold(`${name} also waits for the scheduling gate ${listed(pod.gates)}.`);
  if (pod.nodeName && !isNodeReady(view, pod.nodeName)) withhold(`${name} is on a node that is not Ready.`);
  read(view.find(eventsOfObject, formatRef(pod)), `The Events of ${name}`);
  const lock = lockOn(view, pod);
  const other = statementsOf(view, pod)
    .filter((each) => /^Failed(?!Scheduling)/.test(each.reason) && !isVague(each))
    .find(({ message }) => !message.includes('Multi-Attach') && !(lock && message.includes(lock)));
  if (other) withhold(`${name} also waits for something else, so the app would stay down: ${other.message}`);
}

function scaleToZero(replicaSet: WorkloadRecord): Step {
  const path = '/spec/replicas';
  return patch(replicaSet, {
    change: 'scale-to-zero',
    text: `Scale ${nameOf(replicaSet)} to zero`,
    kubectl: kubectl('scale', ...kubectlAddress(replicaSet), '--replicas=0'),
    operations: [expecting(path, replicaSet.wanted), { op: 'replace', path, value: 0 }],
    goal: { text: 'scaled to zero', has: { wanted: 0 } },
  });
}
