{{- if and (eq .Values.store.type "sqlite") (not .Values.store.sqlite.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "stuckbot.metadata" . | nindent 2 }}
  annotations:
    # It holds the audit log.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.store.sqlite.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.store.sqlite.size }}
{{- end }}
