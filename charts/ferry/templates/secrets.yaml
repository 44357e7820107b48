{{- /* Made at the first install, and read back at each upgrade so that they stay the same. */}}
{{- if not (or .Values.security.insecure .Values.security.tlsSecret) }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "ferry.metadata" (dict "root" . "suffix" "-tls") | nindent 2 }}
data:
  {{- with lookup "v1" "Secret" .Release.Namespace (include "ferry.tlsSecret" .) }}
  {{- toYaml .data | nindent 2 }}
  {{- else }}
  {{- $name := include "ferry.name" . }}
  {{- $authority := genCA (print $name "-ca") 3650 }}
  {{- $hosts := list (include "ferry.host" .) (print $name "." .Release.Namespace) $name "localhost" }}
  {{- $server := genSignedCert $name (list "127.0.0.1") $hosts 3650 $authority }}
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $server.Cert }}
  tls.key: {{ b64enc $server.Key }}
  {{- end }}
{{- end }}
{{- if not (or .Values.security.insecure .Values.security.tokenSecret) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "ferry.metadata" (dict "root" . "suffix" "-tokens") | nindent 2 }}
data:
  {{- with lookup "v1" "Secret" .Release.Namespace (include "ferry.tokenSecret" .) }}
  {{- toYaml .data | nindent 2 }}
  {{- else }}
  read: {{ randAlphaNum 40 | b64enc }}
  operate: {{ randAlphaNum 40 | b64enc }}
  {{- end }}
{{- end }}
