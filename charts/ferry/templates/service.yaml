apiVersion: v1
kind: Service
metadata:
  {{- include "ferry.metadata" (dict "root" .) | nindent 2 }}
spec:
  # Any instance answers for the whole flow.
  selector:
    {{- include "ferry.selector" . | nindent 4 }}
  ports:
    - {name: control, port: 7090, targetPort: control}
    - {name: http, port: 7091, targetPort: http, appProtocol: {{ include "ferry.httpScheme" . }}}
