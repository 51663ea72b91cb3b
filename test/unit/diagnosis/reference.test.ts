import { expect, test } from 'vitest';
import { CATALOG } from '../../../src/catalog/catalog.ts';
import { FIXES } from '../../../src/catalog/fixes.ts';
import { SCANNERS } from '../../../src/catalog/scanners.ts';
import { TOPICS } from '../../../src/model/incident.ts';
import { removableFinalizers } from '../../../src/remediations/finalizers.ts';

const code = (text: string) => `\`${text}\``;
const codes = (texts: readonly string[]) => texts.map(code).join(', ') || 'None';

function table(headings: string[], rows: string[][]): string {
  return [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

const types = TOPICS.map((topic) => {
  const rows = SCANNERS.filter((scanner) => scanner.topic === topic).map(({ type, reference }) => {
    const { when, after, cause, severity } = reference;
    const fixes = FIXES.filter(({ suits }) => type in suits).map(({ id }) => id);
    return [code(type), when, after, cause, severity, codes(fixes)];
  });
  return `### ${topic[0].toUpperCase()}${topic.slice(1)}\n\n${table(['Type', 'When', 'After', 'Cause', 'Severity', 'Fixes'], rows)}`;
});
const fixes = FIXES.map(({ id, reference }) => [
  code(id),
  reference.risk,
  reference.does,
  reference.onlyIf,
  reference.workedWhen,
]);
const finalizers = removableFinalizers(CATALOG).map(({ name, on, risk, proof }) => [code(name), on, risk, proof]);

const PAGE = `<!-- Made from the code. To update it: npx vitest run test/unit/diagnosis/reference.test.ts --update -->

# Incidents and fixes

## Incident types

*After* is how long a state must last by default. \`scan.after\` replaces it, by type. Notices go to the daily digest
and to \`/stuck\`, not to the channel one by one. A node *holds a volume* if it has an attachment, or an unfinished pod
with a claim.

${types.join('\n\n')}

## One incident for one cause

What waits on another incident's cause is listed there as affected, and opens no incident of its own. An incident takes
the highest severity of what it absorbs, but not its fixes, and opens when its root or anything absorbed is due. A
critical \`claim-deleting\` is never absorbed.

| This | Waits on |
| --- | --- |
| A Deployment | Its unready pods; if there are none, its terminating pods |
| A starting pod | Its unbound or deleted claims and its attachments |
| A pod whose mount is refused for a lock, as by Ceph RBD | Whatever still has the volume on another node |
| A pod that cannot be scheduled | The nodes that can reach its volume, if all are down |
| A new attachment, or a Released or deleted volume | That volume's old attachment |
| An attachment or a pod | Its node, if that is down or gone |
| A pod that is stuck terminating | Its node, if that or its Machine is deleted |
| A terminating pod with no finalizer | Its node, also if that flaps, is under pressure or is fenced |
| An attachment | The terminating pods that still use it |
| A deleted claim | The pods that hold it |
| A namespace | Its deleted pods, claims, Machines and hosts |

Where one object or one Node fits two types, the first of these wins: ${codes(SCANNERS.map(({ type }) => type))}.
What also happens in a healthy cluster, such as an attach, a pull or a cordon, displaces another type only once it is due.

## Clocks

A state is timed by the cluster's own clock for it. Where there is none, it is timed by the wait of the pod that it
blocks, or else from when the bot first saw it. \`stuckbot scan\` has no earlier sighting, so with neither it reports a
notice.

## Ignoring

Annotate an incident's cause, or its namespace, with \`stuckbot/ignore: "true"\`, or with a list of types such as
\`stuckbot/ignore: "resize-stuck,evicted-pods"\`. A namespace hides an incident only if everything that the incident
touches is in ignored namespaces, so it never hides one about a node.

## Fixes

A fix is offered only while its guards hold, and the message says why one is withheld. By default a low or medium risk
fix needs one permitted person, and a high risk fix needs a second.

${table(['Fix', 'Risk', 'Does', 'Only if', 'Has worked when'], fixes)}

**Removing a pod can destroy a disk**, when the pod holds a deleted claim, or owns an ephemeral one, whose volume has
policy Delete. Every plan names the disks that it would destroy. For a deleted claim the fix is withheld until
\`retain-volume\` has run, except \`delete-finished-pods\`, which becomes high risk.

\`remove-finalizer\` knows only these finalizers. Any other gets advice, not a button.

${table(['Finalizer', 'On', 'Risk', 'Proof that its owner is gone'], finalizers)}

Never offered: deleting a node, claim or volume; removing the finalizer of a claim, volume or namespace; deleting or
overriding a disruption budget; running a typed command.
`;

test('the reference page is current', async () => {
  await expect(PAGE).toMatchFileSnapshot('../../../docs/incidents.md');
});
