{{- /* It has no rights. It is there for a cloud's workload identity. */ -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "ferry.metadata" (dict "root" .) | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
