# Two regions, a flow between them, Prometheus and Grafana. Every port is on this machine's loopback only.
name: ferry

x-ferry: &ferry
  image: ferry:dev
  pull_policy: never
  read_only: true
  cap_drop: [ALL]

services:
  east:
    <<: *ferry
    command: >-
      broker --data /var/lib/ferry --http 0.0.0.0:9090
      --listen 0.0.0.0:19092 --advertise 127.0.0.1:19092
    ports: ["127.0.0.1:19092:19092"]
    volumes: ["east:/var/lib/ferry"]

  west:
    <<: *ferry
    command: >-
      broker --data /var/lib/ferry --http 0.0.0.0:9090
      --listen 0.0.0.0:29092 --advertise 127.0.0.1:29092
    ports: ["127.0.0.1:29092:29092"]
    volumes: ["west:/var/lib/ferry"]

  ferry:
    <<: *ferry
    build: ../..
    command: run --config /etc/ferry/ferry.yaml
    ports: ["127.0.0.1:7091:7091"]
    volumes: ["./ferry.yaml:/etc/ferry/ferry.yaml:ro"]

  prometheus:
    image: prom/prometheus:v2.42.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../../charts/ferry/files/alerts.yaml:/etc/prometheus/ferry.yaml:ro
      - ../../charts/ferry-broker/files/alerts.yaml:/etc/prometheus/ferry-broker.yaml:ro

  grafana:
    image: grafana/grafana:11.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ferry.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/ferry.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/ferry.yaml:ro
      - ../../charts/ferry/files/dashboard.json:/etc/grafana/dashboards/ferry.json:ro
      - ../../charts/ferry-broker/files/dashboard.json:/etc/grafana/dashboards/ferry-broker.json:ro

volumes:
  east:
  west:
