"""Rename rules, following deletions, offsets that wait for output, and the bandwidth limit."""

import time

import pytest

from harness.client import send
from harness.records import numbered
from harness.waiting import wait_for


def test_a_rename_applies_to_data_configs_and_offsets_alike(mirror):
    mirror.create(records=10)
    renamed = f"east.{mirror.name}-dr.orders"
    mirror.start(rename=[{"from": "(.*)-orders", "to": r"\1-dr.orders"}])
    mirror.assert_copied(copy=renamed)

    mirror.source.client.set_configs(mirror.topic, {"retention.ms": 123_456_789})
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 4})

    wait_for(lambda: mirror.target.client.committed(mirror.name, renamed) == {0: 4}, "the offset")
    wait_for(lambda: mirror.target.client.configs(renamed)["retention.ms"] == "123456789", "the config")
    assert mirror.copy not in mirror.target.client.topics()


def test_a_topic_whose_new_name_is_taken_is_blocked(mirror):
    mirror.create(records=10)
    ferry = mirror.start(rename=[{"from": ".*-latecomer", "to": mirror.topic}])
    mirror.assert_copied()

    latecomer = f"{mirror.name}-latecomer"
    mirror.source.client.create_topic(latecomer)
    mirror.write(5, latecomer)

    ferry.wait_until_it_says("which is the copy of", mirror.topic)
    mirror.assert_goes_on()


def run_once_more(mirror, ferry):
    """Deletions are looked for after a process's first round of group sync, which a second round proves."""
    witness = f"{mirror.name}-witness"
    if witness not in mirror.source.client.topics():
        mirror.source.client.create_topic(witness)
        mirror.write(3, witness)
    assert ferry.stop() == 0
    ferry.start_and_listen()
    for offset in 1, 2:
        mirror.source.client.commit_offsets(mirror.name, witness, {0: offset})
        goal = {0: offset}
        wait_for(
            lambda goal=goal: mirror.target.client.committed(mirror.name, f"east.{witness}") == goal,
            "a round",
        )
    assert ferry.stop() == 0


def test_deletions_are_followed_only_on_request(mirror):
    mirror.create(records=10)
    ferry = mirror.start()
    mirror.assert_copied()
    mirror.write(10)
    everything = mirror.assert_copied()

    mirror.source.client.delete_records(mirror.topic, before=14)
    run_once_more(mirror, ferry)
    assert mirror.target.client.read(mirror.copy) == everything

    ferry = mirror.start(follow_deleted_records=True)
    wait_for(lambda: mirror.target.client.start_offsets(mirror.copy) != [0], "the copy's start to move")
    assert mirror.target.client.read(mirror.copy) == everything[14:]

    mirror.source.client.delete_topic(mirror.topic)
    ferry.wait_for_incident("source_deleted")
    run_once_more(mirror, ferry)
    assert mirror.copy in mirror.target.client.topics()

    mirror.start(follow_deleted_topics=True)
    wait_for(lambda: mirror.copy not in mirror.target.client.topics(), "the copy to be deleted")


@pytest.mark.parametrize("known_by", ["configuration", "streams-metadata"])
def test_a_group_is_not_moved_past_its_uncopied_output(mirror, known_by):
    output = f"{mirror.name}-output"
    mirror.create(records=10)
    mirror.source.client.create_topic(output)
    ferry = mirror.start(writing_groups=[mirror.name] if known_by == "configuration" else [])
    metadata = "AgAAAZPf1S8A" if known_by == "streams-metadata" else ""
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 2}, metadata)
    wait_for(lambda: mirror.target.client.committed(mirror.name, mirror.copy) == {0: 2}, "the first offset")

    ferry.tell("pause", mirror.name, "--topic", output, "--yes")
    mirror.write(6, output)
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 8}, metadata)

    ferry.wait_until_it_says("wait for its application's output", f"{output}/0", "offset 6")
    assert mirror.target.client.committed(mirror.name, mirror.copy) == {0: 2}

    ferry.tell("resume", mirror.name, "--topic", output, "--yes")
    wait_for(lambda: mirror.target.client.committed(mirror.name, mirror.copy) == {0: 8}, "the second offset")
    assert mirror.target.client.read(f"east.{output}") == mirror.originals(output)


def test_a_backfill_keeps_to_the_limit_and_lets_a_priority_topic_pass(mirror):
    limit, batch_bytes = 16 * 1024, 100_000
    live = f"{mirror.name}-live"
    mirror.source.client.create_topic(live)
    mirror.create()
    mirror.source.client.produce(mirror.topic, numbered(4000, size=1000), {"batch.size": batch_bytes})
    began = time.monotonic()
    ferry = mirror.start(bandwidth=limit, priority_topics=[live])
    producer = mirror.source.client.producer({"linger.ms": 1})

    for first in range(0, 50, 5):
        send(producer, live, numbered(5, first=first))
        mirror.assert_copied(live)

    # Only an upper bound, which a slow machine makes easier: a reply is paid for after it has come.
    copied = ferry.metric("ferry_copied_bytes_total", topic=mirror.topic)
    assert 0 < copied <= limit * (time.monotonic() - began) + 2 * batch_bytes
    assert ferry.metric("ferry_lag_records", topic=mirror.topic) > 0
    assert ferry.metric("ferry_throttled_seconds_total", by="bandwidth") > 0


def test_a_takeover_neither_rewinds_a_group_nor_deletes_the_earlier_mirrors_records(mirror):
    mirror.create(records=10)
    mirror.target.client.create_topic(mirror.copy)
    mirror.target.client.produce(mirror.copy, mirror.originals())
    everything = mirror.originals()
    mirror.source.client.delete_records(mirror.topic, before=2)
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 10})
    mirror.source.client.commit_offsets(f"{mirror.name}-behind", mirror.topic, {0: 5})

    ferry = mirror.start(start="latest", follow_deleted_records=True)

    assert wait_for(lambda: mirror.target.client.committed(mirror.name, mirror.copy), "the offset") == {0: 10}
    ferry.wait_until_it_says("began at offset 10", "earlier mirror")
    assert mirror.target.client.committed(f"{mirror.name}-behind", mirror.copy) == {}

    mirror.write(5)
    everything += mirror.originals()[8:]
    mirror.assert_copy_holds(everything)
    run_once_more(mirror, ferry)
    assert mirror.target.client.read(mirror.copy) == everything
