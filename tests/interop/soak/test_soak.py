"""Short runs of scripts/soak, and the evidence that its checks can fail."""

import pytest

from harness.ferry_broker import FerryBroker
from soak.footprint import Trend
from soak.mirror_maker import judge_mirror_maker
from soak.run import Plan, soak

java = pytest.mark.java


def assert_clean_and_busy(report):
    assert report.verdict.is_clean, report.verdict.text
    for kind in "send", "end", "end failed", "poll", "commit", "lag", "stored":
        assert report.counts[kind] > 0, report.counts


@pytest.mark.timeout(900)
@pytest.mark.parametrize("broker", ["ferry", "ferry-cluster", pytest.param("apache", marks=java)])
def test_failovers_under_faults_show_no_anomaly(tmp_path, broker):
    report = soak(Plan(30, broker, broker), tmp_path)

    assert_clean_and_busy(report)
    assert len([kind for kind in report.counts if kind.startswith("fault ")]) >= 3, report.counts


@java
def test_apache_kafka_without_faults_passes(tmp_path):
    report = soak(Plan(1, "apache", "apache", has_faults=False), tmp_path)

    assert_clean_and_busy(report)
    for kind in "planned_failover", "forced_failover", "failback":
        assert report.counts[f"operation {kind}"] > 0, report.counts


@java
def test_mirror_maker_is_caught_doubling(tmp_path):
    with FerryBroker(tmp_path / "east") as east, FerryBroker(tmp_path / "west") as west:
        verdict = judge_mirror_maker(east, west, tmp_path)

    assert "\ndoubled (" in verdict.text
    assert "\naborted-visible (" in verdict.text
    assert "\nlost (" not in verdict.text


def test_a_leak_is_told_from_a_warm_up():
    assert not Trend.of("leak", [20 + minute / 4 for minute in range(40)], 1).is_flat
    assert Trend.of("warm-up", [min(2 * minute, 20) for minute in range(40)], 1).is_flat
