from harness.differential.batches import CONTROL, GZIP, LOG_APPEND_TIME, TRANSACTIONAL, ZSTD, batch
from harness.differential.requests import LATEST, Topic
from harness.records import DAY


def test_every_version(both):
    for broker in both:
        topic = Topic.create(broker)
        for version in broker.versions("Produce")[3:]:
            topic.produce(batch(2), version)
            topic.produce(batch(), version, partition=7)
            Topic.missing(broker).produce(batch(), version)
        topic.fetch()


def test_acks(both):
    for broker in both:
        topic = Topic.create(broker)
        topic.produce(batch(), acks=1)
        topic.produce(batch(), acks=2)
        Topic.missing(broker).produce(batch(), acks=0)
        topic.list_offset(LATEST)


def test_forged_headers(both):
    for broker in both:
        topic = Topic.create(broker)
        topic.produce(batch(leader_epoch=9))
        topic.produce(batch(times=[5, 9, 7], max_timestamp=-1))
        topic.produce(batch(50, codec=GZIP, max_timestamp=1))
        topic.produce(batch(attributes=LOG_APPEND_TIME))
        topic.produce(batch(base_offset=5))
        topic.produce(batch(crc=1))
        topic.produce(batch(attributes=CONTROL))
        topic.produce(batch(2, last_offset_delta=5))
        topic.produce(batch(offsets=[0, 2]))
        topic.produce(batch(producer_id=5, producer_epoch=0))
        topic.produce(batch(attributes=TRANSACTIONAL, producer_id=5, producer_epoch=0, base_sequence=0))
        topic.fetch()


def test_malformed_batches(both):
    for broker in both:
        topic = Topic.create(broker)
        topic.produce(batch() + batch())
        topic.produce(b"")
        topic.produce(batch()[:-3])
        topic.produce(batch(0))
        topic.produce(batch(magic=1))
        topic.produce(batch(attributes=ZSTD), 6)
        topic.produce(batch(magic=7))
        topic.produce(batch(length=3))
        with broker.known_difference("undecodable-batch"):
            topic.produce(batch(attributes=GZIP))
            topic.produce(batch(attributes=7))
        topic.list_offset(LATEST)
        with broker.known_difference("forged-offsets"):
            topic.produce(batch(offsets=[0, 2], last_offset_delta=1))


def test_topic_configs_take_effect(both):
    for broker in both:
        small = Topic.create(broker, "-small", configs={"max.message.bytes": 200})
        small.produce(batch(value=bytes(100)))
        small.produce(batch(value=bytes(200)))
        small.produce(batch(value=bytes(2000), codec=GZIP))

        compacted = Topic.create(broker, "-compacted", configs={"cleanup.policy": "compact"})
        compacted.produce(batch(2, key=None))
        compacted.produce(batch(value=None))

        timely = Topic.create(broker, "-timely", configs={"message.timestamp.before.max.ms": DAY})
        timely.produce(batch(times=[0, -2 * DAY]))
        timely.produce(batch(times=[DAY]))

        stamped = Topic.create(broker, "-stamped", configs={"message.timestamp.type": "LogAppendTime"})
        stamped.produce(batch(2))
        stamped.fetch()

        plain = Topic.create(broker, "-plain", configs={"compression.type": "uncompressed"})
        plain.produce(batch(50, codec=GZIP))
        plain.fetch()

        Topic.create(broker, "-safe", configs={"min.insync.replicas": 2}).produce(batch(), acks=1)


def test_internal_topics_are_closed(both):
    for broker in both:
        for name in ("__consumer_offsets", "__transaction_state"):
            Topic(broker, name, b"").produce(batch(), 12)


def test_idempotence(both):
    for broker in both:
        topic = Topic.create(broker)
        producer_id = broker.ask("InitProducerId", transactional_id=None).producer_id

        def write(epoch, sequence, count, topic=topic, producer_id=producer_id):
            return topic.produce(
                batch(count, producer_id=producer_id, producer_epoch=epoch, base_sequence=sequence)
            )

        for sequence in range(0, 12, 2):
            write(0, sequence, 2)
        with broker.known_difference("retry-time"):
            retries = [write(0, sequence, 2).responses[0].partition_responses[0] for sequence in (10, 2)]
        broker.record([(each.error_code, each.base_offset) for each in retries])
        write(0, 0, 2)  # No longer among the last five.
        write(0, 10, 3)
        write(0, 13, 1)
        write(1, 12, 1)
        write(1, 0, 1)
        write(0, 12, 1)

        stranger = {"producer_id": 1 << 40, "producer_epoch": 3}
        topic.produce(batch(2, base_sequence=2**31 - 1, **stranger))
        topic.produce(batch(base_sequence=1, **stranger))
        broker.ask("DescribeProducers", topics=[{"name": topic.name, "partition_indexes": [0, 1]}])
        topic.fetch()
