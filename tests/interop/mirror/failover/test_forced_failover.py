"""Losing the source, and getting it back."""

import pytest

from harness.client import send
from harness.failover import Operator, findings, held, is_fenced, steps, unread
from harness.records import Record, numbered
from harness.waiting import wait_for


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_a_source_killed_in_traffic_is_failed_over_rescued_and_failed_back(
    between, disposable, west, open_shop, naming
):
    mirror = between(disposable, west)
    wan = mirror.proxy("east")
    mirror.flow |= {"naming": naming, "fence_hold": "0s"}
    mirror.create(3)
    copy = mirror.copy if naming == "prefix" else mirror.topic
    in_east = list({mirror.topic, f"west.{mirror.topic}" if naming == "prefix" else mirror.topic})
    in_west = list({mirror.topic, copy})
    doomed = mirror.start()
    shop = open_shop(mirror)
    shop.start_producers(disposable.client, transactional=False, patience_ms=5000)
    shop.start_consumers(disposable.client, [mirror.topic])
    shop.wait_for_business()
    wait_for(lambda: len(west.client.committed(shop.group, copy)) == 3, "the group's offsets")
    shop.stop_consumers()
    wan.close()  # So that something is sure to be stranded.
    shop.wait_for_business(30, processed=False)
    disposable.kill()
    doomed.kill()
    shop.stop_producers()

    operator = Operator(mirror.start(), mirror.name)  # It has never reached the source.
    report = operator.run("failover", "--force")

    copied = held(west.client, copy)
    assert set(copied) <= set(shop.processed) | set(unread(west.client, shop.group, copy))
    assert report["stranded_records"] is None
    assert report["loss_window_seconds"] > 0
    assert "split_transactions" in findings(report)
    operator.wait_for_topic(fence="pending", stranded_records=None)
    shop.start_producers(west.client)
    shop.start_consumers(west.client, in_west)
    shop.wait_for_business()

    disposable.start()
    stranded = len(held(disposable.client, mirror.topic)) - len(copied)
    wan.open()
    assert stranded > 0
    assert operator.wait_for_step(report["id"], "count_stranded", "done")["stranded_records"] == stranded
    operator.wait_for_step(report["id"], "reverse", "done")
    assert "ferry rescue" in operator.refusal("failback")

    assert operator.run("rescue", "--stranded", "append")["stranded_records"] == stranded
    failback = operator.begin("failback")
    operator.wait_for_step(failback, "await_groups")
    shop.stop()
    operator.end_of(failback)

    everything = held(disposable.client, *in_east)
    assert everything == held(west.client, *in_west) == sorted(set(everything))
    assert set(shop.acknowledged) <= set(everything) <= set(shop.acknowledged + shop.doubtful)
    assert set(everything) == set(shop.processed) | set(unread(disposable.client, shop.group, *in_east))
    mirror.write(6)
    wait_for(lambda: held(west.client, *in_west) == held(disposable.client, *in_east), "copying to go on")


@pytest.fixture
def stranded(mirror, standby):
    """Fails over with 6 stranded records. Then west takes 4 more, and the group reads all that west has."""

    def strand(**flow):
        wan = mirror.proxy("east")
        operator = standby(mirror, **flow)
        wan.close()
        mirror.write(6)
        operator.run("failover", "--force", "--producers-stopped")
        target = mirror.target.client
        target.produce(mirror.topic, numbered(4, label="west", partitions=2))
        for topic in mirror.topic, mirror.copy:
            target.commit_offsets(mirror.name, topic, dict(enumerate(target.end_offsets(topic))))
        wan.open()
        operator.wait_for_topic(stranded_records=6)
        operator.wait_for_step(f"{mirror.name}/1", "reverse", "done")
        return operator

    return strand


@pytest.mark.parametrize("naming", ["prefix", "same"])
@pytest.mark.parametrize("choice", ["leave", "side-topic"])
def test_records_that_are_not_appended_are_never_copied_and_count_as_consumed(
    mirror, stranded, choice, naming
):
    operator = stranded(naming=naming)
    source, target = mirror.source.client, mirror.target.client
    left = [each for each in mirror.originals() if each.key in {b"r%d" % number for number in range(20, 26)}]
    in_east = {mirror.topic, f"west.{mirror.topic}" if naming == "prefix" else mirror.topic}

    assert operator.refusal("rescue")
    operator.run("rescue", "--stranded", choice)
    assert operator.run("rescue", "--stranded", choice)["stranded_records"] == 0
    operator.run("failback", "--producers-stopped")

    assert not unread(source, mirror.name, *in_east)
    mirror.write(2)
    wait_for(lambda: b"r27" in held(target, mirror.copy), "copying to go on")
    assert len(held(target, *{mirror.topic, mirror.copy})) == 20 + 4 + 2
    assert "on purpose" in operator.run("verify")["notes"][0]
    assert operator.daemon.metric("ferry_lost_records_total", flow=mirror.name) == 0
    if choice == "side-topic":
        aside = target.read(f"{mirror.copy}.stranded")
        assert [Record(each.key, each.value, each.partition, (), each.timestamp) for each in aside] == left
        assert [each.headers[0][1].split(b"/")[-1] for each in aside] == [
            b"%d" % each.offset for each in left
        ]


