/** A token or a client certificate. */
export interface Credential {
  readonly authorization?: string;
  readonly cert?: string;
  readonly key?: string;
  /** On this machine's clock. Without it, the credential is kept until the server refuses it. */
  readonly renewAt?: number;
}

export interface ApiEndpoint {
  readonly server: URL;
  readonly ca?: string;
  readonly insecure?: boolean;
  readonly tlsServerName?: string;
  readonly proxy?: URL;
  readonly compress: boolean;
}

/** How to reach one cluster, and as whom. */
export interface Access {
  readonly name: string;
  /** Where a person would fix it, such as `context "prod" in /etc/kubeconfig`. */
  readonly origin: string;
  readonly endpoint: ApiEndpoint;
  /** The context's default namespace, if it sets one. */
  readonly namespace?: string;
  readonly impersonation?: Readonly<Record<string, string | string[]>>;
  readonly fetchCredential: () => Promise<Credential>;
}

export type Environment = Readonly<Record<string, string | undefined>>;
