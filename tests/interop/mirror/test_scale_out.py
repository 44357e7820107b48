"""Several instances of one flow: sharing lanes, answering for each other, and getting more lanes."""

import json
from collections import Counter
from functools import partial

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.api import ReflectedApi
from harness.load import Load
from harness.proxy import hang_up
from harness.waiting import wait_for


def wait_for_shares(instances, lanes):
    """Until the lanes are spread evenly, each has one holder, and every instance knows of all."""

    def shares():
        held = [each.lanes() for each in instances]
        sizes = [len(share) for share in held]
        is_spread = sorted(lane for share in held for lane in share) == list(range(lanes))
        is_known = all(each.status()["complete"] for each in instances)
        return held if is_spread and is_known and max(sizes) - min(sizes) <= 1 else None

    return wait_for(shares, f"{len(instances)} instances to share {lanes} lanes")


def wait_for_progress(ferry):
    """Until every partition has moved on, wherever its lane runs."""

    def positions():
        return {each["partition"]: each["position"] or 0 for each in ferry.status()["partitions"]}

    def has_moved():
        now = positions()
        return all(now.get(number, 0) > position for number, position in before.items())

    before = wait_for(positions, "the partitions")
    wait_for(has_moved, "progress")


def series_of(instances):
    """How often each series with a topic or a group occurs, over all the instances."""
    return Counter(
        (sample.name, *sorted(sample.labels.items()))
        for each in instances
        for family in text_string_to_metric_families(each.get("/metrics")[1])
        for sample in family.samples
        if {"topic", "group"} & sample.labels.keys()
    )


def assert_one_series_each(instances, partitions):
    def lags():
        return [count for key, count in series_of(instances).items() if key[0] == "ferry_lag_seconds"]

    wait_for(lambda: len(lags()) == partitions, "a lag for each partition")
    assert set(series_of(instances).values()) == {1}


def reconfigure(ferry, mirror, **flow):
    ferry.configure({"clusters": mirror.clusters, "flows": [mirror.flow | flow]})


def test_three_instances_are_killed_frozen_added_and_restarted_under_load(mirror):
    mirror.flow["lanes"] = 6
    mirror.create(12)
    first, second, third = crew = [mirror.start() for _ in range(3)]

    with Load(mirror.source.client) as load:
        load.plain(mirror.topic)
        load.transactional(mirror.topic)

        def settle(*instances):
            wait_for_shares(instances, 6)
            wait_for_progress(instances[0])
            assert_one_series_each(instances, 12)

        settle(*crew)
        first.kill()
        settle(second, third)
        first.start_and_listen()
        settle(*crew)
        second.freeze()
        settle(first, third)
        second.thaw()
        settle(*crew)
        crew.append(mirror.start())
        settle(*crew)
        for each in crew:
            if each is first:
                each.kill()  # It is back before its session ends.
            else:
                assert each.stop() == 0
            each.start_and_listen()
            settle(*crew)

    mirror.assert_copied()
    mirror.assert_goes_on()


def test_lanes_move_only_when_they_must_and_a_clean_stop_repeats_nothing(mirror):
    mirror.create(6)
    first = mirror.start()
    first.wait_for_state("running")

    with Load(mirror.source.client) as load:
        load.plain(mirror.topic)
        second = mirror.start()
        shares = wait_for_shares([first, second], 2)
        spare = mirror.start()
        spare.wait_for_state("standby")
        assert wait_for_shares([first, second, spare], 2) == [*shares, set()]
        wait_for_progress(spare)

        assert first.stop() == 0

        assert wait_for_shares([spare, second], 2) == shares
        wait_for_progress(spare)

    assert "giving up" not in second.log_text()
    assert mirror.assert_copied() == mirror.target.client.read(mirror.copy, committed=False)


def test_a_standby_answers_for_the_whole_flow_but_has_none_of_its_series(mirror):
    mirror.flow["lanes"] = 1
    mirror.create(2, records=10)
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 2})
    worker = mirror.start()
    mirror.assert_copied()
    worker.wait_for_metric("ferry_groups", 1, state="synced")

    standby = mirror.start()

    seen = standby.wait_for_state("standby")
    assert [(lane["instance"], lane["here"]) for lane in seen["lanes"]] == [
        (worker.status()["instance"], False)
    ]
    assert [each["position"] for each in seen["partitions"]] == [5, 5]
    assert [(group["name"], group["state"]) for group in seen["groups"]] == [(mirror.name, "synced")]
    assert not series_of([standby])
    assert standby.metric("ferry_flow_lag_seconds") is not None
    place = ["--topic", mirror.topic, "--partition", "1", "--offset", "2"]
    assert json.loads(standby.tell("translate", mirror.name, *place, "--json").stdout)["exact"]

    standby.tell("pause", mirror.name, "--yes")
    worker.wait_for_state("paused")
    mirror.write(14)
    standby.wait_for_status(lambda flow: flow["lag_records"] == 14, "the backlog")
    assert "Leave 14 offsets uncopied." in standby.tell("retire", mirror.name, "--dry-run").stdout

    mirror.source.client.delete_records(mirror.topic, before=8)
    standby.tell("resume", mirror.name, "--yes")
    assert standby.wait_for_incident("retention")["lost_records"] == 3


