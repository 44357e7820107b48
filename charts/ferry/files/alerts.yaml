# Prometheus rules for `ferry run`. docs/alerts.md says what to do about each alert.
#
# No rule names an instance or a partition, so they hold as lanes move, and with --no-partition-metrics.
# In an expression, a whole number of 60 or more is in seconds: a test speeds the rules up by that.
groups:
  - name: ferry
    rules:
      # Flows that are not meant to copy any more.
      - record: flow:ferry_ended
        expr: group by (namespace, flow) (ferry_flow_state{state=~"retired|failed_over"} == 1)

      # Flows of the last day whose instances are all gone. An instance that still answers, but without the
      # flow, has had it removed from its configuration.
      - record: flow:ferry_unattended
        expr: |
          group by (namespace, flow) (last_over_time(ferry_lanes[1d]))
          unless on (namespace, flow) (last_over_time(ferry_lanes[1d]) and on (job, instance) ferry_build_info)
          unless on (namespace, flow) (last_over_time(ferry_flow_state{state="retired"}[1d]) == 1)

      # ferry_flow_lag_seconds adds the lanes that nobody holds. Each instance gives an upper bound of it.
      - record: flow:ferry_lag_seconds:max
        expr: |
          max by (namespace, flow) (ferry_lag_seconds or min by (namespace, flow) (ferry_flow_lag_seconds))
          unless flow:ferry_ended

      # 1 while the objective is missed. Time without an instance counts against it.
      - record: flow:ferry_lag_missed
        expr: (flow:ferry_lag_seconds:max > bool 60) or flow:ferry_unattended

      # The count comes from the journal, so it appears at its full value wherever its lane goes.
      - record: partition:ferry_lost_records:max
        expr: max by (namespace, flow, topic, partition, lane) (ferry_lost_records_total > 0)

      - alert: FerryLagHigh
        expr: flow:ferry_lag_seconds:max > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Losing the source now would cost {{ $labels.flow }} the last {{ $value | humanizeDuration }}."
          runbook_url: docs/alerts.md#ferrylaghigh

      # The budget is 1% of 30 days. These are 2% of it gone in an hour, and 5% in six.
      - alert: FerryLagObjectiveAtRisk
        expr: |
          (avg_over_time(flow:ferry_lag_missed[1h]) > 0.144 and avg_over_time(flow:ferry_lag_missed[5m]) > 0.144)
          or
          (avg_over_time(flow:ferry_lag_missed[6h]) > 0.06 and avg_over_time(flow:ferry_lag_missed[30m]) > 0.06)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.flow }} was over a minute behind {{ $value | humanizePercentage }} of the time; 1% is allowed."
          runbook_url: docs/alerts.md#ferrylagobjectiveatrisk

      # Not increase(): records that expire while no instance runs are in the first sample of a new series.
      - alert: FerryRecordsLost
        expr: |
          sum by (namespace, flow, topic) (
            (
              max_over_time(partition:ferry_lost_records:max[1h])
              - max_over_time(partition:ferry_lost_records:max[7d] offset 1h)
              or max_over_time(partition:ferry_lost_records:max[1h])
            ) > 0
          )
        labels: {severity: critical}
        annotations:
          summary: "The source dropped {{ $value }} offsets of {{ $labels.topic }} before {{ $labels.flow }} copied them."
          runbook_url: docs/alerts.md#ferryrecordslost

      # A topic with a short retention never has much headroom, and is safe while it is caught up.
      # A series can begin above zero, which increase() does not see.
      - alert: FerryDeadLetters
        expr: |
          group by (namespace, flow, topic) (
            increase(ferry_dead_letters_total[1h]) > 0
            or (ferry_dead_letters_total > 0 unless ferry_dead_letters_total offset 1h)
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.flow }} has left records of {{ $labels.topic }} out of the copy."
          runbook_url: docs/alerts.md#ferrydeadletters

      - alert: FerryRetentionHeadroomLow
        expr: |
          min by (namespace, flow, topic) (ferry_retention_headroom_seconds < 3600 and ferry_lag_seconds > 60)
          unless on (namespace, flow) flow:ferry_ended
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "In {{ $value | humanizeDuration }} the source drops records of {{ $labels.topic }} that {{ $labels.flow }} has not copied."
          runbook_url: docs/alerts.md#ferryretentionheadroomlow

      - alert: FerryPartitionsHalted
        expr: sum by (namespace, flow, cause) (ferry_halted_partitions) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions of {{ $labels.flow }} are halted: {{ $labels.cause }}."
          runbook_url: docs/alerts.md#ferrypartitionshalted

      - alert: FerryCheckpointsStale
        expr: max by (namespace, flow) (ferry_checkpoint_age_seconds) > 120 unless flow:ferry_ended
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "After a failover of {{ $labels.flow }}, a group would read the last {{ $value | humanizeDuration }} again."
          runbook_url: docs/alerts.md#ferrycheckpointsstale

      # While the source is away, nobody knows whether the transaction is still open.
      - alert: FerrySourceTransactionHung
        expr: |
          max by (namespace, flow, topic) (ferry_blocked_seconds) > 300
          and on (namespace, flow) ferry_cluster_reachable{side="source"} == 1
        labels: {severity: warning}
        annotations:
          summary: "One transaction has held up {{ $labels.topic }} in {{ $labels.flow }} for {{ $value | humanizeDuration }}."
          runbook_url: docs/alerts.md#ferrysourcetransactionhung

      - alert: FerryRecordsStranded
        expr: max by (namespace, flow, topic) (ferry_stranded_records) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} records of {{ $labels.topic }} are only on the old source of {{ $labels.flow }}."
          runbook_url: docs/alerts.md#ferryrecordsstranded

      - alert: FerryStrandedRecordsExpiring
        expr: |
          min by (namespace, flow, topic) (ferry_stranded_headroom_seconds) < 86400
          and max by (namespace, flow, topic) (ferry_stranded_records) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "In {{ $value | humanizeDuration }} the old source of {{ $labels.flow }} drops stranded records of {{ $labels.topic }}."
          runbook_url: docs/alerts.md#ferrystrandedrecordsexpiring

      - alert: FerryClusterUnreachable
        expr: |
          max by (namespace, flow, side) (ferry_cluster_reachable) == 0
          unless on (namespace, flow, side) (ferry_cluster_reachable{side="source"} and on (namespace, flow) flow:ferry_ended)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No instance of {{ $labels.flow }} reaches its {{ $labels.side }}."
          runbook_url: docs/alerts.md#ferryclusterunreachable

      - alert: FerryNoInstanceRunning
        expr: flow:ferry_unattended or on () absent(ferry_flow_state)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No instance runs {{ or $labels.flow \"any flow\" }}, or Prometheus cannot scrape it."
          runbook_url: docs/alerts.md#ferrynoinstancerunning

      # What is not being copied at all has no lag to alert on.
      - alert: FerryFlowStuck
        expr: |
          group by (namespace, flow) (
            ferry_flow_state{state=~"starting|stalled|blocked"} == 1
            or ferry_blocked_topics > 0
            or sum by (namespace, flow) (ferry_lanes) < max by (namespace, flow) (ferry_flow_lanes)
          )
          unless flow:ferry_ended
          unless max without (side) (max by (namespace, flow, side) (ferry_cluster_reachable) == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.flow }} is not copying all that it should, though both clusters answer."
          runbook_url: docs/alerts.md#ferryflowstuck

      - alert: FerryConfigReloadFailed
        expr: max by (namespace, flow) (ferry_config_reload_failed) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The configuration file of {{ $labels.flow }} does not load, so a restart would fail."
          runbook_url: docs/alerts.md#ferryconfigreloadfailed
