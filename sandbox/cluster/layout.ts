import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from './ports.ts';
import { auditPolicy } from './request-log.ts';

/** Seconds of silence after which a node is Unknown. Long enough for a starved machine, short enough for a demo. */
export const NODE_GRACE_SECONDS = 12;

/** All may do anything. Only what `admin` does is in the request log. */
const USERS = ['admin', 'sandbox', 'controllers'] as const;

/** The files, ports and command lines of one control plane. */
export class Layout {
  readonly server: string;
  readonly #folder: string;
  readonly #ports: { readonly api: number; readonly etcd: number; readonly peer: number };

  constructor(folder: string, ports: { api: number; etcd: number; peer: number }) {
    this.#folder = folder;
    this.#ports = ports;
    this.server = `https://127.0.0.1:${ports.api}`;
  }

  static async create(folder: string): Promise<Layout> {
    const layout = new Layout(folder, { api: await freePort(), etcd: await freePort(), peer: await freePort() });
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const tokens = USERS.map((user) => ({ user, token: randomUUID() }));
    const rows = tokens.map(({ user, token }) => `${token},${user},${user},system:masters\n`);
    const policy = auditPolicy(['sandbox', 'controllers', 'system:apiserver', 'system:anonymous']);
    await Promise.all([
      writeFile(layout.file('accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' })),
      writeFile(layout.file('tokens.csv'), rows.join('')),
      writeFile(layout.file('audit-policy.json'), JSON.stringify(policy)),
      ...tokens.map(({ user, token }) => layout.writeKubeconfig(user, token)),
    ]);
    return layout;
  }

  file(name: string): string {
    return join(this.#folder, name);
  }

  /** The API server makes this on its first start. */
  get certificate(): string {
    return this.file('apiserver.crt');
  }

  kubeconfig(user: string): string {
    return this.file(`${user}.kubeconfig`);
  }

  async writeKubeconfig(user: string, token: string): Promise<string> {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'sandbox',
      contexts: [{ name: 'sandbox', context: { cluster: 'sandbox', user } }],
      clusters: [{ name: 'sandbox', cluster: { server: this.server, 'certificate-authority': this.certificate } }],
      users: [{ name: user, user: { token } }],
    };
    await writeFile(this.kubeconfig(user), JSON.stringify(config, null, 2), { mode: 0o600 });
    return this.kubeconfig(user);
  }

  etcdFlags(): string[] {
    const [clients, peers] = [this.#ports.etcd, this.#ports.peer].map((port) => `http://127.0.0.1:${port}`);
    return [
      `--data-dir=${this.file('etcd')}`,
      `--listen-client-urls=${clients}`,
      `--advertise-client-urls=${clients}`,
      `--listen-peer-urls=${peers}`,
      `--initial-advertise-peer-urls=${peers}`,
      `--initial-cluster=default=${peers}`,
      '--unsafe-no-fsync',
    ];
  }

  apiServerFlags(controllers: boolean): string[] {
    return [
      `--etcd-servers=http://127.0.0.1:${this.#ports.etcd}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${this.#ports.api}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/24',
      `--cert-dir=${this.#folder}`,
      `--token-auth-file=${this.file('tokens.csv')}`,
      '--authorization-mode=RBAC',
      `--service-account-issuer=${this.server}`,
      `--service-account-key-file=${this.file('accounts.key')}`,
      `--service-account-signing-key-file=${this.file('accounts.key')}`,
      `--audit-policy-file=${this.file('audit-policy.json')}`,
      `--audit-log-path=${this.file('requests.jsonl')}`,
      // Pods need not wait for their namespace's ServiceAccount, nor nodes for a controller to lift their first taint.
      `--disable-admission-plugins=ServiceAccount${controllers ? '' : ',TaintNodesByCondition'}`,
      '--default-unreachable-toleration-seconds=2',
      '--default-not-ready-toleration-seconds=2',
    ];
  }

  schedulerFlags(): string[] {
    return [`--kubeconfig=${this.kubeconfig('controllers')}`, '--secure-port=0', '--leader-elect=false'];
  }

  controllerManagerFlags(): string[] {
    return [
      ...this.schedulerFlags(),
      `--flex-volume-plugin-dir=${this.file('flex')}`,
      '--kube-api-qps=200',
      '--kube-api-burst=400',
      `--node-monitor-grace-period=${NODE_GRACE_SECONDS}s`,
      '--node-monitor-period=1s',
      '--node-eviction-rate=10',
      '--attach-detach-reconcile-sync-period=5s',
      '--pvclaimbinder-sync-period=3s',
    ];
  }
}
