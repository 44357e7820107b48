# Ferry as a sidecar of a workload beside the target, without Helm. Needs Kubernetes 1.29.
# The replicas share the flow's lanes. Control stays on the pod's loopback:
#   kubectl exec deployment/orders --container ferry -- ferry status
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-ferry
data:
  ferry.yaml: |
    clusters:
      east: {bootstrap: ["kafka-1.east.example.com:9092"]}
      west: {bootstrap: ["kafka.kafka.svc:9092"]}
    flows:
      - {from: east, to: west, topics: [orders]}
    http: {listen: "0.0.0.0:7091"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 2
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: ferry
          image: ferry:0.1.0
          restartPolicy: Always  # This makes it a sidecar: it starts first and stops last.
          args: [run, --config=/etc/ferry/config/ferry.yaml, --log-format=json]
          ports:
            - {name: ferry-http, containerPort: 7091}
          # No readiness probe, so that ferry's trouble never takes the workload out of its Service.
          livenessProbe:
            httpGet: {path: /livez, port: ferry-http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: ferry-config, mountPath: /etc/ferry/config, readOnly: true}
      containers:
        - name: orders
          image: your-application
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: ferry-config
          configMap: {name: orders-ferry}
