{{- define "broker.name" -}}
{{- .Release.Name | trunc 40 | trimSuffix "-" }}-broker
{{- end }}

{{- define "broker.address" -}}
{{- .Values.advertise | default (printf "%s.%s.svc:9092" (include "broker.name" .) .Release.Namespace) }}
{{- end }}

{{/* The data is in a folder of the volume, since the broker would move a lost+found aside. */}}
{{- define "broker.config" -}}
data: /var/lib/ferry/data
listen: 0.0.0.0:9092
advertise: {{ include "broker.address" . | quote }}
http: {listen: "0.0.0.0:9090"}
configs: {{ toJson .Values.configs }}
{{- end }}

{{- define "broker.selector" -}}
app.kubernetes.io/name: ferry-broker
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* An object's metadata. Takes the root as `root`, and optionally a `suffix` and more `labels`. */}}
{{- define "broker.metadata" -}}
name: {{ include "broker.name" .root }}{{ .suffix }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "broker.selector" .root | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
