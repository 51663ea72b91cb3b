/** A first config. Each example works once its lines are uncommented. */
export function starterConfig(schemaPath: string, channel = ''): string {
  return `# yaml-language-server: $schema=${schemaPath}
# Every key is in docs/configuration.md. Tokens go in the environment, never here.

slack:
  # In Slack, click the channel's name, and copy its id (C0123ABCD) from the bottom of the About tab.
  channel: ${channel}

# What to watch. Default: the pod's own cluster, or kubectl's current context.
# clusters:
#   - { name: prod, context: prod }

# Who may fix what. With no roles, stuckbot alerts and offers no fix.
# roles:
#   - name: oncall
#     users: [U0123ABCD]
#     groups: [S0123ABCD]
#     fixes: ["*"]

# A Slack message wakes nobody. This pages for each critical incident.
# pagers:
#   sre: { alertmanager: { urls: ["http://alertmanager:9093"] } }
# routes:
#   - { severities: [critical], page: [sre], continue: true }

# Start with dry runs: a fix goes through every check, and changes nothing.
# dryRun: true

# How long a state must last before it is an incident.
# scan:
#   after: { node-down: 5m }

# Serves /healthz, /readyz and /metrics.
# http: { host: 127.0.0.1, port: 8080 }
`;
}
