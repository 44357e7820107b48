# Copy this to /etc/ferry/ferry.yaml. Every key is in /usr/share/doc/ferry/docs/configuration.md.
clusters:
  east:
    bootstrap: ["kafka-1.east.example.com:9093"]
    tls: true
    # Put the line EAST_PASSWORD=... in /etc/ferry/environment, with mode 600.
    sasl: {mechanism: scram-sha-512, username: ferry, password: "${env:EAST_PASSWORD}"}
  west:
    bootstrap: ["localhost:9092"]
flows:
  - {from: east, to: west}
