"""The alert rules at their real durations, judged by `promtool test rules`.

A series has a value each minute, in promtool's notation: `5x3` is four fives, `0+60x2` is 0, 60 and 120, and
`_x3` is three gaps. Each test names every alert that fires at a minute, so no other may.
"""

import json
import re
from pathlib import Path

import pytest

from harness.paths import ROOT
from harness.process import run
from harness.rules import RULE_FILES, alert_rules
from harness.tools import tool

HOURS = 60
ALWAYS = "1x600"


def of(name, instance="a", flow="f", **labels):
    pairs = {"job": "ferry", "instance": instance, **({"flow": flow} if flow else {}), **labels}
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in pairs.items()) + "}"


def orders(name, instance="a", **place):
    return of(name, instance, topic="orders", **(place or {"partition": 0}))


def alive(instance, values=ALWAYS, flow="f"):
    """What an instance exports whatever else happens."""
    return {
        of("ferry_build_info", instance, flow=None): values,
        of("ferry_lanes", instance, flow): values,
        of("ferry_flow_state", instance, flow, state="running"): values,
    }


def firing(name, **labels):
    return {"alertname": name, **labels}


def in_f(name, **labels):
    return firing(name, flow="f", **labels)


@pytest.fixture
def expect(tmp_path):
    def check(series, alerts_by_minute):
        query = 'count without (alertstate, severity, job) (ALERTS{alertstate="firing"})'
        checks = [
            {
                "expr": query,
                "eval_time": f"{minute}m",
                "exp_samples": [
                    {"labels": "{" + ",".join(f'{k}="{v}"' for k, v in alert.items()) + "}", "value": 1}
                    for alert in alerts
                ],
            }
            for minute, alerts in alerts_by_minute.items()
        ]
        inputs = [{"series": name, "values": values} for name, values in (alive("z") | series).items()]
        test = {"interval": "1m", "input_series": inputs, "promql_expr_test": checks}
        (tmp_path / "test.yaml").write_text(
            json.dumps({"rule_files": RULE_FILES, "tests": [test]}, default=str)
        )
        assert "SUCCESS" in run([tool("promtool"), "test", "rules", tmp_path / "test.yaml"]).stdout

    return check


each_granularity = pytest.mark.parametrize(
    "place", [{"partition": 0}, {"lane": 0}], ids=["partitions", "lanes"]
)


def test_promtool_finds_no_fault_in_the_rules():
    checked = run([tool("promtool"), "check", "rules", "--lint-fatal", *RULE_FILES])

    assert checked.stdout.count("SUCCESS") == 2


def test_each_alert_has_a_runbook_entry_and_a_test_here():
    entries = re.findall(r"^### (\w+)", (ROOT / "docs/alerts.md").read_text(), re.MULTILINE)
    tests = Path(__file__).read_text()

    assert sorted(entries) == sorted(rule["alert"] for rule in alert_rules())
    for rule in alert_rules():
        assert rule["annotations"]["runbook_url"] == f"docs/alerts.md#{rule['alert'].lower()}"
        assert f'"{rule["alert"]}"' in tests


@each_granularity
def test_lag_over_a_minute_fires_once_and_follows_its_lane_to_another_instance(expect, place):
    series = {
        orders("ferry_lag_seconds", "a", **place): "0x100 60 120 stale",
        orders("ferry_lag_seconds", "b", **place): "_x103 180 240 0x9",
    }

    expect(series, {102: [], 103: [in_f("FerryLagHigh")], 104: [in_f("FerryLagHigh")], 105: []})


def test_lag_counts_a_lane_that_nobody_holds_but_not_an_outdated_bound(expect):
    series = {
        orders("ferry_lag_seconds"): "0x200",
        of("ferry_flow_lag_seconds", "a"): "0x100 120x9",
        of("ferry_flow_lag_seconds", "b"): "900x110",
    }

    expect(series, {100: [], 102: [in_f("FerryLagHigh")]})


def test_flows_of_one_name_in_two_namespaces_do_not_hide_each_other(expect):
    series = {
        of("ferry_flow_lag_seconds", "a", namespace="test"): "0x110",
        of("ferry_flow_lag_seconds", "b", namespace="live"): "0x100 120x9",
    }

    expect(series, {102: [in_f("FerryLagHigh", namespace="live")]})


