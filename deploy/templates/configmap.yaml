{{- $_ := required "Set config.slack.channel to the id of the channel for alerts, such as C0123ABCD." .Values.config.slack.channel }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "stuckbot.metadata" . | nindent 2 }}
data:
  stuckbot.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
