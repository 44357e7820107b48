"""Running it: restarts, several instances, pausing, health and lag."""

import threading

import pytest

from harness.load import Load
from harness.paths import ferry_binary
from harness.ports import address, free_port
from harness.process import Process
from harness.waiting import wait_for


def test_the_short_form_needs_no_file(mirror, stack, tmp_path, show_log):
    mirror.create(records=5)
    source = f"{mirror.name}={mirror.source.bootstrap}"
    command = ["run", "--from", source, "--to", f"west={mirror.target.bootstrap}", "--topics", mirror.topic]
    listeners = ["--control-listen", address(free_port()), "--http-listen", address(free_port())]
    ferry = Process([ferry_binary(), *command, *listeners], tmp_path / "ferry.log")
    stack.callback(ferry.kill)
    show_log(ferry)

    ferry.start()

    mirror.assert_copied(copy=f"{mirror.name}.{mirror.topic}")


@pytest.mark.across
def test_sigterm_under_load_leaves_no_repeat_even_for_uncommitted_readers(mirror):
    mirror.create(4)
    ferry = mirror.instance()

    with Load(mirror.source.client) as load:
        load.plain(mirror.topic)
        for _ in range(4):
            ferry.start_and_listen()
            wait_for(lambda: ferry.metric("ferry_copied_records_total"), "a commit")
            assert ferry.stop(seconds=5) == 0
    ferry.start()

    assert mirror.assert_copied() == mirror.target.client.read(mirror.copy, committed=False)


def test_sigterm_does_not_wait_for_a_silent_target(mirror):
    target = mirror.proxy("west")
    mirror.create(records=5)
    ferry = mirror.start()
    mirror.assert_copied()
    committing = threading.Event()
    target.before["EndTxn"] = lambda call: committing.set() or b""
    mirror.write(5)
    wait_for(committing.is_set, "a commit")

    ferry.stop(seconds=5)

    del target.before["EndTxn"]
    ferry.start()
    mirror.assert_goes_on()


def test_a_pause_lasts_over_a_restart_and_lag_tells_the_truth(mirror):
    mirror.create(2, records=10)
    ferry = mirror.start()
    copied = mirror.assert_copied()

    ferry.tell("pause", mirror.name, "--yes")
    ferry.kill()
    mirror.write(14)
    ferry.start_and_listen()

    ferry.wait_for_state("paused")
    ferry.wait_for_metric("ferry_lag_records", 7, partition="1")
    wait_for(
        lambda: all((each["lag_seconds"] or 0) > 2 for each in ferry.status()["partitions"]), "lag in time"
    )
    assert [each["lag_records"] for each in ferry.status()["partitions"]] == [7, 7]
    assert mirror.topic in ferry.tell("status", mirror.name, check=False).stdout
    mirror.assert_copy_holds(copied)
    ferry.tell("resume", mirror.name, "--yes")
    mirror.assert_goes_on()
    wait_for(lambda: all(each["lag_seconds"] < 2 for each in ferry.status()["partitions"]), "the lag to go")


def test_one_topic_can_be_paused(mirror):
    other = f"{mirror.name}-other"
    mirror.create(records=5)
    mirror.source.client.create_topic(other)
    ferry = mirror.start(lanes=1)
    copied = mirror.assert_copied()

    ferry.tell("pause", mirror.name, "--topic", mirror.topic, "--yes")
    mirror.write(5)
    mirror.write(5, other)

    mirror.assert_copied(other)
    mirror.assert_copy_holds(copied)
    ferry.tell("resume", mirror.name, "--topic", mirror.topic, "--yes")
    mirror.assert_copied()


@pytest.mark.parametrize(("alias", "side"), [("east", "source"), ("west", "target")])
def test_health_follows_progress_and_a_cluster_is_tried_for_ever(mirror, alias, side):
    proxy = mirror.proxy(alias)
    proxy.close()
    mirror.create(records=5)

    ferry = mirror.start()

    for _ in "never connected", "connection lost":
        problem = ferry.wait_for_status(lambda flow: flow[side].get("problem"), f"the {side} to be missed")
        assert "127.0.0.1" in problem
        ferry.wait_for_metric("ferry_flow_state", 1, state="stalled")
        assert ferry.get("/readyz")[0] == 503
        assert ferry.tell("status", check=False).returncode == 1
        proxy.open()
        mirror.assert_goes_on()
        wait_for(lambda: ferry.get("/readyz")[0] == ferry.get("/healthz")[0] == 200, "good health")
        proxy.close()


def test_lag_in_time_grows_without_a_source_even_over_a_restart(mirror):
    source = mirror.proxy("east")
    mirror.create(records=5)
    ferry = mirror.start()
    mirror.assert_copied()
    ferry.wait_for_metric("ferry_lag_records", 0)

    source.close()

    wait_for(lambda: (ferry.metric("ferry_lag_seconds") or 0) > 3, "the lag to grow")
    ferry.kill()
    ferry.start_and_listen()
    assert wait_for(lambda: ferry.metric("ferry_lag_seconds"), "a lag") > 3


def test_a_misspelt_key_stops_the_start(mirror):
    ferry = mirror.instance(exclude_topic=["x"])

    ferry.start()

    assert ferry.wait() == 2
    line = 1 + ferry.config_file.read_text().partition('"exclude_topic"')[0].count("\n")
    assert f"ferry.yaml:{line}" in ferry.log_text()
    assert "exclude_topics" in ferry.log_text()


def test_check_writes_nothing(mirror):
    proxies = [mirror.proxy("east"), mirror.proxy("west")]
    mirror.create(records=5)

    report = mirror.instance().check()

    assert mirror.copy in report.stdout
    assert not {mirror.copy, mirror.journal} & mirror.target.client.topics()
    assert not any(proxy.seen(api) for proxy in proxies for api in ("Produce", "InitProducerId", "JoinGroup"))


def test_nothing_is_written_to_the_source(mirror):
    source = mirror.proxy("east")
    mirror.create(2, records=10)
    ferry = mirror.start()
    mirror.assert_copied()

    assert ferry.stop() == 0

    reads = {"ApiVersions", "Metadata", "Fetch", "ListOffsets", "OffsetForLeaderEpoch", "DescribeConfigs"}
    assert {call.api for call in source.calls} <= reads | {"DescribeProducers", "ListGroups", "OffsetFetch"}


def test_the_journal_is_trimmed_as_far_as_the_copy_has_expired(mirror):
    def lane_start():
        return mirror.target.client.start_offsets(mirror.journal)[-1]

    def restart():  # Each start writes a snapshot, and trims soon after.
        ferry.kill()
        ferry.start_and_listen()

    mirror.create(records=10)
    ferry = mirror.start(lanes=1)
    mirror.assert_copied()
    (expired,) = mirror.target.client.end_offsets(mirror.copy)
    needless = mirror.target.client.end_offsets(mirror.journal)[-1] - 1
    restart()
    for _ in "the snapshot", "an entry that builds on it":
        mirror.assert_goes_on()
    still_needed = mirror.target.client.end_offsets(mirror.journal)[-1]
    mirror.target.client.delete_records(mirror.copy, before=expired)

    restart()

    wait_for(lambda: lane_start() >= needless, "the journal to be trimmed")
    assert lane_start() < still_needed
    restart()
    mirror.write(5)
    mirror.assert_copy_holds(mirror.originals()[10:])
    assert ferry.status()["incidents"] == []
