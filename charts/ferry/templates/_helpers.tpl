{{- define "ferry.name" -}}
{{- contains "ferry" .Release.Name | ternary .Release.Name (print .Release.Name "-ferry") | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "ferry.host" -}}
{{ include "ferry.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "ferry.tlsSecret" -}}
{{- .Values.security.tlsSecret | default (print (include "ferry.name" .) "-tls") }}
{{- end }}

{{- define "ferry.tokenSecret" -}}
{{- .Values.security.tokenSecret | default (print (include "ferry.name" .) "-tokens") }}
{{- end }}

{{- define "ferry.httpScheme" -}}
{{- or .Values.security.insecure .Values.security.openHttp | ternary "http" "https" }}
{{- end }}

{{- define "ferry.selector" -}}
app.kubernetes.io/name: ferry
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* An object's metadata. Takes the root as `root`, and optionally a `suffix` and more `labels`. */}}
{{- define "ferry.metadata" -}}
name: {{ include "ferry.name" .root }}{{ .suffix }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "ferry.selector" .root | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
