image:
  repository: ferry  # Build the Dockerfile, and push it to a registry of yours.
  tag: ""            # The chart's appVersion if empty.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Instances share each flow's lanes, and the rest stand by.
replicas: 2

# ferry's own configuration: `clusters` and `flows`. The chart adds `control` and `http`.
# It goes into a ConfigMap, so give passwords as ${file:PATH} or ${env:NAME}. See examples/values.yaml.
config: {}
# Run only the flows that have this target, so that every region can use one `config`.
into: ""

# Names of Secrets. Each is mounted at /etc/ferry/secrets/NAME, and ferry follows changes to its files.
secrets: []
# Further variables, as in a container's `env`.
env: []

logLevel: info
logFormat: json
# False gives series for each topic and lane instead. The dashboard and the alerts work with either.
partitionMetrics: true

# Both listeners use TLS and ask for a token.
security:
  # A Secret with tls.crt, tls.key and ca.crt, valid for SERVICE.NAMESPACE.svc. If empty, the chart makes one.
  tlsSecret: ""
  # A Secret with the tokens `read` and `operate`, of 16 characters or more. If empty, the chart makes one.
  tokenSecret: ""
  # Further callers, as in `control.callers`. A `subject` must be signed by ca.crt.
  callers: []
  # True serves the metrics and the status page to everybody, in plain text. They show names, but no records.
  openHttp: false
  # True turns all of this off. Whoever reaches the Service can then fail a region over.
  insecure: false

serviceAccount:
  annotations: {}  # Such as the role for MSK IAM.

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# These two need the Prometheus operator. `labels` are what your Prometheus selects them by.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 15s
# The rules cover every ferry that a Prometheus scrapes, so enable them in one release only.
prometheusRule:
  enabled: false
  labels: {}
  runbookUrl: docs/alerts.md  # Where your on-call can read that page.

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# Allow for each flow's `memory`, which is 64MiB by default.
resources:
  requests: {cpu: 250m, memory: 256Mi}
  limits: {memory: 1Gi}

# OpenShift assigns the ids itself: set them to null there.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
