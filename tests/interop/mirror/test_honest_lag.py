"""What Prometheus and the dashboard's first row say when things go wrong, against what the test knows."""

import time

import pytest

from harness.client import send
from harness.daemon import Daemon
from harness.dashboard import Dashboard
from harness.records import numbered
from harness.waiting import eventually, wait_for


def caught_up_times(prometheus):
    """Up to a second early, since a scrape's timestamp is from its start."""
    return wait_for(lambda: prometheus.values("timestamp(ferry_lag_seconds) - ferry_lag_seconds"), "a lag")


def catch_up(mirror, prometheus):
    """Gives a moment that is known to be copied."""
    moment = time.time()
    wait_for(lambda: min(caught_up_times(prometheus)) > moment, "the copy to catch up")
    mirror.assert_goes_on()
    return moment


def assert_lag_dates_from(prometheus, earliest, latest):
    moments = caught_up_times(prometheus)
    assert earliest - 1 <= min(moments) <= max(moments) <= latest


# The journal's note is written every 10 s and at a clean stop, and may be rounded down by 1.5 s.
@pytest.mark.parametrize(
    ("end", "overstated_at_most"), [(Daemon.stop, 1.5), (Daemon.kill, 11.5)], ids=["stop", "kill"]
)
def test_lag_stays_true_across_a_restart_during_an_outage(mirror, watch, end, overstated_at_most):
    wan = mirror.proxy("east")
    mirror.create(2, records=10)
    ferry = mirror.start()
    prometheus = watch([ferry.pages])
    last_copied = catch_up(mirror, prometheus)

    wan.close()
    cut_at = time.time()
    prometheus.wait_until_firing("FerryLagHigh", "FerryClusterUnreachable")
    end(ferry)
    assert mirror.name in prometheus.wait_until_firing("FerryNoInstanceRunning")["FerryNoInstanceRunning"]
    prometheus.wait_until_clear("FerryLagHigh")
    ferry.start_and_listen()

    assert_lag_dates_from(prometheus, last_copied - overstated_at_most, cut_at)
    prometheus.wait_until_firing("FerryLagHigh", "FerryClusterUnreachable")
    wan.open()
    prometheus.wait_until_clear("FerryLagHigh", "FerryClusterUnreachable", "FerryNoInstanceRunning")


def test_lag_stays_true_behind_a_hung_transaction(mirror, watch):
    mirror.create(records=10)
    ferry = mirror.start()
    prometheus = watch([ferry.pages])
    hung = mirror.source.client.transactional_producer(mirror.name, {"transaction.timeout.ms": 600_000})
    last_copied = catch_up(mirror, prometheus)

    hung.begin_transaction()
    send(hung, mirror.topic, numbered(1, label="hung"))
    hung_at = time.time()
    mirror.write(5)

    summaries = prometheus.wait_until_firing("FerrySourceTransactionHung", "FerryLagHigh")
    assert mirror.topic in summaries["FerrySourceTransactionHung"]
    assert_lag_dates_from(prometheus, last_copied, hung_at)
    assert prometheus.values("ferry_lag_records") == [0]
    assert Dashboard("ferry", prometheus).shows("Records I would lose, at least") == [6]
    hung.abort_transaction()
    prometheus.wait_until_clear("FerrySourceTransactionHung", "FerryLagHigh")


@pytest.mark.parametrize("flags", [[], ["--no-partition-metrics"]], ids=["partitions", "lanes"])
def test_the_first_row_counts_once_with_two_instances_and_a_standby(mirror, watch, flags):
    mirror.create(4, records=40)
    first = mirror.start()
    mirror.assert_copied()
    first.stop()
    mirror.write(40)
    for partition in range(4):
        mirror.source.client.delete_records(mirror.topic, 13, partition)
    hung = mirror.source.client.transactional_producer(mirror.name, {"transaction.timeout.ms": 600_000})
    hung.begin_transaction()
    send(hung, mirror.topic, numbered(8, partitions=4, label="hung"))

    instances = [mirror.instance() for _ in range(3)]
    for ferry in instances:
        ferry.command = [*ferry.command, *flags]
        ferry.start_and_listen()
    prometheus = watch([ferry.pages for ferry in instances])
    dashboard = Dashboard("ferry", prometheus)

    def check():
        assert sorted(prometheus.values("ferry_lanes")) == [0, 1, 1]
        assert dashboard.shows("Can I fail over now?") in (["Yes"], ["Not yet: over a minute behind"])
        assert dashboard.shows("Records I would lose, at least") == [8]
        assert dashboard.shows("Already lost") == [12]
        for title in "Time I would lose", "Retention headroom":
            assert len(dashboard.shows(title)) == 1
        assert "dropped 12 offsets" in prometheus.firing().get("FerryRecordsLost", "")

    eventually(check)
    hung.abort_transaction()
