import assert from 'node:assert/strict';
import { startControlPlane } from '../../../sandbox/cluster/control-plane.ts';
import { checkReport, fleet } from '../fleet.ts';
import { program, race, STUCKBOT } from '../processes.ts';
import { megabytes, progress, type Row, seconds, times } from '../rows.ts';
import { createAll, type Stage } from '../stage.ts';

const NODES = 500;

/** `scan` against kubectl, on a real API server. */
export async function live({ folder, defer }: Stage): Promise<Row[]> {
  const kubectl = await program('kubectl');
  const plane = await startControlPlane({ controllers: false });
  defer(() => plane.stop());
  progress(`Creating ${NODES} nodes and their pods in a real API server`);
  const groups = fleet(NODES);
  await createAll(plane.api, [groups.next().value ?? []].values());
  await createAll(plane.api, groups);

  progress('Scanning it, in turns with kubectl');
  const env = { KUBECONFIG: plane.kubeconfig, HOME: folder };
  const [scan, get] = await race(3, [
    { words: [...STUCKBOT, 'scan', '--json'], env, exitCode: 1, check: (json) => checkReport(json, NODES) },
    {
      words: [kubectl, 'get', 'nodes,pods,pv,pvc,volumeattachments', '--all-namespaces'],
      env,
      check: (listing) => assert.equal(listing.match(/ pod\//g)?.length, NODES * 30),
    },
  ]);
  return [
    {
      work: '`scan`, 500 nodes in a real API server: time',
      target: 'at most 0.5× kubectl',
      measured: `${times(scan.ms / get.ms)}: ${seconds(scan.ms)}`,
      baseline: `\`kubectl get -A\`: ${seconds(get.ms)}`,
      met: scan.ms <= 0.5 * get.ms,
    },
    {
      work: 'The same: memory',
      target: 'at most 0.15× kubectl',
      measured: `${times(scan.peak / get.peak)}: ${megabytes(scan.peak)}`,
      baseline: `\`kubectl get -A\`: ${megabytes(get.peak)}`,
      met: scan.peak <= 0.15 * get.peak,
    },
  ];
}
