// Records the sandbox, stuck in the demo's two ways, for machines that can have no control plane. Build first.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { CATALOG } from '../dist/src/catalog/catalog.js';
import { pathOf } from '../dist/src/cluster/live/paths.js';
import { startCluster } from '../dist/sandbox/cluster/cluster.js';
import { RECORDED } from '../dist/sandbox/demo/stage.js';

const VERSIONS = { OpenShiftMachine: 'v1beta1', BareMetalHost: 'v1alpha1' };

const cluster = await startCluster();
await Promise.all(RECORDED.map((scenario) => scenario.start(cluster)));
// Past the demo's thresholds, and the pod's grace period.
await sleep(10_000);

const documents = [];
for (const kind of CATALOG.kinds) {
  const { id, name, group } = kind;
  const list = await cluster.api.get(pathOf(kind, { version: VERSIONS[id] }));
  // An API that the sandbox does not serve has no objects. Left out, it would count as unread.
  const { apiVersion = `${group}/v1`, items = [] } = list ?? {};
  // The API server's own groups are always available, and would be a third of the file.
  const kept = id === 'APIService' ? items.filter(({ spec }) => spec.service) : items;
  for (const { metadata } of kept) delete metadata.managedFields;
  documents.push(stringify({ apiVersion, kind: `${name}List`, items: kept }));
}
await cluster.stop();
writeFileSync('sandbox/demo/recording.yaml', `# Made by scripts/record-demo.mjs.\n${documents.join('---\n')}`);