@pytest.mark.parametrize("state", ["failed_over", "retired"])
def test_a_flow_that_has_ended_may_lag_and_lose_its_source(expect, state):
    series = {
        of("ferry_flow_state", state=state): ALWAYS,
        orders("ferry_lag_seconds"): "900x20",
        orders("ferry_retention_headroom_seconds"): "0x20",
        of("ferry_checkpoint_age_seconds", group="g"): "900x20",
        of("ferry_cluster_reachable", side="source"): "0x20",
        of("ferry_cluster_reachable", side="target"): "1x10 0x9",
    }

    expect(series, {10: [], 15: [in_f("FerryClusterUnreachable", side="target")]})


def test_the_objective_allows_a_short_outage_but_not_a_quarter_of_an_hour(expect):
    lag = {orders("ferry_lag_seconds"): f"0x{6 * HOURS} 90x4 0x119 90x14 0x60"}
    at_risk, high = in_f("FerryLagObjectiveAtRisk"), in_f("FerryLagHigh")

    expect(lag, {365: [high], 370: [], 490: [high], 498: [high, at_risk], 510: []})


def test_the_objective_notices_spikes_too_short_for_the_lag_alert(expect):
    def spikes(every):
        return {orders("ferry_lag_seconds"): f"0x{every - 2} 90 " * (7 * HOURS // every)}

    expect(spikes(every=10), {400: [in_f("FerryLagObjectiveAtRisk")]})
    expect(spikes(every=105), {400: []})


@each_granularity
def test_lost_records_fire_for_an_hour_and_not_again_when_their_lane_moves(expect, place):
    series = {
        orders("ferry_lost_records_total", "a", **place): "0x9 7x189 stale",
        orders("ferry_lost_records_total", "b", **place): "_x199 7x100 9x99",
    }
    lost = [in_f("FerryRecordsLost", topic="orders")]

    expect(series, {9: [], 10: lost, 69: lost, 72: [], 199: [], 205: [], 300: lost, 365: []})


def test_dead_letters_warn_for_an_hour_also_in_a_new_series(expect):
    letters = [in_f("FerryDeadLetters", topic="orders")]
    series = {orders("ferry_dead_letters_total"): "_x10 3x189 4x99"}

    expect(series, {9: [], 10: letters, 69: letters, 72: [], 200: letters, 262: []})


def test_records_lost_while_no_instance_ran_fire_at_the_first_sample(expect):
    series = {
        orders("ferry_lost_records_total", "a"): "0x9 stale",
        orders("ferry_lost_records_total", "b"): "_x200 7x9",
    }

    expect(series, {199: [], 200: [in_f("FerryRecordsLost", topic="orders")]})


@each_granularity
def test_little_headroom_matters_only_once_the_copy_is_behind(expect, place):
    series = {
        orders("ferry_retention_headroom_seconds", **place): "600x200",
        orders("ferry_lag_seconds", **place): "0x100 120x9",
        of("ferry_retention_headroom_seconds", topic="long", **place): "3600x200",
        of("ferry_lag_seconds", topic="long", **place): "0x100 120x9",
    }

    expect(series, {101: [], 102: [in_f("FerryLagHigh"), in_f("FerryRetentionHeadroomLow", topic="orders")]})


def test_halted_partitions_fire_after_two_minutes_on_whichever_instance(expect):
    series = {
        of("ferry_halted_partitions", "a", cause="record_refused"): "0 1 0x9",
        of("ferry_halted_partitions", "b", cause="record_refused"): "0 0 1 1 0x9",
        of("ferry_halted_partitions", "b", cause="retention"): "0x9",
    }

    expect(series, {2: [], 3: [in_f("FerryPartitionsHalted", cause="record_refused")], 4: []})


def test_stale_checkpoints_fire_once_for_all_groups(expect):
    series = {of("ferry_checkpoint_age_seconds", group=group): "0+60x6 1" for group in ("g", "h")}

    expect(series, {5: [], 6: [in_f("FerryCheckpointsStale")], 7: []})


@each_granularity
def test_a_transaction_is_hung_after_five_minutes_if_the_source_answers(expect, place):
    series = {
        orders("ferry_blocked_seconds", **place): "0+60x9",
        of("ferry_cluster_reachable", side="source"): "1x6 0",
    }

    expect(series, {5: [], 6: [in_f("FerrySourceTransactionHung", topic="orders")], 7: []})


def test_stranded_records_warn_and_page_a_day_before_they_expire(expect):
    series = {}
    for instance in "ab":
        series[of("ferry_stranded_records", instance, topic="orders")] = "40x19 0x9"
        series[of("ferry_stranded_headroom_seconds", instance, topic="orders")] = "87000-60x29"
    stranded = in_f("FerryRecordsStranded", topic="orders")
    expiring = in_f("FerryStrandedRecordsExpiring", topic="orders")

    expect(series, {4: [], 5: [stranded], 11: [stranded], 12: [stranded, expiring], 20: []})


def test_a_cluster_is_unreachable_when_no_instance_reaches_it(expect):
    series = {
        of("ferry_cluster_reachable", "a", side="source"): "0x20",
        of("ferry_cluster_reachable", "b", side="source"): "1x2 0x9 1x9",
        of("ferry_flow_state", "b", state="stalled"): "0x2 1x9 0x9",
    }
    unreachable = [in_f("FerryClusterUnreachable", side="source")]

    expect(series, {3: [], 4: unreachable, 12: unreachable, 13: []})


def test_a_flow_whose_last_instance_is_gone_is_named_and_misses_the_objective(expect):
    series = alive("a", "1x9 stale", "g") | alive("b", "1x19 stale", "g")
    series[of("ferry_flow_lag_seconds", "b", "g")] = "0x19 stale"
    gone = firing("FerryNoInstanceRunning", flow="g")

    expect(series, {21: [], 22: [gone], 300: [gone, firing("FerryLagObjectiveAtRisk", flow="g")]})


def test_a_flow_that_was_removed_or_retired_is_not_missed(expect):
    removed = {of("ferry_lanes", "z", "removed"): "1x9 stale"}
    retired = alive("a", "1x9 stale", "old") | {
        of("ferry_flow_state", "a", "old", state="retired"): "1x9 stale"
    }

    expect(removed | retired, {30: []})


def test_a_prometheus_that_has_never_seen_ferry_says_so(expect):
    expect(alive("z", "_x10 1x9"), {1: [], 2: [firing("FerryNoInstanceRunning")], 10: []})


@pytest.mark.parametrize(
    "series",
    [
        {of("ferry_flow_state", state="blocked"): "1x5 0"},
        {of("ferry_blocked_topics"): "1x5 0"},
        {of("ferry_flow_lanes"): "2x9", of("ferry_lanes"): "0x5 1"},
    ],
    ids=["blocked", "topic", "lane"],
)
def test_what_is_not_copied_at_all_fires_after_five_minutes(expect, series):
    expect(series, {4: [], 5: [in_f("FerryFlowStuck")], 6: []})


def test_a_file_that_does_not_load_fires_after_five_minutes(expect):
    expect({of("ferry_config_reload_failed"): "1x5 0"}, {4: [], 5: [in_f("FerryConfigReloadFailed")], 6: []})


@pytest.mark.parametrize(
    ("metric", "alert"),
    [
        ("offline_partitions", "FerryBrokerPartitionsOffline"),
        ("damaged_partitions", "FerryBrokerPartitionsDamaged"),
        ("disk_full", "FerryBrokerDiskFull"),
    ],
)
def test_a_brokers_fault_fires_at_once(expect, metric, alert):
    series = {of(f"ferry_broker_{metric}", flow=None): "0 1 0"}

    expect(series, {0: [], 1: [firing(alert, instance="a")], 2: []})


def test_under_replication_fires_after_five_minutes_though_the_leader_changes(expect):
    series = {
        of("ferry_broker_under_replicated_partitions", "a", flow=None): "0 3x2 0x9",
        of("ferry_broker_under_replicated_partitions", "b", flow=None): "0x3 3x2 0x9",
    }

    expect(series, {5: [], 6: [firing("FerryBrokerPartitionsUnderReplicated")], 7: []})


@pytest.mark.parametrize(
    ("metric", "values", "alert"),
    [
        ("under_minimum_partitions", "0 1 1 0", "FerryBrokerPartitionsUnderMinimum"),
        ("leaderless_partitions", "0 1 1 0", "FerryBrokerPartitionsLeaderless"),
        ("active_controller", "1 0 0 1", "FerryBrokerNoController"),
    ],
)
def test_a_clusters_fault_fires_once_it_has_outlasted_an_election(expect, metric, values, alert):
    series = {
        of(f"ferry_broker_{metric}", "a", flow=None): values,
        of(f"ferry_broker_{metric}", "b", flow=None): "0x3",
    }

    expect(series, {1: [], 2: [firing(alert)], 3: []})
