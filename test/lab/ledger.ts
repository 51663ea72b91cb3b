import { execFile } from 'node:child_process';
import { copyFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import type { Api } from '../../sandbox/cluster/api.ts';
import { controller } from '../../sandbox/cluster/workloads.ts';
import { CONTAINER_IMAGE } from './image.ts';

const run = promisify(execFile);

/** A record is acknowledged on the serial port once it is synced. That works while the node is cut off. */
const WRITER = `
set -e
touch /data/records
sync
number=$(wc -l < /data/records)
while sleep 1; do
  number=$((number + 1))
  echo "$number $node end" >> /data/records
  sync /data/records
  echo "$number $node end" > /dev/ttyS1
done`;
const RECORD = /^(\d+) (\S+) end$/;

/** A StatefulSet that appends numbered records to an ext4 disk, which every guest can mount. */
export class Ledger {
  readonly disk: string;
  /** In the order in which they reached the host. */
  readonly acknowledged: { line: string; number: string; node: string }[] = [];

  constructor(disk: string) {
    this.disk = disk;
  }

  async format() {
    await run('/sbin/mke2fs', ['-q', '-t', 'ext4', this.disk, '32M']);
  }

  async deploy(api: Api, nodes: string[]) {
    const storage = { storage: '32Mi' };
    const common = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
    const onAnyNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: nodes }] };
    await api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: 'ledger' },
      spec: {
        ...common,
        capacity: storage,
        local: { path: '/dev/vda', fsType: 'ext4' },
        nodeAffinity: { required: { nodeSelectorTerms: [onAnyNode] } },
      },
    });
    await api.create({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'ledger', namespace: 'default' },
      spec: { ...common, volumeName: 'ledger', resources: { requests: storage } },
    });
    const writer = {
      name: 'writer',
      image: CONTAINER_IMAGE,
      command: ['sh', '-c', WRITER],
      env: [{ name: 'node', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
      securityContext: { privileged: true },
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
    };
    const podSpec = { terminationGracePeriodSeconds: 2, containers: [writer] };
    await api.create(controller('StatefulSet', { namespace: 'default', name: 'ledger', claim: 'ledger', podSpec }));
  }

  /** A power cut can leave half a line, which acknowledges nothing. */
  acknowledge(line: string) {
    const [, number, node] = RECORD.exec(line) ?? [];
    if (number && node) this.acknowledged.push({ line, number, node });
  }

  /** The nodes that have written since a count of records, in turn. Two writers show as a list that alternates. */
  writersSince(start: number) {
    const nodes = this.acknowledged.slice(start).map(({ node }) => node);
    return nodes.filter((node, at) => node !== nodes[at - 1]);
  }

  /** Checks a copy of the disk against all that was ever acknowledged. Nothing may write during the call. */
  async check() {
    const acknowledged = [...this.acknowledged];
    const copy = `${this.disk}.copy`;
    await copyFile(this.disk, copy);
    // The disk is mounted, so its journal is replayed first, as at the next mount.
    await exitCode('/sbin/e2fsck', ['-y', '-E', 'journal_only', copy]);
    const e2fsck = await exitCode('/sbin/e2fsck', ['-f', '-n', copy]);
    const stored = new Set((await run('/sbin/debugfs', ['-R', 'cat /records', copy])).stdout.split('\n'));
    return {
      acknowledged: acknowledged.length,
      lost: acknowledged.filter(({ line }) => !stored.has(line)).length,
      usedTwice: acknowledged.length - new Set(acknowledged.map(({ number }) => number)).size,
      e2fsck,
    };
  }
}

function exitCode(program: string, args: string[]) {
  return run(program, args).then(
    () => 0,
    (error) => error.code,
  );
}
