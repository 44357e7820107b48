apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ferry.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # A new pod has joined the flows before an old one hands its lanes over.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "ferry.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "ferry.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # With a file that does not load, the rollout stops at its first pod while the old ones copy on.
        checksum/config: {{ include "ferry.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "ferry.name" . }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "ferry.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: ferry
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --config=/etc/ferry/config/ferry.yaml
            - --log-level={{ .Values.logLevel }}
            - --log-format={{ .Values.logFormat }}
            {{- with .Values.into }}
            - {{ print "--into=" . | quote }}
            {{- end }}
            {{- if not .Values.partitionMetrics }}
            - --no-partition-metrics
            {{- end }}
          env:
            {{- if not .Values.security.insecure }}
            # For `kubectl exec ... -- ferry status` and the other commands.
            - {name: FERRY_TLS_CA, value: /etc/ferry/tls/ca.crt}
            - {name: FERRY_TLS_SERVER_NAME, value: {{ include "ferry.host" . }}}
            - {name: FERRY_TOKEN_FILE, value: /etc/ferry/tokens/operate}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: control, containerPort: 7090}
            - {name: http, containerPort: 7091}
          # Not /readyz or /healthz: they fail while the source is away, which is when a failover needs the pods.
          {{- range list "livenessProbe" "readinessProbe" }}
          {{ . }}:
            httpGet: {path: /livez, port: http, scheme: {{ include "ferry.httpScheme" $ | upper }}}
            timeoutSeconds: 5
            failureThreshold: {{ eq . "livenessProbe" | ternary 6 3 }}
          {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/ferry/config, readOnly: true}
            {{- if not .Values.security.insecure }}
            - {name: tls, mountPath: /etc/ferry/tls, readOnly: true}
            - {name: tokens, mountPath: /etc/ferry/tokens, readOnly: true}
            {{- end }}
            {{- range $number, $name := .Values.secrets }}
            - {name: secret-{{ $number }}, mountPath: /etc/ferry/secrets/{{ $name }}, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "ferry.name" . }}}
        {{- if not .Values.security.insecure }}
        - name: tls
          secret: {secretName: {{ include "ferry.tlsSecret" . | quote }}}
        - name: tokens
          secret: {secretName: {{ include "ferry.tokenSecret" . | quote }}}
        {{- end }}
        {{- range $number, $name := .Values.secrets }}
        - name: secret-{{ $number }}
          secret: {secretName: {{ quote $name }}}
        {{- end }}
