{{- define "broker.name" -}}
{{- .Release.Name | trunc 40 | trimSuffix "-" }}-broker
{{- end }}

{{- define "broker.address" -}}
{{- .Values.advertise | default (printf "%s.%s.svc:9092" (include "broker.name" .) .Release.Namespace) }}
{{- end }}

{{/* One pod's name in DNS. Takes the root as `root`, and a `node`. */}}
{{- define "broker.host" -}}
{{- $name := include "broker.name" .root }}
{{- printf "%s-%d.%s.%s.svc" $name .node $name .root.Release.Namespace }}
{{- end }}

{{/* Each pod's file, under its name. The data is in a folder of the volume, since the broker would move a lost+found aside. */}}
{{- define "broker.configs" -}}
{{- $nodes := until (int .Values.replicas) }}
{{- $isCluster := gt (len $nodes) 1 }}
{{- if and $isCluster .Values.advertise }}
{{- fail "`advertise` is one address, and each of several replicas needs its own. Remove it, or set replicas to 1." }}
{{- end }}
{{- range $node := $nodes }}
{{ include "broker.name" $ }}-{{ $node }}.yaml: |
  data: /var/lib/ferry/data
  listen: 0.0.0.0:9092
  http: {listen: "0.0.0.0:9090"}
  configs: {{ toJson $.Values.configs }}
  {{- if $.Values.registry.enabled }}
  registry: {listen: "0.0.0.0:8081"}
  {{- end }}
  {{- if $isCluster }}
  node_id: {{ $node }}
  advertise: {{ include "broker.host" (dict "root" $ "node" $node) }}:9092
  cluster:
    listen: 0.0.0.0:9093
    voters:
      {{- range $voter := $nodes }}
      - {{ $voter }}@{{ include "broker.host" (dict "root" $ "node" $voter) }}:9093
      {{- end }}
  {{- else }}
  advertise: {{ include "broker.address" $ | quote }}
  {{- end }}
{{- end }}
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
