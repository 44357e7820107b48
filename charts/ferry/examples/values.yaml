# kubectl create secret generic east-kafka --from-file=ca.crt --from-file=password
secrets: [east-kafka]

config:
  clusters:
    east:
      bootstrap: ["kafka-1.east.example.com:9093"]
      tls: {ca: /etc/ferry/secrets/east-kafka/ca.crt}
      sasl:
        mechanism: scram-sha-512
        username: ferry
        password: ${file:/etc/ferry/secrets/east-kafka/password}
    west:
      bootstrap: ["kafka.kafka.svc:9092"]
  flows:
    - {from: east, to: west}

serviceMonitor: {enabled: true}
prometheusRule: {enabled: true}
dashboard: {enabled: true}
