apiVersion: 1
providers:
  - name: ferry
    type: file
    options: {path: /etc/grafana/dashboards}
