"""History changes under the mirror. Each change is recognised, journaled, counted and explained."""

import pytest

from harness.records import DAY, now, numbered
from harness.waiting import wait_for

each_policy = pytest.mark.parametrize("on_gap", ["continue", "halt"])


def decide(mirror, ferry, on_gap, cause, meanwhile):
    """With on_gap: halt, shows that the copy holds only `meanwhile` until the operator resumes."""
    if on_gap == "halt":
        assert f"ferry resume {mirror.name}" in ferry.wait_for_halt(cause)["halted"]["explanation"]
        ferry.kill()
        ferry.start_and_listen()
        ferry.wait_for_halt(cause)
        assert ferry.metric("ferry_halted_partitions", cause=cause) >= 1
        mirror.assert_copy_holds(meanwhile)
        ferry.tell("resume", mirror.name, "--topic", mirror.topic, "--yes")
    return ferry.wait_for_incident(cause)


@each_policy
def test_retention_overtakes_the_mirror(mirror, on_gap):
    mirror.create(2, records=20)
    ferry = mirror.start(on_gap=on_gap)
    copied = [record for record in mirror.assert_copied() if record.partition == 0]
    assert ferry.stop() == 0
    mirror.write(60)
    mirror.source.client.delete_records(mirror.topic, before=25)
    neighbour = [record for record in mirror.originals() if record.partition == 1]

    ferry.start_and_listen()

    incident = decide(mirror, ferry, on_gap, "retention", meanwhile=copied + neighbour)
    assert (incident["first_offset"], incident["end_offset"], incident["lost_records"]) == (10, 25, 15)
    assert "10..24" in incident["explanation"]
    mirror.assert_copy_holds(copied + mirror.originals())
    ferry.kill()
    ferry.start_and_listen()
    ferry.wait_for_metric("ferry_lost_records_total", 15)
    assert ferry.status()["incidents"] == [incident]


def test_the_headroom_shrinks_before_retention_strikes(mirror):
    mirror.create(1, {"retention.ms": DAY})
    mirror.write(1, timestamp=now() - DAY + 3_600_000)
    mirror.write(1, timestamp=now() - DAY + 3_600_000, size=50_000)

    ferry = mirror.start(target_configs={"max.message.bytes": 20_000})

    ferry.wait_for_halt("record_refused")
    wait_for(
        lambda: 3000 < (ferry.metric("ferry_retention_headroom_seconds") or 0) <= 3600, "an hour's headroom"
    )
    assert ferry.metric("ferry_lost_records_total") == 0


@each_policy
def test_the_source_topic_is_recreated_and_outgrows_the_old_one(mirror, on_gap):
    mirror.create(records=10)
    ferry = mirror.start(on_gap=on_gap)
    old = mirror.assert_copied()
    ferry.kill()
    mirror.source.client.delete_topic(mirror.topic)
    mirror.create(records=30)

    ferry.start_and_listen()

    decide(mirror, ferry, on_gap, "source_recreated", meanwhile=old)
    mirror.assert_copy_holds(old + mirror.originals())


def test_the_source_topic_is_deleted_and_comes_back_smaller(mirror):
    mirror.create(2, records=10)
    ferry = mirror.start()
    old = mirror.assert_copied()

    mirror.source.client.delete_topic(mirror.topic)

    ferry.wait_until_it_says("source_deleted")
    assert mirror.topic not in mirror.source.client.topics()
    mirror.create(1, records=3)
    ferry.wait_for_incident("source_recreated")
    mirror.assert_copy_holds(old + mirror.originals())


@each_policy
def test_the_copy_is_recreated_while_the_mirror_is_down(mirror, on_gap):
    mirror.create(2, records=10)
    ferry = mirror.start(on_gap=on_gap)
    mirror.assert_copied()
    ferry.kill()
    mirror.target.client.delete_topic(mirror.copy)
    mirror.target.client.create_topic(mirror.copy, 2)

    ferry.start_and_listen()

    decide(mirror, ferry, on_gap, "target_recreated", meanwhile=[])
    mirror.assert_goes_on()


def test_the_copy_of_an_idle_topic_is_deleted(mirror):
    mirror.create(2, records=10)
    ferry = mirror.start()
    mirror.assert_copied()

    mirror.target.client.admin.delete_topics([mirror.copy])[mirror.copy].result()

    ferry.wait_for_incident("target_recreated")
    mirror.assert_copied()


def test_a_target_with_unknown_records_is_left_alone_until_resumed(mirror):
    mirror.create(records=5)
    mirror.target.client.create_topic(mirror.copy)
    mirror.target.client.produce(mirror.copy, numbered(3, label="foreign"))
    foreign = mirror.target.client.read(mirror.copy)

    ferry = mirror.start()

    incident = decide(mirror, ferry, "halt", "target_not_empty", meanwhile=foreign)
    assert (incident["first_offset"], incident["end_offset"]) == (0, 3)
    mirror.assert_copy_holds(foreign + mirror.originals())


def test_a_lost_journal_does_not_lead_to_a_second_copy(mirror):
    mirror.create(records=5)
    ferry = mirror.start()
    copied = mirror.assert_copied()

    mirror.target.client.admin.delete_topics([mirror.journal])[mirror.journal].result()

    ferry.wait_for_halt("target_not_empty")
    mirror.assert_copy_holds(copied)


def test_the_target_cluster_is_rebuilt(between, east, disposable):
    mirror = between(east, disposable)
    mirror.create(2, records=10)
    ferry = mirror.start()
    mirror.assert_copied()
    old_id = ferry.status()["target"]["cluster_id"]

    disposable.wipe()

    mirror.assert_copied()
    mirror.assert_goes_on()
    assert ferry.status()["target"]["cluster_id"] != old_id


def test_another_cluster_answers_at_the_address_of_the_source(between, disposable, west):
    mirror = between(disposable, west)
    mirror.create(records=10)
    ferry = mirror.start()
    old = mirror.assert_copied()

    disposable.wipe()
    mirror.create(records=30)

    ferry.wait_for_incident("source_cluster_changed")
    ferry.kill()
    ferry.start_and_listen()
    assert f"`ferry resume {mirror.name}`" in ferry.wait_for_state("blocked")["problem"]
    assert ferry.tell("resume", mirror.name, "--topic", mirror.topic, "--yes", check=False).returncode == 1
    mirror.assert_copy_holds(old)
    ferry.tell("resume", mirror.name, "--yes")
    mirror.assert_copy_holds(old + mirror.originals())
