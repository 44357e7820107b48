"""A real Prometheus scrapes `ferry demo`, with the charts' rules sped up."""

import socket
import time
import urllib.request

import pytest
from confluent_kafka import KafkaException

from harness.dashboard import Dashboard
from harness.process import run
from harness.tools import tool
from harness.waiting import eventually, wait_for

VERDICT = "Can I fail over now?"
OUTAGE = ["FerryLagHigh", "FerryLagObjectiveAtRisk", "FerryClusterUnreachable", "FerryCheckpointsStale"]


@pytest.fixture
def running(demo):
    running = demo()
    running.client("west").wait_for_topic("east.orders")
    running.client("east").commit_offsets("billing", "orders", {0: 1})
    return running


@pytest.fixture
def pages(running):
    """The replicator's address, then the brokers'."""
    return [running.find(r"http://(\S+)/metrics"), *running.find("brokers' metrics are on (.+)").split(", ")]


@pytest.fixture
def prometheus(pages, watch):
    prometheus = watch(pages[:1], pages[1:])
    wait_for(lambda: prometheus.values("ferry_checkpoint_age_seconds"), "the group to be synced")
    return prometheus


def wait_until_it_shows(dashboard, verdict):
    def check():
        assert dashboard.shows(VERDICT) == [verdict]

    eventually(check)


def test_cutting_a_region_makes_lag_follow_the_clock_and_alerts_fire_until_it_is_back(running, prometheus):
    dashboard = Dashboard("ferry", prometheus)
    wait_until_it_shows(dashboard, "Yes")
    prometheus.wait_until_clear(*OUTAGE)

    running.type("cut east")
    running.find("(is cut off)")
    cut_at = time.time()

    summaries = prometheus.wait_until_firing(*OUTAGE)
    assert summaries["FerryClusterUnreachable"] == "No instance of east-to-west reaches its source."
    wait_until_it_shows(dashboard, "Only by force: the source is unreachable")
    wait_for(lambda: prometheus.values("min(ferry_lag_seconds) > 15"), "a lag of 15 s")
    # Each sample dates the copy to the same moment. It is taken within the second after its timestamp.
    (lag,) = prometheus.ask("query", query='ferry_lag_seconds{partition="0"}[8s]')["result"]
    moments = [taken - float(value) for taken, value in lag["values"]]
    assert len(moments) > 2
    assert max(moments) - min(moments) < 1.1
    assert prometheus.began - 1 < moments[0] < cut_at

    running.type("restore east")

    prometheus.wait_until_clear(*OUTAGE)
    wait_until_it_shows(dashboard, "Yes")
    groups = prometheus.ask("rules")["groups"]
    assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}


def provoke_errors(client):
    """A broker has no series for an error until it has met one."""
    with pytest.raises(KafkaException):
        client.create_topic("orders")
    host, port = client.settings["bootstrap.servers"].split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(b"\xff" * 8)


def test_every_dashboard_query_has_data_by_the_end_of_a_forced_failover(running, prometheus, pages):
    dashboard = Dashboard("ferry", prometheus)
    provoke_errors(running.client("east"))
    wait_for(lambda: any(dashboard.shows("Records copied")), "a rate")
    wait_for(lambda: dashboard.shows("Objective: within a minute"), "the objective's first sample")

    running.type("cut east")
    prometheus.wait_until_firing("FerryClusterUnreachable", "FerryLagHigh")
    running.tell("failover", "east-to-west", "--force", "--yes")
    wait_until_it_shows(dashboard, "Failed over")
    prometheus.wait_until_clear("FerryClusterUnreachable", "FerryLagHigh")
    running.type("restore east")

    prometheus.wait_until_firing("FerryRecordsStranded")
    assert max(dashboard.shows("Stranded")) > 0
    for each in dashboard, Dashboard("ferry-broker", prometheus):
        assert each.queries_without_data() == []
    assert_promtool_accepts(pages)


def assert_promtool_accepts(pages):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for address in pages:
        with direct.open(f"http://{address}/metrics") as page:
            text = page.read().decode()
        assert "\nferry_" in text
        run([tool("promtool"), "check", "metrics"], stdin=text)
