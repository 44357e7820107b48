"""Consumer groups follow the data to the target."""

from contextlib import closing

import pytest

from harness.client import send
from harness.frames import MESSAGES, ask
from harness.records import now, numbered
from harness.waiting import wait_for


def unread(cluster, group, topic):
    """What the group has left of partition 0, or None if it has no offset."""
    offset = cluster.client.committed(group, topic).get(0)
    if offset is None:
        return None
    assert offset <= cluster.client.end_offsets(topic)[0], "the group is beyond the end"
    return [record for record in cluster.client.read(topic) if record.offset >= offset]


def commit_and_follow(mirror, group, offset):
    mirror.source.client.commit_offsets(group, mirror.topic, {0: offset})
    left = unread(mirror.source, group, mirror.topic)
    wait_for(lambda: unread(mirror.target, group, mirror.copy) == left, f"{group} to follow to {offset}")


def let_sync_pass(mirror):
    """Two full rounds, shown by a group that does follow."""
    for offset in 1, 2, 3:
        commit_and_follow(mirror, f"{mirror.name}-witness", offset)


def wait_for_group(ferry, name, state):
    def found(flow):
        return next((each for each in flow["groups"] if (each["name"], each["state"]) == (name, state)), None)

    return ferry.wait_for_status(found, f"{name} to be {state}")


@pytest.mark.across
def test_a_group_follows_forwards_and_back_with_its_metadata(mirror, flowing):
    for offset in 15, 22, 4:
        commit_and_follow(mirror, mirror.name, offset)

    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 4}, metadata="a note")

    wait_for(lambda: mirror.target.client.committed_metadata(mirror.name, mirror.copy) == {0: "a note"}, "it")
    wait_for_group(flowing, mirror.name, "synced")


def test_a_group_ahead_of_the_mirror_never_passes_what_is_copied(mirror, flowing):
    flowing.tell("pause", mirror.name, "--topic", mirror.topic, "--yes")
    mirror.write(10)
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 30})

    assert wait_for_group(flowing, mirror.name, "waiting")["explanation"]
    assert unread(mirror.target, mirror.name, mirror.copy) in (None, [])

    flowing.tell("resume", mirror.name, "--topic", mirror.topic, "--yes")
    commit_and_follow(mirror, mirror.name, 30)


def test_a_group_at_a_marker_has_no_lag_and_timestamps_do_not_matter(mirror):
    mirror.create()
    producer = mirror.source.client.transactional_producer(mirror.name)
    for step, timestamp in enumerate([now(), now() - 60_000, now() - 60_000]):
        producer.begin_transaction()
        send(producer, mirror.topic, numbered(3, first=3 * step, timestamp=timestamp))
        producer.commit_transaction()
    ferry = mirror.start()
    mirror.assert_copied()

    for offset in 4, 9, 3, 11, 5, 12:  # The markers are at 3, 7 and 11.
        commit_and_follow(mirror, mirror.name, offset)

    ferry.wait_for_metric("ferry_group_lag_records", 0, group=mirror.name, side="target")


def test_a_group_that_has_moved_is_never_rewound(mirror, flowing):
    commit_and_follow(mirror, mirror.name, 4)
    mirror.target.client.commit_offsets(mirror.name, mirror.copy, {0: 18})
    wait_for_group(flowing, mirror.name, "moved")

    flowing.kill()
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 6})
    flowing.start_and_listen()

    let_sync_pass(mirror)
    assert mirror.target.client.committed(mirror.name, mirror.copy) == {0: 18}
    wait_for_group(flowing, mirror.name, "moved")


def test_a_group_that_moved_while_the_mirror_was_down_is_not_rewound(mirror, flowing):
    commit_and_follow(mirror, mirror.name, 4)
    flowing.kill()
    mirror.target.client.commit_offsets(mirror.name, mirror.copy, {0: 18})

    flowing.start_and_listen()

    let_sync_pass(mirror)
    assert mirror.target.client.committed(mirror.name, mirror.copy) == {0: 18}


def test_a_group_with_members_on_the_target_is_left_alone(mirror, flowing):
    commit_and_follow(mirror, mirror.name, 15)

    with closing(mirror.target.client.consumer({"group.id": mirror.name})) as consumer:
        consumer.subscribe([mirror.copy])
        first = wait_for(lambda: consumer.poll(0.1), "a record")
        assert first.key() == mirror.originals()[15].key
        mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 2})
        wait_for_group(flowing, mirror.name, "active")
        consumer.commit(first, asynchronous=False)

    let_sync_pass(mirror)
    assert unread(mirror.target, mirror.name, mirror.copy) == mirror.originals()[16:]


def test_unchanged_offsets_are_committed_again_so_that_they_do_not_expire(mirror):
    target = mirror.proxy("west")
    mirror.create(records=10)
    mirror.start(group_refresh_interval="1s")
    mirror.assert_copied()
    commit_and_follow(mirror, mirror.name, 4)
    before = len(target.seen("OffsetCommit"))

    wait_for(lambda: len(target.seen("OffsetCommit")) >= before + 2, "more commits")


def test_a_group_that_cannot_be_written_is_listed_and_hinders_no_other(mirror):
    def refuse(call):
        if call.request.group_id != mirror.name:
            return None
        response = MESSAGES["OffsetCommitResponse"]
        topic = response.OffsetCommitResponseTopic
        denied = [topic.OffsetCommitResponsePartition(partition_index=0, error_code=30)]
        return call.encode_reply(
            response(version=call.version, topics=[topic(name=mirror.copy, partitions=denied)])
        )

    target = mirror.proxy("west")
    target.before["OffsetCommit"] = refuse
    mirror.create(records=10)
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 4})
    ferry = mirror.start()
    mirror.assert_copied()

    assert "GROUP_AUTHORIZATION_FAILED" in wait_for_group(ferry, mirror.name, "failed")["explanation"]
    let_sync_pass(mirror)
    del target.before["OffsetCommit"]
    commit_and_follow(mirror, mirror.name, 4)


def test_thousands_of_groups_are_read_in_batches(mirror):
    def commit(group, offset):
        topic = MESSAGES["OffsetCommitRequest"].OffsetCommitRequestTopic
        place = [topic.OffsetCommitRequestPartition(partition_index=0, committed_offset=offset)]
        topics = [topic(name=mirror.topic, partitions=place)]
        reply = ask(mirror.source.ports[0], "OffsetCommit", 8, group_id=group, topics=topics)
        assert reply.topics[0].partitions[0].error_code == 0

    def on_target():
        group = MESSAGES["OffsetFetchRequest"].OffsetFetchRequestGroup
        wanted = [group(group_id=name, topics=None) for name in offsets]
        groups = ask(mirror.target.ports[0], "OffsetFetch", 8, groups=wanted).groups
        return {
            each.group_id: each.topics[0].partitions[0].committed_offset for each in groups if each.topics
        }

    source = mirror.proxy("east")
    mirror.create(records=1000)
    offsets = {f"{mirror.name}-{number}": number % 1000 for number in range(2000)}
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 0})  # Waits for the coordinator.
    for group, offset in offsets.items():
        commit(group, offset)

    mirror.start()

    mirror.assert_goes_on()
    copies = mirror.target.client.read(mirror.copy)
    expected = {name: copies[offset].offset for name, offset in offsets.items()}
    wait_for(lambda: on_target() == expected, "every group")
    assert max(len(call.request.groups) for call in source.seen("OffsetFetch")) >= 100
    mirror.source.client.admin.delete_consumer_groups(list(offsets))
    let_sync_pass(mirror)
