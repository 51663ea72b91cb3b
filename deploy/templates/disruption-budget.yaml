{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "stuckbot.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # While Slack is down no replica is ready, and that must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "stuckbot.selector" . | nindent 6 }}
{{- end }}
