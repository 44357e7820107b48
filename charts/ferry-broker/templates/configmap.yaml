apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "broker.metadata" (dict "root" .) | nindent 2 }}
data:
  {{- include "broker.configs" . | trim | nindent 2 }}
