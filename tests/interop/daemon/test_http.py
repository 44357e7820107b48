"""Metrics, health and the status page. Prometheus's own parser reads the metrics."""

import re

from prometheus_client.parser import text_string_to_metric_families

from harness.client import send
from harness.paths import ROOT
from harness.records import numbered
from harness.waiting import wait_for


def families(daemon):
    return list(text_string_to_metric_families(daemon.get("/metrics")[1]))


def test_a_process_without_clusters_is_alive_but_neither_ready_nor_healthy(stranded):
    stranded.start_and_listen()
    stranded.wait_for_state("stalled")

    assert [stranded.get(path)[0] for path in ("/livez", "/readyz", "/healthz")] == [200, 503, 503]
    assert "east-to-west: stalled" in stranded.get("/healthz")[1]
    assert "stalled" in stranded.get("/")[1]
    assert stranded.metric("ferry_flow_state", flow="east-to-west", state="stalled") == 1
    assert stranded.metric("ferry_cluster_reachable") == 0
    assert stranded.metric("ferry_lag_seconds") is None
    assert stranded.metric("ferry_errors_total", side="source", cause="unreachable") > 0
    assert stranded.metric("ferry_errors_total", cause="denied") == 0


def test_a_running_flow_shows_on_every_page(mirror, running):
    assert [running.get(path)[0] for path in ("/livez", "/readyz", "/healthz")] == [200, 200, 200]
    assert mirror.copy in running.get("/")[1]
    assert running.metric("ferry_copied_records_total", topic=mirror.topic, partition="1") == 3
    assert running.metric("ferry_replication_latency_seconds_bucket", le="+Inf") == 6
    assert running.metric("ferry_cluster_reachable") == 2
    running.wait_for_metric("ferry_lag_records", 0)


def test_partitions_series_can_be_turned_off(mirror):
    mirror.create(4, records=8)
    ferry = mirror.instance("--no-partition-metrics")

    ferry.start_and_listen()

    ferry.wait_for_metric("ferry_passthrough_records_total", 4, topic=mirror.topic, lane="1")
    assert 'partition="' not in ferry.get("/metrics")[1]


def test_a_hung_source_transaction_shows_for_as_long_as_it_hangs(mirror, running):
    producer = mirror.source.client.transactional_producer(mirror.name)
    producer.begin_transaction()
    send(producer, mirror.topic, numbered(3))

    wait_for(lambda: (running.metric("ferry_blocked_seconds") or 0) > 2, "the wait to be counted")

    producer.abort_transaction()
    running.wait_for_metric("ferry_blocked_seconds", 0)


def test_the_process_metrics_agree_with_the_kernel(running):
    cpu_before = running.cpu_seconds()
    assert cpu_before - 0.05 <= running.metric("process_cpu_seconds_total") <= running.cpu_seconds() + 0.05
    assert 0.5 < running.metric("process_resident_memory_bytes") / running.memory_bytes() < 2


def test_the_manual_lists_each_metric_with_its_one_set_of_labels(mirror, running):
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 1})
    running.wait_for_metric("ferry_groups", 1, state="synced")
    rows = re.findall(
        r"^\| `((?:ferry|process)_\w+)` \|([^|]*)\|", (ROOT / "docs/operations.md").read_text(), re.M
    )
    documented = {name: {frozenset(re.findall(r"\w+", labels))} for name, labels in rows}

    served = {
        family.name + ("_total" if family.type == "counter" else ""): {
            frozenset(sample.labels) - {"le", "flow"} for sample in family.samples
        }
        for family in families(running)
    }

    after_a_failover = {"ferry_stranded_records", "ferry_stranded_headroom_seconds", "ferry_source_fenced"}
    assert served == documented | {name: set() for name in after_a_failover & documented.keys()}
    for family in families(running):
        series = [(sample.name, *sorted(sample.labels.items())) for sample in family.samples]
        assert len(series) == len(set(series))
        assert family.documentation
