{{- $sqlite := eq .Values.store.type "sqlite" }}
{{- if and $sqlite (gt (int .Values.replicas) 1) }}
{{- fail "Several replicas cannot share SQLite. Set store.type to postgres, or replicas to 1." }}
{{- end }}
{{- $repository := required "Set image.repository. No image is published: build the Dockerfile, and push it to your own registry." .Values.image.repository }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "stuckbot.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $sqlite }}
    # In a rolling update, a new pod on another node would wait for ever for the volume that the old one holds.
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
    {{- end }}
  selector:
    matchLabels:
      {{- include "stuckbot.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "stuckbot.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" (toYaml .Values.config | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "stuckbot.serviceAccount" . | quote }}
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: stuckbot
          image: {{ printf "%s:%s" (toString $repository) (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [run]
          envFrom:
            - secretRef:
                name: {{ .Values.existingSecret | quote }}
          env:
            - name: STUCKBOT_CONFIG
              value: /etc/stuckbot/stuckbot.yaml
            - name: STUCKBOT_DATABASE
              {{- if $sqlite }}
              value: /data/stuckbot.db
              {{- else }}
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.store.postgres.existingSecret | default .Values.existingSecret | quote }}
                  key: {{ .Values.store.postgres.key | quote }}
              {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: {{ .Values.config.http.port }}
          # It listens only once it has migrated the store, and has asked Slack and the cluster.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # So that `kubectl describe` shows why it would not start.
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: config, mountPath: /etc/stuckbot, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- if $sqlite }}
            - { name: data, mountPath: /data }
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "stuckbot.name" . }}
        - name: tmp
          emptyDir: {}
        {{- if $sqlite }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.store.sqlite.existingClaim | default (include "stuckbot.name" .) | quote }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      tolerations:
        {{- range list "unreachable" "not-ready" }}
        - key: node.kubernetes.io/{{ . }}
          operator: Exists
          effect: NoExecute
          tolerationSeconds: {{ $.Values.leaveDeadNodeAfterSeconds }}
        {{- end }}
        {{- with .Values.tolerations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- if not $sqlite }}
      topologySpreadConstraints:
        {{- range $key, $otherwise := dict "kubernetes.io/hostname" "DoNotSchedule" "topology.kubernetes.io/zone" "ScheduleAnyway" }}
        - topologyKey: {{ $key }}
          maxSkew: 1
          whenUnsatisfiable: {{ $otherwise }}
          # A dead or cordoned node must not count as a place where a replica could go.
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "stuckbot.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "priorityClassName" "nodeSelector" "affinity" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
