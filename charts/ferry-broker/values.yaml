# A release is one region, which trusts every client and node that reaches it.

# Nodes, each a broker with a vote. One runs alone. The number cannot change while the volumes are kept.
replicas: 3

image:
  repository: ferry  # Build the Dockerfile, and push it to a registry of yours.
  tag: ""            # The chart's appVersion if empty.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Broker configs under Kafka's names, such as `num.partitions: 6`.
configs: {}
# With one replica: where clients are told to connect. If empty, the Service: SERVICE.NAMESPACE.svc:9092.
advertise: ""

# A schema registry on port 8081 of every node.
registry:
  enabled: false

persistence:
  enabled: true  # False keeps the data only as long as the pod.
  size: 10Gi
  storageClass: ""

# These two need the Prometheus operator. `labels` are what your Prometheus selects them by.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 15s
# The rules cover every broker that a Prometheus scrapes, so enable them in one release only.
prometheusRule:
  enabled: false
  labels: {}
  runbookUrl: docs/alerts.md  # Where your on-call can read that page.

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}

# OpenShift assigns the ids itself: set them to null there.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

nodeSelector: {}
tolerations: []
affinity: {}
