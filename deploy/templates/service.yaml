apiVersion: v1
kind: Service
metadata:
  {{- include "stuckbot.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "stuckbot.selector" . | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.config.http.port }}, targetPort: http }