def test_force_is_refused_while_the_source_answers_or_the_loss_is_too_large(mirror, standby):
    wan = mirror.proxy("east")
    operator = standby(mirror)

    assert "--source-alive" in operator.refusal("failover", "--force")
    wan.close()
    assert "--force" in operator.refusal("failover")
    wait_for(lambda: operator.status()["lag_seconds"] > 2, "the lag to grow")
    assert "more than --max-loss 1s" in operator.refusal("failover", "--force", "--max-loss", "1s")

    assert operator.status()["state"] == "stalled"  # A lost link starts nothing.
    assert not operator.status()["failover"]["operations"]
    wan.open()
    mirror.assert_goes_on()
    operator.run("failover", "--force", "--source-alive", "--max-loss", "1h")
    operator.wait_for_topic(fence="size", stranded_records=0)
    assert is_fenced(mirror.source.client, mirror.topic)


def test_a_halted_partition_is_named_and_holds_up_only_a_planned_failover(mirror, standby):
    operator = standby(mirror, target_configs={"max.message.bytes": 2000})
    mirror.source.client.produce(mirror.topic, [Record(b"large", b"x" * 5000, 1)])
    operator.daemon.wait_for_halt("record_refused")

    assert f"{mirror.topic}/1" in operator.refusal("failover")
    report = operator.run("failover", "--force", "--source-alive")

    assert [each["halted"] for each in report["partitions"]] == [None, "record_refused"]
    assert f"{mirror.topic}/1" in findings(report, "warning")["halted"]
    operator.wait_for_topic(stranded_records=1)


def test_a_forced_failover_takes_the_place_of_a_planned_one_whose_source_died(mirror, standby, open_shop):
    wan = mirror.proxy("east")
    operator = standby(mirror)
    before = mirror.source.client.configs(mirror.topic)
    shop = open_shop(mirror)
    shop.start_consumers(mirror.source.client, [mirror.topic])
    wait_for(lambda: shop.processed, "the group to read")
    planned = operator.begin("failover")
    operator.wait_for_step(planned, "await_groups")
    wan.close()

    forced = operator.run("failover", "--force")

    assert "took its place" in operator.end_of(planned, "cancelled")["reason"]
    wan.open()
    operator.wait_for_step(forced["id"], "fence", "done")
    operator.run("unfence")
    wait_for(lambda: mirror.source.client.configs(mirror.topic) == before, "the settings from before both")


def test_the_reverse_flow_is_forced_back_by_a_fresh_process_when_the_new_primary_dies(mirror, standby):
    link = mirror.proxy("west")
    operator = standby(mirror)
    source, target = mirror.source.client, mirror.target.client
    operator.run("failover")
    target.produce(mirror.topic, numbered(4, label="west"))
    target.commit_offsets(mirror.name, mirror.copy, dict(enumerate(target.end_offsets(mirror.copy))))
    wait_for(lambda: not unread(source, mirror.name, mirror.topic), "the group's offsets to come back")
    source.read(f"west.{mirror.topic}", at_least=4)
    operator.daemon.kill()
    link.close()

    back = Operator(mirror.start(), f"{mirror.name}-reverse")
    wait_for(back.status, "the reverse flow")
    report = back.run("failover", "--force")

    assert "Lifted the earlier fence" in next(
        step["note"] for step in report["steps"] if step["name"] == "grant"
    )
    wait_for(lambda: not is_fenced(source, mirror.topic), "the fence to go")
    link.open()
    assert steps(back.wait_for_step(report["id"], "reverse", "done"))["fence"] == "done"
    mirror.assert_goes_on()


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_failback_fills_an_empty_rebuilt_cluster(between, disposable, west, standby, naming):
    mirror = between(disposable, west)
    operator = standby(mirror, naming=naming)
    in_west = {mirror.topic, mirror.copy}
    in_east = {mirror.topic} | (
        {f"west.{mirror.topic}", f"west.{mirror.copy}"} if naming == "prefix" else set()
    )
    disposable.kill()
    operation = operator.run("failover", "--force")["id"]
    west.client.produce(mirror.topic, numbered(4, label="west", partitions=2))
    expected = unread(west.client, mirror.name, *in_west)

    disposable.wipe()
    operator.daemon.wait_until_it_says("another cluster answers", f"ferry resume {mirror.name}")
    assert not [topic for topic in disposable.client.topics() if mirror.name in topic]
    operator.run("resume")
    assert "refill" in findings(operator.wait_for_step(operation, "reverse", "done"))
    wait_for(
        lambda: len(operator.status(f"{mirror.name}-reverse")["partitions"]) == 2 * len(in_west), "the refill"
    )
    operator.run("failback", "--producers-stopped")

    assert unread(disposable.client, mirror.name, *in_east) == expected
    mirror.write(4)
    assert len(held(disposable.client, *in_east)) == 28
    wait_for(lambda: held(west.client, *in_west) == held(disposable.client, *in_east), "copying to go on")


