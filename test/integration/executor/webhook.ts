import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { folderOf } from '../../support/dumps.ts';

const SELF_SIGNED =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=webhook -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert';

/** Registers an admission webhook on loopback that denies the eviction of one pod, in dry runs too. */
export async function denyEvictions({ api, client }, openssl: string, { namespace, name }, status: object) {
  const folder = folderOf({});
  execFileSync(openssl, SELF_SIGNED.split(' '), { cwd: folder, stdio: 'pipe' });
  const [key, cert] = ['key', 'cert'].map((file) => readFileSync(join(folder, file)));
  let calls = 0;
  const server = createServer({ key, cert }, (incoming, outgoing) => {
    void json(incoming).then(({ request, ...review }) => {
      calls++;
      outgoing.setHeader('content-type', 'application/json');
      const verdict = request.name === name ? { allowed: false, status } : { allowed: true };
      outgoing.end(JSON.stringify({ ...review, response: { uid: request.uid, ...verdict } }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  await api.create({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: namespace },
    webhooks: [
      {
        name: 'evictions.example.com',
        clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: cert.toString('base64') },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods/eviction'] }],
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        admissionReviewVersions: ['v1'],
        sideEffects: 'NoneOnDryRun',
      },
    ],
  });
  // The API server takes a moment to pick up a new webhook.
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction?dryRun=All`;
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
  await expect.poll(() => client.send({ method: 'POST', path, body }).then(() => calls)).toBeGreaterThan(0);
}
