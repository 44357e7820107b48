apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ferry.metadata" (dict "root" .) | nindent 2 }}
data:
  ferry.yaml: |
    {{- include "ferry.config" . | nindent 4 }}
