import { MutatingWebhookConfiguration, ValidatingWebhookConfiguration } from '../../cluster/kinds.ts';
import { formatDuration, MINUTE } from '../../lib/duration.ts';
import { compareRefs, formatRef, type Ref, shortName } from '../../model/ref.ts';
import { waitersOn } from '../engine/graph.ts';
import { scanner, type Story, type Symptom } from '../engine/scanner.ts';
import { nameOf } from '../engine/vertex.ts';
import { describeCommand, evidence, finalizersOf, inspectCommand, says, webhookCallAdvice } from '../engine/wording.ts';
import { podTrouble } from '../pods/pods.ts';
import { webhookInTheWay } from './admission.ts';
import { isHeld } from './deletion.ts';
import { type FailingWebhook, type LiftedWebhook, LONGEST_RETRY, type Server } from './webhooks.ts';

interface Refusal extends Symptom {
  readonly error?: string;
  /** What has waited longest. */
  readonly waiter: Ref;
}

const LIFTED = {
  deleted: 'no longer exists',
  ignored: 'now has failurePolicy: Ignore',
  ready: 'was down, and its server is ready again',
};

function awaitingRetry({ webhook, lifted, waiter, error, since }: Refusal & LiftedWebhook): Story {
  const state = `the webhook ${webhook.name} ${LIFTED[lifted]}`;
  return {
    title: `Kubernetes has not retried what the webhook ${webhook.name} refused`,
    chain: [{ text: state, since }],
    explanation: [`${nameOf(waiter)} still shows the error of its last try, but ${state}.`],
    advice: [
      `Wait for the next try, which can take ${formatDuration(LONGEST_RETRY)}.`,
      'To hurry a Deployment, run kubectl rollout restart, which also replaces its running pods.',
      'If the error outlasts that time, read the events and the log of its controller.',
    ],
    evidence: [evidence('Error of the last try', error)],
    commands: [describeCommand(waiter)],
  };
}

function serverState({ webhook, server }: FailingWebhook): string {
  const [pod] = server.pods;
  const service = webhook.service && nameOf(webhook.service);
  if (server.service === 'absent') return `its ${service} does not exist`;
  if (!server.down) return `calls to ${service ?? 'its URL'} fail`;
  return pod ? `its server ${shortName(pod)} ${podTrouble(pod)}` : `its ${service} has no pod`;
}

function serverAdvice({ pods: [pod], workload }: Server): string {
  if (pod?.containers.some(({ lastReason }) => lastReason === 'OOMKilled'))
    return `Raise the memory limit of ${nameOf(workload ?? pod)}: its server needs more memory.`;
  return pod
    ? `Get its server running: the log and events of ${shortName(pod)} say why it is not.`
    : `Get its server running: ${workload ? nameOf(workload) : 'it'} has no pod, so scale it up, or read its events.`;
}

export const webhookFailing = scanner({
  type: 'webhook-failing',
  topic: 'cluster',
  severity: 'critical',
  after: 5 * MINUTE,
  reference: {
    when: 'Something waits, and a webhook that fails closed on it has no server. Where its configuration is unread, what waits keeps its own type and quotes the error. Once the webhook is deleted, ignored or back, the same incident stays open until Kubernetes retries.',

    cause: 'The workload behind it if that is down, else its configuration',
    severity: 'Critical; warning while it only waits for the retry',
    reasons: ['awaiting-retry'],
  },
  wants: () => [MutatingWebhookConfiguration, ValidatingWebhookConfiguration],
  breaksCircles: true,

  classify(scan, ref) {
    const refused = (ref.kind.includes('Webhook') ? waitersOn(scan, ref) : []).flatMap(({ object, state }) => {
      const blocking = object && state && webhookInTheWay(scan, object, state);
      return blocking && compareRefs(blocking.configuration, ref) === 0
        ? { ...blocking, waiter: object, since: state.since }
        : [];
    });
    // A configuration that still refuses something is not lifted.
    const oldest = refused.find(({ lifted }) => !lifted) ?? refused[0];
    return (
      oldest && {
        ...oldest,
        reason: oldest.lifted && 'awaiting-retry',
        cause: (!oldest.lifted && oldest.server.down && oldest.server.workload) || ref,
        severity: oldest.lifted ? 'warning' : 'critical',
        borrowedClock: true,
      }
    );
  },

  // Most software has one configuration that mutates and one that validates.
  shares: [
    { key: ({ webhook, lifted }) => (lifted ? 'lifted' : webhook.service && formatRef(webhook.service)), fewest: 2 },
  ],

  explain(scan, roots) {
    const [symptom] = roots;
    if (symptom.lifted) return awaitingRetry(symptom);
    const { configuration, webhook, server, error, since } = symptom;
    const [pod] = server.pods;
    const state = serverState(symptom);
    const bypass =
      'As a last resort, save its configuration and set failurePolicy: Ignore. Its rules are not enforced until you set that back.';
    const fix = server.down
      ? serverAdvice(server)
      : (webhookCallAdvice(error) ??
        "Check its certificate and caBundle, and that the API server can reach its pods' port.");
    const uninstalled = server.service === 'absent' || (server.down && !server.workload && !pod);
    const held = waitersOn(scan, configuration).find(({ object, kind }) => object && kind?.custom && isHeld(object));
    const next = held?.object
      ? `If the controller of ${finalizersOf(held.object)} went with it, remove that from ${nameOf(held.ref)} and the like next. Check first that they own nothing with data, as Kubernetes would delete that too.`
      : 'What waits then goes on by itself.';
    return {
      title: `The webhook ${webhook.name} is down, and refuses requests`,
      chain: [{ text: `${nameOf(configuration)} fails closed`, since }, { text: state }],
      explanation: [
        `The webhook ${webhook.name} of ${nameOf(configuration)} refuses every request that it cannot answer, and ${state}.`,
        says('The API server', error, 'Webhook error'),
      ],
      advice: uninstalled
        ? [
            `If its software was uninstalled, delete ${nameOf(configuration)}. ${next} If the software is still wanted, bring its server back instead.`,
          ]
        : [fix, !server.down && bypass],
      harm: "Do not delete pods, the webhook's own included, or roll back workloads: it may refuse their replacements. It refuses a force delete too.",
      commands: [describeCommand(configuration), ...(pod ? [inspectCommand(pod)] : [])],
      affected: server.down ? server.pods : [],
    };
  },
});
