"""`ferry drill`, and the readiness check that it shares with a dry run."""

import pytest

from harness.client import send
from harness.failover import findings, unread
from harness.frames import MESSAGES
from harness.load import Load
from harness.records import Record, numbered
from harness.waiting import wait_for


def groups_on(client):
    return {each.group_id for each in client.admin.list_consumer_groups().result().valid}


def test_a_drill_passes_while_mirroring_goes_on_and_leaves_nothing_behind(mirror, standby):
    operator = standby(mirror)
    source, target = mirror.source.client, mirror.target.client
    with Load(source) as load:
        load.plain(mirror.topic)
        report = operator.run("drill")

    notes = {step["name"]: step["note"] for step in report["steps"]}
    assert notes["compare"] == "The next record is the same at 2 offsets."
    assert notes["canary"].startswith("The fence stopped a write")
    assert report["target"]["cluster_id"] == target.metadata().cluster_id
    assert report["loss_window_seconds"] >= 0
    assert "promotion" in findings(report)["untested"]
    wait_for(lambda: f"__ferry-drill.{mirror.name}" not in source.topics(), "the canary to go")
    assert f"{mirror.journal}.drill.{mirror.name}" not in groups_on(target)
    assert mirror.topic not in target.topics()
    mirror.assert_goes_on()


def test_scratch_groups_can_be_kept_for_trying_applications(mirror, standby):
    operator = standby(mirror)

    operator.run("drill", "--keep-groups")

    scratch = f"{mirror.journal}.drill.{mirror.name}"
    assert unread(mirror.target.client, scratch, mirror.copy) == unread(
        mirror.source.client, mirror.name, mirror.topic
    )


def halt_a_partition(mirror, operator, **_):
    mirror.source.client.produce(mirror.topic, [Record(b"large", b"x" * 5000)])
    operator.daemon.wait_for_halt("record_refused")


def pause_a_topic(mirror, operator, **_):
    operator.run("pause", "--topic", mirror.topic)


def hang_a_transaction(mirror, operator, stack, **_):
    producer = mirror.source.client.transactional_producer(mirror.name)
    producer.begin_transaction()
    stack.callback(producer.abort_transaction)
    send(producer, mirror.topic, numbered(1))
    wait_for(lambda: operator.status()["lag_seconds"] > 5, "the lag to grow")


def cut_the_link(wan, **_):
    wan.close()


def add_an_unsynced_group(mirror, **_):
    mirror.source.client.commit_offsets(f"unsynced-{mirror.name}", mirror.topic, {0: 1})


def add_streams_state(mirror, **_):
    mirror.source.client.create_topic(f"{mirror.name}-counts-changelog")


def refuse_the_groups_commits(mirror, operator, link, **_):
    def deny(reply):
        for partition in (each for topic in reply.topics for each in topic.partitions):
            partition.error_code = 30

    def forget(reply):
        """The broker has taken the commit, and the next round would find it there."""
        for group in reply.groups:
            group.topics = []

    link.edit("OffsetCommit", deny)
    link.edit("OffsetFetch", forget)
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 5})
    wait_for(lambda: operator.status()["groups"][0]["state"] == "failed", "the group to fail")


def ignore_the_fence(wan, **_):
    def pretend(call):
        return call.encode_reply(
            MESSAGES["IncrementalAlterConfigsResponse"](
                version=call.version,
                responses=[
                    MESSAGES["IncrementalAlterConfigsResponse"].AlterConfigsResourceResponse(
                        resource_type=2, resource_name=each.resource_name
                    )
                    for each in call.request.resources
                ],
            )
        )

    wan.before["IncrementalAlterConfigs"] = pretend


def drop_the_copys_next_record(mirror, **_):
    mirror.target.client.delete_records(mirror.copy, 5)


@pytest.mark.parametrize(
    ("plant", "code"),
    [
        (halt_a_partition, "halted"),
        (pause_a_topic, "paused"),
        (hang_a_transaction, "lag"),
        (cut_the_link, "source_unreachable"),
        (add_an_unsynced_group, "group_not_synced"),
        (add_streams_state, "streams_state"),
        (refuse_the_groups_commits, "group_not_translated"),
        (ignore_the_fence, "canary"),
        (drop_the_copys_next_record, "different_record"),
    ],
)
def test_a_drill_fails_for_each_obstacle(mirror, standby, stack, plant, code):
    wan, link = mirror.proxy("east"), mirror.proxy("west")
    operator = standby(mirror, target_configs={"max.message.bytes": 2000})
    plant(mirror=mirror, operator=operator, stack=stack, wan=wan, link=link)

    status, report, _ = operator.attempt("drill", "--timeout", "5s" if code == "lag" else "5m")

    assert (status, report["state"]) == (1, "failed")
    assert code in findings(report, "blocker")
