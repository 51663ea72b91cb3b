{{- if .Values.monitoring.enabled }}
{{- $metadata := merge (include "stuckbot.metadata" . | fromYaml) (dict "labels" .Values.monitoring.labels) }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "stuckbot.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      # Keeps stuckbot's own `cluster` label, which the alerts group by.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
