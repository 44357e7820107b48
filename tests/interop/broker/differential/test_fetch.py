from harness.differential.batches import EPOCH, batch
from harness.differential.conversation import error_codes
from harness.differential.requests import EARLIEST, LATEST, Topic


def filled(broker, partitions=1):
    """Partition 0 has the offsets 0 to 8, in three batches whose times are out of order."""
    topic = Topic.create(broker, partitions=partitions)
    for times in ([10, 30, 20], [50, 90, 60], [40, 90, 70]):
        topic.produce(batch(times=times))
    return topic


def test_every_version(both):
    for broker in both:
        topic = filled(broker)
        for version in broker.versions("Fetch"):
            for offset in (4, 9, 10):
                topic.fetch(offset, version)
            topic.fetch(0, version, isolation_level=1)
            Topic.missing(broker).fetch(0, version)


def test_odd_positions(both):
    for broker in both:
        topic = filled(broker)
        topic.fetch(-1)
        broker.ask("Fetch", topics=[])
        broker.ask("Fetch", topics=[topic.to_fetch(0, partition=3)])
        for epoch in (0, 1):
            broker.ask("Fetch", topics=[topic.to_fetch(0, current_leader_epoch=epoch)])
        for epoch, offset in ((0, 9), (0, 20), (4, 3)):
            broker.ask("Fetch", topics=[topic.to_fetch(offset, last_fetched_epoch=epoch)])


def test_size_limits(both):
    for broker in both:
        topic = filled(broker, partitions=2)
        topic.produce(batch(3), partition=1)
        for limit in (0, 1, 150, 250):
            broker.ask(
                "Fetch", topics=[topic.to_fetch(0, number, partition_max_bytes=limit) for number in (0, 1)]
            )
            broker.ask("Fetch", max_bytes=limit, topics=[topic.to_fetch(0, number) for number in (1, 0)])


def test_a_long_poll_ends_with_enough_data_or_at_its_time(both):
    for broker in both:
        topic = Topic.create(broker)
        topic.fetch(max_wait_ms=100, min_bytes=1)
        waiting = broker.send("Fetch", max_wait_ms=600_000, min_bytes=100, topics=[topic.to_fetch(0)])
        topic.produce(batch())
        topic.produce(batch())
        broker.record(waiting())
        topic.fetch(max_wait_ms=100, min_bytes=10_000)
        topic.fetch(50, max_wait_ms=600_000, min_bytes=1)


def test_sessions(both):
    for broker in both:
        topic = filled(broker, partitions=2)
        opened = broker.ask("Fetch", session_epoch=0, topics=[topic.to_fetch(9), topic.to_fetch(0, 1)])
        session = {"session_id": opened.session_id}
        broker.ask("Fetch", session_epoch=1, **session)
        topic.produce(batch(), partition=1)
        broker.ask("Fetch", session_epoch=2, **session)
        broker.ask("Fetch", session_epoch=2, **session)
        broker.ask("Fetch", session_epoch=3, topics=[topic.to_fetch(1, 1)], **session)

        forgotten = [{"topic_id": topic.id, "partitions": [0]}]
        topic.produce(batch())
        broker.ask("Fetch", session_epoch=4, forgotten_topics_data=forgotten, **session)
        broker.ask("Fetch", session_epoch=-1, **session)
        broker.ask("Fetch", session_epoch=5, **session)


def test_list_offsets(both):
    for broker in both:
        topic = filled(broker)
        empty = Topic.create(broker, "-empty")
        for version in broker.versions("ListOffsets"):
            for timestamp in (LATEST, EARLIEST, -3, -4, -5, -6, -9, EPOCH + 25):
                topic.list_offset(timestamp, version)
            Topic.missing(broker).list_offset(LATEST, version)
        for time in (0, 30, 31, 65, 90, 91):
            topic.list_offset(EPOCH + time)
        for timestamp in (LATEST, EARLIEST, -3, 0):
            empty.list_offset(timestamp)
        broker.ask("ListOffsets", replica_id=-1, topics=topic.to_list(LATEST, current_leader_epoch=5))
        twice = {"name": topic.name, "partitions": [{"timestamp": LATEST}, {"timestamp": EARLIEST}]}
        broker.record(error_codes(broker.peek("ListOffsets", replica_id=-1, topics=[twice])))
        with broker.known_difference("repeated-names"):
            broker.ask("ListOffsets", replica_id=-1, topics=topic.to_list(LATEST) + topic.to_list(EARLIEST))


def test_leader_epochs(both):
    for broker in both:
        topic = filled(broker)
        for version in broker.versions("OffsetForLeaderEpoch"):
            for partition, current, epoch in ((0, -1, 0), (0, 0, 3), (0, 2, 0), (0, -1, -1), (5, -1, 0)):
                wanted = {"partition": partition, "current_leader_epoch": current, "leader_epoch": epoch}
                broker.ask(
                    "OffsetForLeaderEpoch", version, topics=[{"topic": topic.name, "partitions": [wanted]}]
                )


def test_delete_records(both):
    for broker in both:
        topic = filled(broker)
        compacted = Topic.create(broker, "-compacted", configs={"cleanup.policy": "compact"})
        for target, offset in (
            (topic, 4),
            (topic, 2),
            (topic, 10),
            (topic, -5),
            (compacted, 0),
            (Topic.missing(broker), 0),
            (topic, -1),
        ):
            wanted = {"name": target.name, "partitions": [{"partition_index": 0, "offset": offset}]}
            broker.ask("DeleteRecords", timeout_ms=10_000, topics=[wanted])
            topic.fetch(3)
            topic.fetch(4)
            topic.list_offset(EARLIEST)
            topic.list_offset(0)
