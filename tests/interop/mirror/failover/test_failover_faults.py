"""Failovers under crashes, races and meddling."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf import empty_pb2, unknown_fields
from kafka.record.memory_records import MemoryRecords

from harness.failover import Operator, findings, held, is_fenced, unread
from harness.load import Load
from harness.proxy import HangUp
from harness.waiting import DEADLINE_SECONDS, wait_for

# From checkpoint/failover/events.proto and operation.hpp.
FAILOVER_EVENT, PROGRESS, STEP, ENDS = 20, 2, 4, 9
COMMIT_OFFSETS, PROMOTE = 7, 9


def fields(message):
    return {
        each.field_number: each.data
        for each in unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    }


def event_in(call, journal):
    """The fields of the failover event that a Produce request appends, if it does."""
    for topic in call.request.topic_data:
        for partition in topic.partition_data:
            if topic.name == journal and partition.index == 0:
                (record,) = MemoryRecords(bytes(partition.records)).next_batch()
                return fields(fields(record.value[1:]).get(FAILOVER_EVENT, b""))
    return {}


def step_in(call, journal):
    return fields(fields(event_in(call, journal).get(PROGRESS, b"")).get(STEP, b"")).get(1)


def is_milestone(call, journal):
    event = event_in(call, journal)
    return bool(event) and (PROGRESS not in event or bool({STEP, ENDS} & fields(event[PROGRESS]).keys()))


@pytest.mark.parametrize("how", [[], ["--force", "--source-alive"]], ids=["planned", "forced"])
def test_a_replicator_killed_before_and_after_each_record_finishes_the_failover(mirror, standby, how):
    link = mirror.proxy("west")
    operator = standby(mirror, naming="same")
    ferry = operator.daemon
    expected = unread(mirror.source.client, mirror.name, mirror.topic)
    kills = []

    def die(moment, call):
        if is_milestone(call, mirror.journal) and (len(kills) % 2 == 0) == (moment == "before"):
            kills.append(moment)
            ferry.kill()
            raise HangUp

    link.before["Produce"] = lambda call: die("before", call)
    link.after["Produce"] = lambda call, _: die("after", call)

    def has_ended():
        if not ferry.running:
            ferry.start()
        try:
            _, report, _ = operator.attempt(
                "failover",
                *how,
                "--producers-stopped",
                "--request-id",
                "once",
                "--no-wait",
                "--timeout",
                "10m",
            )
        except RuntimeError:
            return False
        return (
            report.get("done") and not any(step["state"] == "pending" for step in report["steps"]) and report
        )

    report = wait_for(has_ended, "the failover to end", seconds=4 * DEADLINE_SECONDS)

    assert report["state"] == "succeeded", report
    assert report["id"] == f"{mirror.name}/1"
    assert len(kills) >= 2 * len(report["steps"]) - 2
    assert unread(mirror.target.client, mirror.name, mirror.topic) == expected
    mirror.assert_copied(copy=mirror.topic)


@pytest.fixture
def waiting(mirror, open_shop):
    """Begins a failover that waits for the shop's group."""

    def begin(operator):
        shop = open_shop(mirror)
        shop.start_consumers(mirror.source.client, [mirror.topic])
        wait_for(lambda: shop.processed, "the group to read")
        operation = operator.begin("failover", "--timeout", "5m")
        operator.wait_for_step(operation, "await_groups")
        return shop, operation

    return begin


def test_another_instance_finishes_what_a_frozen_one_began(mirror, standby, waiting):
    operator = standby(mirror)
    first, second = operator.daemon, mirror.start()
    shop, operation = waiting(operator)

    first.freeze()
    operator.daemon = second
    shop.stop()

    report = operator.end_of(operation)
    assert report["runner"].endswith(f":{second.control_port}")
    operator.run("failback")
    first.thaw()
    Operator(first, mirror.name).wait_for_state("failed_over", f"{mirror.name}-reverse")
    assert not is_fenced(mirror.source.client, mirror.topic)
    mirror.assert_goes_on()


def test_of_two_callers_at_once_only_one_starts_a_failover(mirror, standby):
    operator = standby(mirror)
    callers = [operator, Operator(mirror.start(), mirror.name)]
    wait_for(lambda: callers[1].status()["state"] in ("running", "standby"), "the second instance")

    with ThreadPoolExecutor() as threads:
        outcomes = list(threads.map(lambda caller: caller.attempt("failover"), callers))

    assert sorted(status for status, _, _ in outcomes) == [0, 1], outcomes
    assert [each["state"] for each in operator.status()["failover"]["operations"]] in (
        ["succeeded"],
        ["running"],
    )
    operator.end_of(f"{mirror.name}/1")


