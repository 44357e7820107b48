global:
  scrape_interval: 5s
  evaluation_interval: 5s
rule_files: [/etc/prometheus/ferry.yaml, /etc/prometheus/ferry-broker.yaml]
scrape_configs:
  - job_name: ferry
    static_configs:
      - targets: ["ferry:7091"]
  - job_name: ferry-broker
    static_configs:
      - targets: ["east:9090", "west:9090"]
