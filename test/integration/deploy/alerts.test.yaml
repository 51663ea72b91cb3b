# For `promtool test rules`. Two replicas report the same figures, and each trouble must page once.
rule_files: [../../../deploy/alerts.yaml]
tests:
  - name: a healthy bot, and one replica that lost the store, page nobody
    interval: 1m
    input_series:
      - { series: 'stuckbot_store_up{job="s",pod="a"}', values: 1x30 }
      - { series: 'stuckbot_store_up{job="s",pod="b"}', values: 0x30 }
      - { series: 'stuckbot_slack_connected{job="s",pod="a"}', values: 1x26 0 0 1 1 }
      - { series: 'stuckbot_last_scan_timestamp_seconds{cluster="prod"}', values: 0+60x30 }
      - { series: 'stuckbot_unread_kinds{cluster="prod"}', values: 0x27 22 22 22 }
      - { series: 'stuckbot_oldest_due_message_seconds{job="s"}', values: 20x30 }
      - { series: 'stuckbot_unacknowledged_critical_seconds{cluster="prod"}', values: 0x20 0+60x9 }
    promql_expr_test:
      - { eval_time: 30m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }

  - name: no replica answers
    interval: 1m
    input_series:
      - { series: 'stuckbot_store_up{job="s",pod="a"}', values: 1 1 stale }
    promql_expr_test:
      - { eval_time: 5m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 8m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - { labels: '{alertname="StuckbotDown"}', value: 1 }

  - name: everything else goes wrong
    interval: 1m
    input_series:
      - { series: 'stuckbot_store_up{job="s",pod="a"}', values: 0x30 }
      - { series: 'stuckbot_store_up{job="s",pod="b"}', values: 0x30 }
      - { series: 'stuckbot_slack_connected{job="s",pod="a"}', values: 0x30 }
      - { series: 'stuckbot_slack_connected{job="s",pod="b"}', values: 1x30 }
      - { series: 'stuckbot_last_scan_timestamp_seconds{cluster="prod",pod="a"}', values: 0x30 }
      - { series: 'stuckbot_last_scan_timestamp_seconds{cluster="prod",pod="b"}', values: 0x30 }
      - { series: 'stuckbot_last_scan_timestamp_seconds{cluster="staging",pod="a"}', values: 0+60x30 }
      - { series: 'stuckbot_unread_kinds{cluster="prod",pod="a"}', values: 1x30 }
      - { series: 'stuckbot_oldest_due_message_seconds{job="s",pod="a"}', values: 0+60x30 }
      - { series: 'stuckbot_oldest_due_message_seconds{job="s",pod="b"}', values: 0+60x30 }
      - { series: 'stuckbot_unacknowledged_critical_seconds{cluster="prod",pod="a"}', values: 0+60x30 }
      - { series: 'stuckbot_unacknowledged_critical_seconds{cluster="prod",pod="b"}', values: 0+60x30 }
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        exp_samples:
          - { labels: '{alertname="StuckbotStoreUnreachable"}', value: 1 }
          - { labels: '{alertname="StuckbotNotScanning",cluster="prod"}', value: 1 }
          - { labels: '{alertname="StuckbotCannotSee",cluster="prod"}', value: 1 }
          - { labels: '{alertname="StuckbotNotDelivering"}', value: 1 }
          - { labels: '{alertname="StuckbotSlackDisconnected"}', value: 1 }
          - { labels: '{alertname="StuckbotCriticalUnacknowledged",cluster="prod"}', value: 1 }
    alert_rule_test:
      - eval_time: 20m
        alertname: StuckbotCriticalUnacknowledged
        exp_alerts:
          - exp_labels: { severity: critical, cluster: prod }
            exp_annotations:
              summary: Nobody has acknowledged a critical incident on prod.
              description: It has been open for 20m 0s. Type /stuck in Slack, or run "stuckbot scan".
