import { expect, test } from 'vitest';
import { CATALOG } from '../../../src/catalog/catalog.ts';
import { FIXES } from '../../../src/catalog/fixes.ts';
import { SCANNERS } from '../../../src/catalog/scanners.ts';
import { HOUR, MINUTE } from '../../../src/lib/duration.ts';
import { listed } from '../../../src/lib/words.ts';
import { TOPICS } from '../../../src/model/incident.ts';
import { removableFinalizers } from '../../../src/remediations/finalizers.ts';

const code = (text: string) => `\`${text}\``;
const codes = (texts: readonly string[]) => texts.map(code).join(', ');

function table(headings: string[], rows: string[][]): string {
  return [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

const types = TOPICS.map((topic) => {
  const rows = SCANNERS.filter((scanner) => scanner.topic === topic).map(({ type, reference, ...usual }) => {
    const { when, cause } = reference;
    const after =
      reference.after ??
      (usual.after === 0
        ? 'At once'
        : usual.after % HOUR === 0
          ? `${usual.after / HOUR}h`
          : `${usual.after / MINUTE}m`);
    const severity = reference.severity ?? usual.severity[0].toUpperCase() + usual.severity.slice(1);
    const fixes = FIXES.filter(({ suits }) => type in suits).map(({ id }) => id);
    return [code(type), when, after, cause, severity, codes(fixes)];
  });
  return `### ${topic[0].toUpperCase()}${topic.slice(1)}\n\n${table(['Type', 'When', 'After', 'Cause', 'Severity', 'Fixes'], rows)}`;
});
const fixes = FIXES.map(({ id, optIn, reference }) => [
  code(id),
  optIn ? `${reference.risk}; [opt-in](permissions.md#opt-in-fixes)` : reference.risk,
  reference.does,
  reference.onlyIf,
  reference.workedWhen,
]);
const finalizers = removableFinalizers(CATALOG).map(({ name, on, risk, proof }) => [code(name), on, risk, proof]);

const withController = CATALOG.integrations
  .filter((each) => each.finalizers?.some(({ controller }) => controller))
  .map(({ name }) => name);

const PAGE = `<!-- Made from the code. To update it: npm run generate -->

# Incidents and fixes

## Incident types

*After* is how long a state must last by default. \`scan.after\` replaces it, by type.
A node *holds a volume* if it has an attachment, or an unfinished pod
with a claim.

${types.join('\n\n')}

## One incident for one cause

What waits on another incident's cause is listed there as affected, and opens no incident of its own. An incident takes
the highest severity of what it absorbs, but not its fixes, and opens when its root or anything absorbed is due. A
critical \`claim-deleting\` is never absorbed.

Waits can form a circle, as when a webhook refuses its own pod. That is one incident, which says so. Where one object fits two
types, the earlier in \`src/catalog/scanners.ts\` wins. What also happens in a healthy cluster, such as an attach, a pull or a
cordon, displaces another type only once it is due.

## Expected waits

Every wait that has lasted long enough is in an incident, is ignored by the config, or is expected by one of these rules.
An expected wait opens no incident, and what waits only on expected waits is expected too.

| Rule | Sign |
| --- | --- |
| \`parked-node\` | The cloud's shutdown taint, with no volume and only DaemonSet pods |
| \`joining-node\` | Never yet Ready, and under 15m old |
| \`replaced-node\` | Not Ready and not deleted, with an autoscaler's or spot handler's taint and no volume |
| \`being-filled\` | A populator, CDI or Velero is filling the volume, with no error |
| \`first-consumer\` | The PVC's class binds late, and no pod names it |
| \`grace-period\` | The pod is shutting down, and its grace period has not ended |
| \`queued\` | A suspended Job, Kueue's gate, a gang behind running work in Volcano, a Pending pod of negative priority, or a CronJob whose active run has taken less than twice as long as an earlier one |
| \`held-by-owner\` | Paused, suspended, scaled to zero, \`OnDelete\`, or a partition |
| \`standby\` | Unready by design, as its labels or its probe's answer show, beside a ready replica |
| \`no-address-needed\` | A Service with \`externalIPs\`, or a \`loadBalancerClass\` that nothing here serves |

## Reasons

An incident's \`reason\` is a stable word for what is wrong at its root. Without a finer one it is the type.

${table(
  ['Type', 'Reasons'],
  SCANNERS.flatMap(({ type, reference }) => (reference.reasons ? [[code(type), codes(reference.reasons)]] : [])),
)}

## Clocks

A state is timed by the cluster's own clock for it. Where there is none, it is timed by the wait of the pod that it
blocks, or else from when the bot first saw it. \`stuckbot scan\` has no earlier sighting, so with neither it reports a
notice. A pod that is starting with no error gets at least 10 minutes, whatever \`scan.after.default\` says.

## Ignoring

Annotate an incident's cause, or its namespace, with \`stuckbot/ignore: "true"\`, or with a list of types such as
\`stuckbot/ignore: "resize-stuck,evicted-pods"\`. A namespace hides an incident only if everything that the incident
touches is in ignored namespaces, so it never hides one about a node.

## Fixes

A fix is offered only while its guards hold, and the message says why one is withheld. Its risk sets
[how many must agree](permissions.md#approvals).

${table(['Fix', 'Risk', 'Does', 'Only if', 'Has worked when'], fixes)}

### Shared guards

Every plan also passes these, when it is offered or asked for, and again before it is written.

| Guard | Rule |
| --- | --- |
| Is it the one? | Where the evidence fits several objects, such as two PVCs of one pod, the alert names all and offers a fix for none. You can ask for one with \`stuckbot fix\`. |
| Is it at work? | No plan interrupts a restore, a storage controller that may be copying a volume, a Job's container other than a well-known sidecar such as \`istio-proxy\`, or an init container that runs and has not failed in the last 10 minutes. If you ask for the fix yourself, you can confirm it, at high risk. |
| Can it stop? | Where a node's kubelet hangs, or cannot tear down sandboxes, a pod would stay Terminating. One with a StatefulSet or a single-node disk is then not deleted. |
| Can it start again? | A pod is removed only if its successor could be created, scheduled, pulled and mounted. [\`drain --check\`](scan.md#checking-a-drain) makes the same check. |
| Would it help? | No pod of a StatefulSet or DaemonSet is moved onto a revision that fails. A fence says so if no node can take what it frees, and then gets no credit for the recovery. Nor does a fix that failed or only limited the damage, after 30 minutes. A replacement, restart or rollback has worked once its pods have been ready for 30 seconds. |
| What is lost? | A plan is high risk if it erases a disk, deletes a PVC, a bare pod or \`emptyDir\` data, starts a pod on an empty PVC, or stops a CSI node plugin that may serve mounts itself. Neither a policy nor \`--yes\` runs it. A PVC is deleted only once its PV is seen to be retained, and never while another pod uses it. Logs do not count, nor does an \`emptyDir\` that is in memory, on a machine that is off, or only a plugin's or a well-known sidecar's. |
| Was it read? | A fix is withheld while a kind that would show its danger is unread, Events included. The plan names an optional kind that is unread, such as webhooks. |

Removing a pod erases a disk when the pod holds a deleted PVC, or owns an ephemeral one, whose PV has the policy Delete.
For a deleted PVC the fix is withheld until \`retain-volume\` has run, except \`delete-finished-pods\`.

### Replicas

\`rebuild-replica\` takes a pod of a StatefulSet or an instance of CloudNativePG, unless a label on it or its PVC calls it a primary.
More than half of the replicas must be ready. Where the pods have one of these labels, one of them must be a ready primary, and
in a pair that is enough: ${codes(CATALOG.integrations.flatMap(({ replication }) => replication?.roleLabel ?? []))}.
With no such label, the first pod, or one that only fails to rejoin, gets no button: ask for it with \`stuckbot fix\`.

### Finalizers

\`remove-finalizer\` knows the finalizers below, those that the config lists as \`removable\`, and those of
${listed(withController, withController.length)}.
Any but those below is high risk: its controller must be absent, and not just stopped, the object must own nothing that holds data,
and a person confirms that the clean-up is done or not wanted. Any other gets advice, not a button.

${table(['Finalizer', 'On', 'Risk', 'Proof that its owner is gone'], finalizers)}

Never offered: deleting a node or volume; removing the finalizer of a claim, volume or namespace; deleting
a PDB; running a typed command.
`;

test('the reference page is current', async () => {
  await expect(PAGE).toMatchFileSnapshot('../../../docs/incidents.md');
});
