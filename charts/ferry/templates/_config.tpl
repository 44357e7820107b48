{{/* Fails on a secret that is written out, at any depth. Takes a `value` and its `path`. */}}
{{- define "ferry.refuseInlineSecrets" -}}
{{- if kindIs "map" .value }}
  {{- range $key, $inner := .value }}
    {{- include "ferry.refuseInlineSecrets" (dict "value" $inner "path" (print $.path "." $key)) }}
  {{- end }}
{{- else if kindIs "slice" .value }}
  {{- range .value }}
    {{- include "ferry.refuseInlineSecrets" (dict "value" . "path" $.path) }}
  {{- end }}
{{- else if regexMatch `(password|secret|secret_access_key|token)$` .path }}
  {{- if not (regexMatch `^\$\{(env|file):[^}]+\}$` (toString .value)) }}
    {{- fail (print .path " would be readable in a ConfigMap. List its Secret under `secrets`, and write ${file:/etc/ferry/secrets/NAME/KEY}") }}
  {{- end }}
{{- end }}
{{- end }}

{{/* ferry.yaml: the user's part, and the listeners. */}}
{{- define "ferry.config" -}}
{{- $security := .Values.security }}
{{- $_ := required "Set config.clusters and config.flows. See examples/values.yaml in the chart" (.Values.config.flows | default "") }}
{{- include "ferry.refuseInlineSecrets" (dict "value" .Values.config.clusters "path" "config.clusters") }}
{{- include "ferry.refuseInlineSecrets" (dict "value" $security.callers "path" "security.callers") }}

{{- $tls := dict "certificate" "/etc/ferry/tls/tls.crt" "key" "/etc/ferry/tls/tls.key" }}
{{- range $security.callers }}
  {{- if .subject }}{{ $_ := set $tls "ca" "/etc/ferry/tls/ca.crt" }}{{ end }}
{{- end }}
{{- $reader := dict "name" "reader" "role" "read" "token" "${file:/etc/ferry/tokens/read}" }}
{{- $operator := dict "name" "operator" "role" "operate" "token" "${file:/etc/ferry/tokens/operate}" }}
{{- $guard := dict "tls" $tls "callers" (concat (list $reader $operator) $security.callers) }}

{{- $control := merge (dict "listen" "0.0.0.0:7090") ($security.insecure | ternary (dict "insecure" true) $guard) }}
{{- $http := merge (dict "listen" "0.0.0.0:7091") (eq (include "ferry.httpScheme" .) "https" | ternary $guard dict) }}
{{- merge (dict "control" $control "http" $http) .Values.config | toYaml }}
{{- end }}
