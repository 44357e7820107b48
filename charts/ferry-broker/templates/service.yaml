apiVersion: v1
kind: Service
metadata:
  {{- include "broker.metadata" (dict "root" .) | nindent 2 }}
spec:
  clusterIP: None
  # The nodes must find each other to become ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "broker.selector" . | nindent 4 }}
  ports:
    - {name: kafka, port: 9092, targetPort: kafka}
    - {name: cluster, port: 9093, targetPort: cluster}
    - {name: http, port: 9090, targetPort: http}
    {{- if .Values.registry.enabled }}
    - {name: registry, port: 8081, targetPort: registry}
    {{- end }}
