// Records the sandbox, stuck in the demo's two ways, for machines that can have no control plane. Build first.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { CATALOG } from '../dist/src/catalog/catalog.js';
import { atServedVersion, Unserved } from '../dist/src/cluster/live/discovery.js';
import { pathOf } from '../dist/src/cluster/live/paths.js';
import { apiKind } from '../dist/src/cluster/records/kind-names.js';
import { startCluster } from '../dist/sandbox/cluster/cluster.js';
import { RECORDED } from '../dist/sandbox/demo/stage.js';

const KEEP = {
  // The API server's own groups are always available, and would be a third of the file.
  APIService: ({ spec }) => spec.service,
  // The API server's own Lease has the name of the machine that records.
  ControlPlaneLease: ({ metadata }) => !metadata.name.startsWith('apiserver-'),
};

const cluster = await startCluster();
await Promise.all(RECORDED.map((scenario) => scenario.start(cluster)));
// Past the demo's thresholds, and the pod's grace period.
await sleep(10_000);

const documents = [];
for (const kind of CATALOG.kinds) {
  const { id, name, group } = kind;
  const list = await atServedVersion(cluster.client, kind, (version) =>
    cluster.api.get(pathOf(kind, { version })),
  ).catch((error) => {
    if (!(error instanceof Unserved)) throw error;
  });
  // A dump needs no optional custom kind, so a new one does not outdate the recording.
  if (!list && kind.optional) continue;
  // An API that the sandbox does not serve has no objects. Left out, it would count as unread.
  const { apiVersion = `${group}/v1`, items = [] } = list ?? {};
  const kept = items.filter(KEEP[id] ?? Boolean);
  for (const object of kept) {
    delete object.metadata.managedFields;
    // The scheduler's has the name of the machine that records.
    delete object.reportingInstance;
  }
  documents.push(stringify({ apiVersion, kind: `${apiKind(name)}List`, items: kept }));
}
await cluster.stop();
writeFileSync('sandbox/demo/recording.yaml', `# Made by scripts/record-demo.mjs.\n${documents.join('---\n')}`);
