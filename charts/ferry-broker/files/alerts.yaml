# Prometheus rules for `ferry broker`. docs/alerts.md says what to do about each alert.
groups:
  - name: ferry-broker
    rules:
      - alert: FerryBrokerPartitionsOffline
        expr: ferry_broker_offline_partitions > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not serve {{ $value }} of its partitions."
          runbook_url: docs/alerts.md#ferrybrokerpartitionsoffline

      # Over the cluster, since the count moves with a partition's leader.
      - alert: FerryBrokerPartitionsUnderReplicated
        expr: sum by (namespace, job) (ferry_broker_under_replicated_partitions) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions of {{ $labels.job }} have a replica out of sync."
          runbook_url: docs/alerts.md#ferrybrokerpartitionsunderreplicated

      - alert: FerryBrokerPartitionsUnderMinimum
        expr: sum by (namespace, job) (ferry_broker_under_minimum_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions of {{ $labels.job }} refuse writes for lack of replicas."
          runbook_url: docs/alerts.md#ferrybrokerpartitionsunderminimum

      - alert: FerryBrokerPartitionsLeaderless
        expr: sum by (namespace, job) (ferry_broker_leaderless_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions of {{ $labels.job }} have no leader."
          runbook_url: docs/alerts.md#ferrybrokerpartitionsleaderless

      - alert: FerryBrokerNoController
        expr: sum by (namespace, job) (ferry_broker_active_controller) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has no active controller, so it cannot replace a leader."
          runbook_url: docs/alerts.md#ferrybrokernocontroller

      - alert: FerryBrokerPartitionsDamaged
        expr: ferry_broker_damaged_partitions > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions on {{ $labels.instance }} hold a damaged batch."
          runbook_url: docs/alerts.md#ferrybrokerpartitionsdamaged

      - alert: FerryBrokerDiskFull
        expr: ferry_broker_disk_full == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses producers for lack of space."
          runbook_url: docs/alerts.md#ferrybrokerdiskfull
