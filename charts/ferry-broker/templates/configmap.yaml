apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "broker.metadata" (dict "root" .) | nindent 2 }}
data:
  broker.yaml: |
    {{- include "broker.config" . | nindent 4 }}
