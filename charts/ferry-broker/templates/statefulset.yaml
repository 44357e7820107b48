apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "broker.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # None is ready before most of them run.
  podManagementPolicy: Parallel
  # Time for its replicas to catch up before an update stops the next.
  minReadySeconds: 10
  serviceName: {{ include "broker.name" . }}
  selector:
    matchLabels:
      {{- include "broker.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "broker.selector" . | nindent 8 }}
      annotations:
        checksum/config: {{ include "broker.configs" . | sha256sum | quote }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: broker
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [broker, "--config=/etc/ferry/config/$(POD_NAME).yaml"]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: kafka, containerPort: 9092}
            - {name: cluster, containerPort: 9093}
            - {name: http, containerPort: 9090}
            {{- if .Values.registry.enabled }}
            - {name: registry, containerPort: 8081}
            {{- end }}
          # The pages are served only once the node has joined and its logs are recovered. This allows that ten minutes.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/ferry/config, readOnly: true}
            - {name: data, mountPath: /var/lib/ferry}
      volumes:
        - name: config
          configMap: {name: {{ include "broker.name" . }}}
        {{- if not .Values.persistence.enabled }}
        - name: data
          emptyDir: {}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.persistence.size }}}
  {{- end }}