def test_an_old_replicator_that_wakes_after_the_promotion_writes_nothing(mirror, standby):
    operator = standby(mirror)
    old = operator.daemon
    with Load(mirror.source.client) as load:
        load.plain(mirror.topic)
        mirror.target.client.read(mirror.copy, at_least=200)
        old.freeze()
    mirror.write(10)
    wan = mirror.proxy("east")
    wan.close()
    operator.daemon = mirror.start()
    operation = operator.run("failover", "--force")["id"]
    promoted = mirror.target.client.read(mirror.copy)

    old.thaw()  # It still reaches the source, and has yet to hear that it has lost anything.
    Operator(old, mirror.name).wait_for_state("failed_over")
    wan.open()

    stranded = operator.wait_for_step(operation, "count_stranded", "done")["stranded_records"]
    assert stranded == len(mirror.originals()) - len(promoted) >= 10
    assert mirror.target.client.read(mirror.copy) == promoted


def test_a_failover_outlasts_the_loss_of_a_target_broker(between, east, disposable, standby):
    mirror = between(east, disposable)
    link = mirror.proxy("west")
    operator = standby(mirror)
    expected = unread(east.client, mirror.name, mirror.topic)

    def lose_broker(call):
        if step_in(call, mirror.journal) == COMMIT_OFFSETS:
            link.before.clear()
            disposable.kill()

    link.before["Produce"] = lose_broker
    operation = operator.begin("failover", "--timeout", "10m")
    wait_for(lambda: not disposable.nodes[0].running, "the broker to be lost")

    operator.wait_for_topic(fence="size", failed_over=False)
    assert not operator.show(operation)["done"]
    disposable.start()
    operator.end_of(operation)
    assert unread(disposable.client, mirror.name, mirror.copy) == expected


@pytest.mark.parametrize("winner", ["cancel", "promotion"])
def test_a_cancel_and_the_promotion_exclude_each_other(mirror, standby, winner):
    direct = dict(mirror.clusters["west"])
    link = mirror.proxy("west")
    operator = standby(mirror)
    mirror.clusters["west"] = direct
    other = mirror.start()
    at_promotion, cancelled = threading.Event(), threading.Event()

    def stall(call, *_):
        if step_in(call, mirror.journal) == PROMOTE:
            at_promotion.set()
            cancelled.wait(DEADLINE_SECONDS)

    (link.before if winner == "cancel" else link.after)["Produce"] = stall
    operation = operator.begin("failover")
    assert at_promotion.wait(DEADLINE_SECONDS)
    with ThreadPoolExecutor() as threads:
        cancel = threads.submit(other.tell, "operations", "cancel", operation, "--yes", check=False)
        wait_for(
            lambda: cancel.done() or Operator(other, mirror.name).show(operation)["state"] != "running",
            "the cancel",
        )
        cancelled.set()

    if winner == "cancel":
        assert cancel.result().returncode == 0
        assert not operator.end_of(operation, "cancelled")["promoted"]
        wait_for(lambda: not is_fenced(mirror.source.client, mirror.topic), "the fence to go")
        mirror.assert_goes_on()
    else:
        assert "too late" in cancel.result().stderr
        assert operator.end_of(operation)["promoted"]
        assert is_fenced(mirror.source.client, mirror.topic)


def test_a_reverted_fence_is_put_back_and_what_slipped_through_is_accounted_for(mirror, standby, waiting):
    operator = standby(mirror)
    source = mirror.source.client
    shop, operation = waiting(operator)

    def slip_through():
        operator.daemon.freeze()
        source.set_configs(mirror.topic, {"max.message.bytes": 100_000})
        wait_for(lambda: not is_fenced(source, mirror.topic), "a write to pass")
        operator.daemon.thaw()
        wait_for(lambda: source.configs(mirror.topic)["max.message.bytes"] == "78", "the fence to be back")

    slip_through()
    shop.stop()
    assert "fence_reverted" in findings(operator.end_of(operation), "warning")
    assert held(mirror.target.client, mirror.copy) == held(source, mirror.topic)

    slip_through()
    operator.wait_for_topic(fence="size", stranded_records=1)


def test_a_fence_that_a_rollback_cannot_reach_is_announced_and_lifted_later(mirror, standby, waiting):
    wan = mirror.proxy("east")
    operator = standby(mirror)
    _, operation = waiting(operator)
    wan.close()

    operator.daemon.tell("operations", "cancel", operation, "--yes")

    assert "may still stand" in findings(operator.end_of(operation, "cancelled"))["step_failed"]
    operator.wait_for_topic(fence="lifting", failed_over=False)
    assert is_fenced(mirror.source.client, mirror.topic)
    wan.open()
    wait_for(lambda: not operator.status()["failover"]["topics"], "the fence to be lifted")
    wait_for(lambda: not is_fenced(mirror.source.client, mirror.topic), "a write to pass")
    mirror.assert_goes_on()


def test_a_topic_that_appears_during_a_whole_flows_failover_is_not_left_behind(mirror, standby, waiting):
    operator = standby(mirror)
    shop, operation = waiting(operator)
    during, after = f"{mirror.name}-during", f"{mirror.name}-after"

    mirror.source.client.create_topic(during)
    shop.stop()

    assert during in operator.end_of(operation, "failed")["reason"]
    operation = operator.run("failover")["id"]
    mirror.source.client.create_topic(after)
    wait_for(lambda: after in findings(operator.show(operation)).get("never_copied", ""), "a warning")