def test_records_behind_an_open_transaction_are_counted(mirror, standby):
    wan = mirror.proxy("east")
    operator = standby(mirror)
    wan.close()
    producer = mirror.source.client.transactional_producer(mirror.name)
    producer.begin_transaction()
    send(producer, mirror.topic, numbered(2, label="open", partitions=2))
    mirror.write(6)
    operation = operator.run("failover", "--force")["id"]
    wan.open()

    operator.wait_for_step(operation, "reverse", "done")
    rescue = operator.begin("rescue", "--stranded", "append")
    wait_for(
        lambda: "no open transaction" in (operator.show(rescue)["waiting_for"] or ""), "the count to wait"
    )
    assert operator.show(operation)["stranded_records"] is None
    producer.commit_transaction()

    assert operator.end_of(rescue)["stranded_records"] == 8
    mirror.assert_copied()


def test_a_rescue_from_a_rebuilt_cluster_neither_stops_its_refill_nor_doubles_anything(
    between, disposable, west, standby
):
    mirror = between(disposable, west)
    operator = standby(mirror, naming="same")
    disposable.kill()
    operation = operator.run("failover", "--force")["id"]
    disposable.wipe()
    mirror.create(2, records=4)
    operator.daemon.wait_until_it_says("another cluster answers")
    operator.run("resume")
    operator.wait_for_topic(fence="size", stranded_records=4)

    operator.run("rescue", "--stranded", "append")
    operator.run("unfence")
    operator.wait_for_step(operation, "reverse", "done")
    operator.run("failback", "--producers-stopped")

    assert (
        held(disposable.client, mirror.topic)
        == held(west.client, mirror.topic)
        == sorted(b"r%d" % number for number in range(24))
    )


@pytest.fixture
def two_way(mirror, standby):
    """Flows in both directions, each with a link of its own that can be cut. Gives their operators too."""
    links = mirror.proxy("east"), mirror.proxy("west")
    mirror.flow["naming"] = "same"
    mirror.more_flows = [mirror.flow | {"name": f"{mirror.name}-back", "from": "west", "to": "east"}]
    forth = standby(mirror)
    back = Operator(forth.daemon, f"{mirror.name}-back")
    wait_for(
        lambda: (
            [each["position"] for each in back.status()["partitions"]]
            == mirror.target.client.end_offsets(mirror.topic)
        ),
        "the way back",
    )
    return *links, forth, back


def test_of_two_forced_failovers_that_know_nothing_of_each_other_the_later_stands(mirror, two_way):
    to_east, to_west, forth, back = two_way
    to_east.close()
    forth.run("failover", "--force", "--producers-stopped")
    to_west.close()
    to_east.open()
    later = wait_for(lambda: back.attempt("failover", "--force", "--producers-stopped")[1], "east's journal")[
        "id"
    ]

    to_west.open()

    back.wait_for_step(later, "reverse", "done")
    forth.wait_for_state("running")
    assert back.status()["state"] == "failed_over"
    assert steps(forth.show(f"{mirror.name}/1")).get("fence") != "done"
    mirror.write(4)
    mirror.assert_copied(copy=mirror.topic)


def test_a_forced_promotion_lifts_a_fence_whose_journal_is_out_of_reach(mirror, two_way):
    _, to_west, forth, back = two_way
    forth.run("failover")
    assert is_fenced(mirror.source.client, mirror.topic)
    to_west.close()

    back.run("failover", "--force")

    wait_for(lambda: not is_fenced(mirror.source.client, mirror.topic), "the fence to go")
    to_west.open()
    back.wait_for_topic(fence="size")
    assert not is_fenced(mirror.source.client, mirror.topic)
