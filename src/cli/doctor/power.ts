import { CATALOG } from '../../catalog/catalog.ts';
import { Node } from '../../cluster/kinds.ts';
import type { ApiClient } from '../../cluster/live/client.ts';
import { readFresh } from '../../cluster/live/read-fresh.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import { FenceAgent } from '../../executor/fence-agent.ts';
import { isReady } from '../../facts/nodes.ts';
import { messageOf } from '../../model/failure.ts';
import { matchesGlob } from '../../model/glob.ts';
import { byName, groupBy } from '../../model/order.ts';
import { type PowerAccess, switchAddress, switchOf } from '../../model/power.ts';
import { count, listed } from '../../model/words.ts';
import { batches } from '../../store/batches.ts';
import { type CheckResult, fail, ok, skip, warn } from './finding.ts';

const AGENTS_AT_ONCE = 8;

/** Asks the fence agent of each node for its status. It changes nothing. */
export async function checkPower(client: ApiClient, access: PowerAccess): Promise<CheckResult[]> {
  const { rules } = access;
  if (rules.length === 0) return [];
  const nodes = await readFresh(client, CATALOG.kinds, (view) => view.list(Node));
  if (nodes === 'unread') return [skip('Fence agents are not checked until nodes can be read.')];

  const results = rules
    .filter((rule) => !nodes.some(({ name }) => rule.nodes.some((pattern) => matchesGlob(pattern, name))))
    .map((rule) => warn(`No node matches ${listed(rule.nodes)}, in "power".`));
  const switches = byName(nodes).flatMap((node) => {
    const found = switchOf(rules, node);
    if (found === 'no-instance') results.push(fail(`${node.name} has no provider ID to take {instance} from.`));
    return typeof found === 'object' ? [{ node, found }] : [];
  });
  const groups = [...groupBy(switches, ({ found }) => switchAddress(found)).values()];
  for (const batch of batches(groups, AGENTS_AT_ONCE)) {
    const checks = batch.map(async (group) => {
      const [{ node, found }] = group;
      if (group.length === 1) return checkNode(node, found.agent, new FenceAgent(found, access));
      return fail(
        `${count(group.length, 'node has', 'nodes have')} the same fence agent options (${listed(group.map((each) => each.node.name))}), so none can be fenced. Use {node} or {instance}, or give each an entry in "power".`,
      );
    });
    results.push(...(await Promise.all(checks)));
  }
  return results;
}

async function checkNode(node: NodeRecord, program: string, agent: FenceAgent): Promise<CheckResult> {
  try {
    const state = await agent.status();
    if (state === 'on' || !isReady(node)) return ok(`${program} reports that ${node.name} is ${state}.`);
    return fail(
      `${node.name} is Ready, but ${program} reports that it is off. Do not fence it: its options in "power" may name another machine.`,
    );
  } catch (error) {
    return fail(`${node.name} cannot be fenced: ${messageOf(error)}`);
  }
}
