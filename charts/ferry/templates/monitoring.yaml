{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "ferry.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ferry.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      scheme: {{ include "ferry.httpScheme" . }}
      {{- if eq (include "ferry.httpScheme" .) "https" }}
      authorization:
        credentials: {name: {{ include "ferry.tokenSecret" . | quote }}, key: read}
      tlsConfig:
        serverName: {{ include "ferry.host" . }}
        ca:
          secret: {name: {{ include "ferry.tlsSecret" . | quote }}, key: ca.crt}
      {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ferry.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "docs/alerts.md" .Values.prometheusRule.runbookUrl | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ferry.metadata" (dict "root" . "suffix" "-dashboard" "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  ferry.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
