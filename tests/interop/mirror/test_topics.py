"""Which topics are copied, and what their copies are like."""

import pytest

from harness.waiting import wait_for


def test_a_new_topic_is_found_and_gets_its_configs_before_the_first_write(mirror):
    configs = {"cleanup.policy": "compact", "min.compaction.lag.ms": "86400000", "retention.ms": "-1"}
    target = mirror.proxy("west")
    ferry = mirror.start()
    ferry.wait_for_state("running")

    mirror.create(3, configs, records=9)

    mirror.assert_copied()
    (created,) = [
        topic
        for call in target.seen("CreateTopics")
        for topic in call.request.topics
        if topic.name == mirror.copy and not call.request.validate_only
    ]
    assert configs.items() <= {config.name: config.value for config in created.configs}.items()
    questions = [call.request for call in target.seen("Metadata")]
    assert not any(question.topics and question.allow_auto_topic_creation for question in questions)


@pytest.mark.across
def test_a_copy_grows_with_its_source(mirror):
    mirror.create(2, records=10)
    mirror.start()
    mirror.assert_copied()

    mirror.source.client.grow_topic(mirror.topic, 5)

    mirror.assert_goes_on()
    assert len(mirror.target.client.partitions(mirror.copy)) == 5


def test_an_explicit_include_wins_and_every_choice_has_its_rule(mirror):
    wanted = [f"{mirror.name}-internal", f"__{mirror.name}-wanted"]
    skipped = [f"__{mirror.name}-other", f"{mirror.name}.replica"]
    for topic in wanted + skipped:
        mirror.source.client.create_topic(topic)
        mirror.write(3, topic)

    ferry = mirror.start(topics=[f".*{mirror.name}.*", wanted[1]])

    for topic in wanted:
        mirror.assert_copied(topic)
    assert not {f"east.{topic}" for topic in skipped} & mirror.target.client.topics()
    report = ferry.check().stdout.splitlines()
    for topic, rule in zip(skipped, ["__.*", r".*\.replica"], strict=True):
        assert any(topic in line and rule in line for line in report), report


def test_a_copy_can_have_the_same_name(mirror):
    mirror.create(2, records=10)

    mirror.start(naming="same")

    mirror.assert_copied(copy=mirror.topic)
    assert mirror.copy not in mirror.target.client.topics()


def test_configs_follow_key_by_key_and_leave_the_rest_alone(mirror):
    mirror.create(
        1, {"retention.ms": 5_000_000, "segment.ms": 6_000_000, "retention.bytes": 10**9}, records=3
    )
    target = mirror.proxy("west")
    mirror.start(exclude_configs=["segment.ms"], target_configs={"retention.bytes": 2 * 10**9})
    mirror.assert_copied()
    by_hand = {"segment.ms": "7000000", "leader.replication.throttled.replicas": "0:0"}
    mirror.target.client.set_configs(mirror.copy, by_hand)

    mirror.source.client.set_configs(mirror.topic, {"retention.ms": 8_000_000, "retention.bytes": 3 * 10**9})

    wait_for(lambda: mirror.target.client.configs(mirror.copy)["retention.ms"] == "8000000", "the new value")
    assert {**by_hand, "retention.bytes": "2000000000"}.items() <= mirror.target.client.configs(
        mirror.copy
    ).items()
    changed = [
        config.name
        for call in target.seen("IncrementalAlterConfigs")
        for resource in call.request.resources
        for config in resource.configs
    ]
    assert changed == ["retention.ms"]


def test_fewer_replicas_than_must_be_in_sync_are_refused(mirror):
    mirror.create(records=3)

    ferry = mirror.instance(replication_factor=1, target_configs={"min.insync.replicas": 2})

    report = ferry.check()
    assert report.returncode != 0
    assert "replication_factor" in report.stdout + report.stderr
    assert "min.insync.replicas" in report.stdout + report.stderr
