{{- if and .Values.rbac.create (include "stuckbot.ownCluster" .) }}
{{- $rules := .Files.Get "rules.yaml" | fromYaml }}
{{- include "stuckbot.grant" (dict "root" . "name" "read" "rules" $rules.read) }}
{{- range $namespace, $reads := $rules.readIn }}
{{- include "stuckbot.grant" (dict "root" $ "name" "read" "rules" $reads "namespace" $namespace) }}
{{- end }}

{{- with include "stuckbot.fixes" . }}
{{- $writes := $rules.anyFix }}
{{- range splitList " " . }}{{ $writes = concat $writes (get $rules.fixes .) }}{{ end }}
{{- if $.Values.config.identities }}{{ $writes = concat $writes $rules.identities }}{{ end }}
{{- include "stuckbot.grant" (dict "root" $ "name" "fix" "rules" (uniq $writes)) }}
{{- end }}
{{- end }}
