{{- if gt (int .Values.replicas) 2 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "broker.metadata" (dict "root" .) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "broker.selector" . | nindent 6 }}
{{- end }}
