"""Metrics, health and the status page. Prometheus's own parser reads the metrics."""

import re

from prometheus_client.parser import text_string_to_metric_families

from harness.paths import ROOT


def families(daemon):
    return list(text_string_to_metric_families(daemon.get("/metrics")[1]))


def test_a_process_without_clusters_is_alive_but_neither_ready_nor_healthy(stranded):
    stranded.start_and_listen()
    stranded.wait_for_state("stalled")

    assert [stranded.get(path)[0] for path in ("/livez", "/readyz", "/healthz")] == [200, 503, 503]
    assert "east-to-west: stalled" in stranded.get("/healthz")[1]
    assert "east-to-west: stalled" in stranded.get("/")[1]
    assert stranded.metric("ferry_flow_state", flow="east-to-west", state="stalled") == 1
    assert stranded.metric("ferry_cluster_reachable") == 0
    assert stranded.metric("ferry_lag_seconds") is None


def test_a_running_flow_shows_on_every_page(mirror, running):
    assert [running.get(path)[0] for path in ("/livez", "/readyz", "/healthz")] == [200, 200, 200]
    assert mirror.copy in running.get("/")[1]
    assert running.metric("ferry_copied_records_total", topic=mirror.topic, partition="1") == 3
    assert running.metric("ferry_replication_latency_seconds_bucket", le="+Inf") == 6
    assert running.metric("ferry_cluster_reachable") == 2
    running.wait_for_metric("ferry_lag_records", 0)


def test_the_manual_lists_each_metric_with_its_one_set_of_labels(mirror, running):
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 1})
    running.wait_for_metric("ferry_groups", 1, state="synced")
    rows = re.findall(r"^\| `(ferry_\w+)` \|([^|]*)\|", (ROOT / "docs/operations.md").read_text(), re.M)
    documented = {name: {frozenset(["flow", *re.findall(r"\w+", labels)])} for name, labels in rows}

    served = {
        family.name + ("_total" if family.type == "counter" else ""): {
            frozenset(sample.labels) - {"le"} for sample in family.samples
        }
        for family in families(running)
    }

    assert served == documented
    for family in families(running):
        series = [(sample.name, *sorted(sample.labels.items())) for sample in family.samples]
        assert len(series) == len(set(series))
        assert family.documentation