def test_an_instance_that_is_cut_off_drops_the_series_of_lanes_that_have_moved(mirror):
    mirror.create(4, records=8)
    first = mirror.start()
    link = mirror.proxy("west")
    second = mirror.start()
    wait_for_shares([first, second], 2)
    mirror.assert_copied()
    wait_for(lambda: second.metric("ferry_flow_lag_seconds") is not None, "it to know the lag")

    link.close()

    wait_for(lambda: first.lanes() == {0, 1}, "the lane to move")
    assert_one_series_each([first, second], 4)
    assert second.metric("ferry_flow_lag_seconds") > 5
    link.open()
    wait_for_shares([first, second], 2)
    mirror.assert_goes_on()


def test_lanes_are_raised_under_load_and_old_offsets_still_translate(mirror, stack):
    mirror.create(12, records=120)
    first, second = crew = [mirror.start(), mirror.start()]
    wait_for_shares(crew, 2)

    with Load(mirror.source.client) as load:
        load.plain(mirror.topic)
        load.transactional(mirror.topic)
        for ferry, lanes in (first, 3), (second, 6):
            wait_for_progress(ferry)
            reconfigure(ferry, mirror, lanes=lanes)
            wait_for_shares(crew, lanes)
        wait_for_progress(first)
        mirror.source.client.grow_topic(mirror.topic, 18)
    mirror.write(36)

    originals = mirror.assert_copied()
    copies = mirror.target.client.read(mirror.copy)
    assert copies == mirror.target.client.read(mirror.copy, committed=False)
    assert_one_series_each(crew, 18)
    status = first.wait_for_status(
        lambda flow: flow if len(flow["partitions"]) == 18 else None, "all of them"
    )
    assert Counter(each["lane"] for each in status["partitions"]) == dict.fromkeys(range(6), 3)
    assert status["incidents"] == []
    first.wait_until_it_says("lanes: 3", "no effect")
    translate = partial(ReflectedApi(first, stack).call, "Translate", flow=mirror.name, topic=mirror.topic)
    for original, copy in list(zip(originals, copies, strict=True))[:: len(copies) // 60]:
        assert translate(partition=copy.partition, offset=original.offset).offset == copy.offset
        assert translate(partition=copy.partition, offset=copy.offset, reverse=True).offset == original.offset
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, dict.fromkeys(range(12), 3))
    fourth = {number: [each for each in copies if each.partition == number][3].offset for number in range(12)}
    wait_for(
        lambda: mirror.target.client.committed(mirror.name, mirror.copy) == fourth, "the group's offsets"
    )


def test_a_raise_that_is_cut_short_is_finished_by_the_next_start(mirror):
    target = mirror.proxy("west")
    mirror.create(8, records=40)
    ferry = mirror.start(lanes=1)
    mirror.assert_copied()
    assert ferry.stop() == 0
    mirror.write(40)
    commits_before = len(target.seen("EndTxn"))

    # Each start dies at its first commit, whose outcome it never learns.
    target.after["EndTxn"] = lambda call, frame: b""
    for lanes in 2, 4:
        reconfigure(ferry, mirror, lanes=lanes)
        ferry.start_and_listen()
        wait_for(lambda seen=commits_before: len(target.seen("EndTxn")) > seen, "a commit")
        ferry.kill()
        commits_before = len(target.seen("EndTxn"))
    del target.after["EndTxn"]
    ferry.start_and_listen()

    mirror.assert_goes_on()
    assert {each["lane"] for each in ferry.wait_for_state("running")["partitions"]} == {0, 1, 2, 3}


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_flow_keeps_its_lanes_until_the_journal_can_grow(mirror, delivery):
    mirror.flow["delivery"] = delivery
    target = mirror.proxy("west")
    target.before["CreatePartitions"] = hang_up
    mirror.create(4, records=8)
    ferry = mirror.start()
    mirror.assert_copied()

    reconfigure(ferry, mirror, lanes=4)

    wait_for(lambda: target.seen("CreatePartitions"), "the reload")
    ferry.wait_until_it_says("keeps its 2 lanes")
    mirror.assert_goes_on()
    del target.before["CreatePartitions"]
    wait_for_shares([ferry], 4)
    mirror.assert_goes_on()


def test_a_partition_is_not_released_while_its_lane_has_a_transaction_open_in_it(mirror):
    def as_if_markers_were_lost(reply):
        for partition in (each for topic in reply.topics for each in topic.partitions):
            for producer in partition.active_producers:
                producer.current_txn_start_offset = 0

    target = mirror.proxy("west")
    mirror.create(2, records=8)
    ferry = mirror.start(lanes=1)
    mirror.assert_copied()
    assert ferry.stop() == 0
    target.edit("DescribeProducers", as_if_markers_were_lost)
    reconfigure(ferry, mirror, lanes=2)

    ferry.start_and_listen()

    ferry.wait_until_it_says("left open in", mirror.copy)
    assert "has released" not in ferry.log_text()
    del target.after["DescribeProducers"]
    wait_for_shares([ferry], 2)
    mirror.assert_goes_on()


def test_fewer_lanes_strand_no_partition(mirror):
    mirror.create(6, records=60)
    before = mirror.start(lanes=3)
    mirror.assert_copied()
    assert before.stop() == 0

    after = mirror.start(lanes=1)

    mirror.assert_goes_on()
    after.wait_until_it_says("lanes: 1", "no effect")
