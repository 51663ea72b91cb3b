# Prometheus rules for the times when Slack cannot tell you. Send them to a pager, and not to Slack.
groups:
  - name: stuckbot
    rules:
      - alert: StuckbotDown
        expr: absent(stuckbot_store_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of stuckbot answers.
          description: Nothing is scanned or posted. Look at its pods, and at the last line of their logs.

      - alert: StuckbotStoreUnreachable
        expr: max by (job) (stuckbot_store_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of stuckbot can read its database.
          description: It can neither record nor post an incident. Run "stuckbot doctor".

      - alert: StuckbotNotScanning
        expr: time() - max by (cluster) (stuckbot_last_scan_timestamp_seconds) > 300
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: stuckbot has stopped scanning {{ $labels.cluster }}.
          description: The last scan was {{ $value | humanizeDuration }} ago. Look at the replicas that watch it.

      - alert: StuckbotCannotSee
        expr: max by (cluster) (stuckbot_unread_kinds) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: stuckbot cannot read all of {{ $labels.cluster }}.
          description: It misses incidents about what it cannot read. Run "stuckbot doctor".

      - alert: StuckbotNotDelivering
        expr: max by (job) (stuckbot_oldest_due_message_seconds) > 300
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: stuckbot's messages do not reach Slack.
          description: One has waited for {{ $value | humanizeDuration }}. "stuckbot incident list" shows what is open.

      - alert: StuckbotSlackDisconnected
        expr: min by (job) (stuckbot_slack_connected) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A replica of stuckbot has no socket to Slack.
          description: If none has, commands and buttons do not work. Run "stuckbot doctor".

      - alert: StuckbotCriticalUnacknowledged
        expr: max by (cluster) (stuckbot_unacknowledged_critical_seconds) > 900
        labels: { severity: critical }
        annotations:
          summary: Nobody has acknowledged a critical incident on {{ $labels.cluster }}.
          description: It has been open for {{ $value | humanizeDuration }}. Type /stuck in Slack, or run "stuckbot scan".
