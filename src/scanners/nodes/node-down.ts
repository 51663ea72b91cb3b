import { podsOnNode } from '../../cluster/indexes.ts';
import { Node } from '../../cluster/kinds.ts';
import { conditionOf } from '../../cluster/records/meta.ts';
import type { NodeRecord } from '../../cluster/records/nodes.ts';
import { known } from '../../cluster/view.ts';
import { isFlapping } from '../../facts/flapping.ts';
import { downNodes, holdingBasis, holdingsOf } from '../../facts/holdings.ts';
import { removalOf, updateOf } from '../../facts/node-activity.ts';
import { isFenced, readiness, readinessSince, taintOf } from '../../facts/nodes.ts';
import { isEvicted } from '../../facts/pods.ts';
import { MINUTE } from '../../model/duration.ts';
import { count } from '../../model/words.ts';
import type { NodeSymptom, Scanner, Story } from '../scanner.ts';
import { conditionText, describeCommand, evidence, names, podsOnNodeCommand, says } from '../wording.ts';

const SHUTDOWN = 'node.cloudprovider.kubernetes.io/shutdown';

export const nodeDown: Scanner<NodeSymptom> = {
  type: 'node-down',
  topic: 'nodes',
  reference: {
    when: 'A node is not Ready. One that is being removed counts only while it holds a volume.',
    after: '5m; 30m if it is cordoned or being updated and holds no volume',
    cause: 'The Node',
    severity: 'Critical if it holds a volume, else warning',
  },
  needs: [Node],

  find: (scan) =>
    downNodes(scan).map((node) => {
      const { holdsVolume } = holdingsOf(scan, node);
      const planned = !holdsVolume && (node.cordoned || updateOf(scan, node));
      return {
        subject: node,
        cause: node,
        severity: holdsVolume ? 'critical' : 'warning',
        after: (planned ? 30 : 5) * MINUTE,
        since: readinessSince(node),
        // Each dip of a flapping node would otherwise open and close an incident of its own.
        routine: isFlapping(scan, node),
        basis: holdingBasis(scan, node),
      };
    }),

  explain(scan, [{ subject: node, since }]) {
    const { pods, volumes, holdsVolume } = holdingsOf(scan, node);
    const ready = conditionText(conditionOf(node, 'Ready'));
    const activity = removalOf(scan, node) ?? updateOf(scan, node);
    const silent = readiness(node) === 'Unknown';
    const state = silent ? 'down' : 'not ready';
    const held = volumes.length > 0 ? count(volumes.length, 'volume') : 'volumes';
    const used = pods.some(({ claims }) => claims.length > 0);
    const stays = used && !isFenced(node);
    return {
      title: holdsVolume
        ? `${node.name} is ${state} and holds ${held}`
        : `${node.name} is ${state}${isFenced(node) ? ', and fenced' : ''}`,
      chain: [
        { text: `${node.name} ${silent ? 'is silent' : 'reports that it is not ready'}`, since },
        ...(stays ? [{ text: 'Kubernetes will not release its volumes by itself' }] : []),
        ...(isFenced(node) && !holdsVolume ? [{ text: 'it is fenced, and holds no volume' }] : []),
      ],
      explanation: [
        silent
          ? `${node.name} has stopped reporting. It may be off, or only cut off and still running its pods.`
          : `${node.name} is not Ready, but its kubelet said so itself, so its pods may still be running.`,
        says('Its Ready condition', ready),
        taintOf(node, SHUTDOWN) && `Its cloud provider reports the machine as shut down (${SHUTDOWN}).`,
        activity ? `It is ${activity.text}.` : node.cordoned && 'It is cordoned.',
        volumes.length > 0 &&
          `It holds ${names(volumes)}, which no pod can take over while the old one may be writing.`,
        isFenced(node) && 'It already has the out-of-service taint.',
      ],
      ...(silent ? whenSilent(node, holdsVolume, used) : whenReporting(node, ready)),
      evidence: [evidence('Ready condition', ready), evidence('Provider id', node.providerId)],
      commands: [describeCommand(node), podsOnNodeCommand(node.name)],
      affected: [...pods, ...volumes, ...known(scan.view.find(podsOnNode, node.name)).filter(isEvicted)],
    };
  },
};

const FORCE_DELETE_HARM =
  'Do not force-delete its pods or delete their attachments. If the machine is still running, two copies write to one disk and corrupt it.';

function whenSilent(node: NodeRecord, holdsVolume: boolean, used: boolean): Pick<Story, 'advice' | 'harm'> {
  const look = `Look at the machine${node.providerId ? ` (${node.providerId})` : ''} in its console, and bring it back if you can.`;
  if (isFenced(node)) {
    return {
      advice: [
        holdsVolume && 'What is still there tolerates the taint, has a finalizer, or waits for its driver to detach.',
        'Repair or replace the machine. Keep it off until its volumes have moved, and remove the taint once it is Ready.',
      ],
    };
  }
  if (!holdsVolume) return { advice: [look, 'If it is gone for good, remove it through whatever created it.'] };
  return {
    advice: [
      look,
      used
        ? 'If not, make sure that it is powered off, and then fence it so that its pods and volumes can move.'
        : "No pod there uses its volumes any more, so Kubernetes detaches them about 6 minutes after the last one went, unless forced detach is switched off. If they stay, check that the driver's controller runs on a healthy node.",
    ],
    harm: FORCE_DELETE_HARM,
  };
}

function whenReporting(node: NodeRecord, ready = ''): Pick<Story, 'advice' | 'harm'> {
  const suspect = /network|cni/i.test(ready)
    ? `Check the network plugin's pod on ${node.name}.`
    : `Log in to ${node.name} and read the logs of the kubelet and the container runtime; restarting the runtime often clears it.`;
  return {
    advice: [suspect, 'If it cannot be mended, power it off: it can be fenced once it is silent.'],
    harm: FORCE_DELETE_HARM,
  };
}
