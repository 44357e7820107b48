from dataclasses import dataclass, replace

from harness.differential.batches import TRANSACTIONAL, batch
from harness.differential.conversation import Conversation
from harness.differential.requests import LATEST, Topic

# The newest versions in which a client adds partitions itself, and keeps its epoch.
OLD_PRODUCE, OLD_END, OLD_OFFSET_COMMIT = 11, 4, 4


@dataclass(frozen=True)
class Producer:
    broker: Conversation
    id: int = -1
    epoch: int = -1

    @property
    def fields(self):
        return {"transactional_id": self.broker.name, "producer_id": self.id, "producer_epoch": self.epoch}

    def _after(self, reply):
        return (
            self
            if reply.error_code
            else replace(
                self, id=reply.get("producer_id", self.id), epoch=reply.get("producer_epoch", self.epoch)
            )
        )

    def init(self, version=None, timeout_ms=60_000):
        return self._after(
            self.broker.ask("InitProducerId", version, transaction_timeout_ms=timeout_ms, **self.fields)
        )

    def add(self, topic, partitions=(0,), version=3):
        fields = {f"v3_and_below_{key}": value for key, value in self.fields.items()}
        self.broker.ask(
            "AddPartitionsToTxn",
            version,
            v3_and_below_topics=[{"name": topic.name, "partitions": partitions}],
            **fields,
        )

    def write(self, topic, sequence=0, version=OLD_PRODUCE):
        records = batch(
            attributes=TRANSACTIONAL, producer_id=self.id, producer_epoch=self.epoch, base_sequence=sequence
        )
        topic.produce(records, version, transactional_id=self.broker.name)

    def commit_offset(self, topic, offset, version=OLD_OFFSET_COMMIT, **fields):
        self.broker.ask(
            "TxnOffsetCommit",
            version,
            group_id=self.broker.name,
            topics=[topic.to_commit(offset)],
            **self.fields,
            **fields,
        )

    def add_offsets(self, version=None):
        self.broker.ask("AddOffsetsToTxn", version, group_id=self.broker.name, **self.fields)

    def end(self, commit, version=OLD_END):
        after = self._after(self.broker.ask("EndTxn", version, committed=commit, **self.fields))
        self.describe(until=lambda state: not state.startswith("Prepare"))
        return after

    def describe(self, until=lambda state: True):
        self.broker.ask(
            "DescribeTransactions",
            transactional_ids=[self.broker.name],
            until=lambda reply: until(reply.transaction_states[0].transaction_state),
        )


def test_init_producer_id(both):
    for broker in both:
        Producer(broker).describe()
        for version in broker.versions("InitProducerId"):
            broker.ask("InitProducerId", version, transactional_id=None)
            producer = Producer(broker).init(version)
        for timeout_ms in (0, -1, 900_001):
            producer.init(timeout_ms=timeout_ms)
        broker.ask("InitProducerId", transactional_id="", transaction_timeout_ms=1000)
        broker.ask("DescribeTransactions", transactional_ids=[""])
        replace(producer, epoch=-1).init()
        producer.init()
        producer.init()
        for version in (3, 4):
            replace(producer, epoch=0).init(version)
            replace(producer, id=producer.id + 10_000).init(version)
        producer.describe()


def test_commit_and_abort(both):
    for broker in both:
        topic = Topic.create(broker, partitions=2)
        producer = Producer(broker).init()
        producer.end(True)
        for sequence, commit in enumerate((True, False, False, True)):
            producer.add(topic, [0, 1])
            producer.write(topic, sequence)
            producer.describe()
            topic.produce(batch())
            for isolation_level in (0, 1):
                topic.fetch(isolation_level=isolation_level)
                topic.list_offset(LATEST, isolation_level=isolation_level)
            broker.ask("DescribeProducers", topics=[{"name": topic.name, "partition_indexes": [0]}])
            producer.end(commit)
            producer.end(commit)
            producer.end(not commit)
        for offset in (0, 4, 6, 9):
            topic.fetch(offset, isolation_level=1)
        broker.ask("Fetch", topics=[topic.to_fetch(0, 1)], isolation_level=1)


def test_writes_outside_a_transaction(both):
    for broker in both:
        topic = Topic.create(broker, partitions=2)
        Producer(broker, 5, 0).add(topic)
        producer = Producer(broker).init()
        producer.add(topic, [0, 9])
        for version in (7, OLD_PRODUCE):
            producer.write(topic, 0, version)
            replace(producer, id=producer.id + 10_000).write(topic, 0, version)
        producer.add(topic)
        producer.write(topic)
        topic.produce(batch(producer_id=producer.id, producer_epoch=producer.epoch, base_sequence=1))
        producer.end(True)
        producer.write(topic, 1)
        topic.fetch(isolation_level=1)


def test_fencing(both):
    for broker in both:
        topic = Topic.create(broker)
        zombie = Producer(broker).init()
        zombie.add(topic)
        zombie.write(topic)
        successor = Producer(broker).init()
        topic.fetch(isolation_level=1)
        for version in broker.versions("AddPartitionsToTxn"):
            zombie.add(topic, version=version)
        for version in broker.versions("AddOffsetsToTxn"):
            zombie.add_offsets(version)
        for version in broker.versions("EndTxn"):
            zombie.end(True, version)
        for version in broker.versions("TxnOffsetCommit"):
            zombie.commit_offset(topic, 1, version)
        for version in (7, OLD_PRODUCE, None):
            zombie.write(topic, 1, version)
        zombie.init()

        successor.add(topic)
        successor.write(topic, 1)
        successor.write(topic, 0)
        with broker.known_difference("fenced-init"):
            zombie.init()
            successor.describe()


def test_time_out(both):
    for broker in both:
        topic = Topic.create(broker)
        producer = Producer(broker).init(timeout_ms=1000)
        producer.add(topic)
        producer.describe(until=lambda state: state == "CompleteAbort")
        topic.fetch(isolation_level=1)
        producer.write(topic)
        producer.end(True)
        producer.end(True, 5)
        producer.end(False, 5)
        producer.init().describe()


def test_an_epoch_for_each_transaction(both):
    for broker in both:
        topic = Topic.create(broker)
        first = Producer(broker).init()
        first.end(True, 5)
        second = first.end(False, 5)
        second.write(topic, 3, None)
        second.write(topic, 0, None)
        third = second.end(True, 5)
        second.end(True, 5)
        second.end(False, 5)
        second.write(topic, 1, None)
        third.end(True, 5)

        third.write(topic, 0, None)
        third.commit_offset(topic, 1, 5)
        second.end(True, 5)
        third.end(False, 5)
        topic.fetch(isolation_level=1)
        topic.committed(broker.name, require_stable=True)


def test_offsets_in_transactions(both):
    for broker in both:
        topic = Topic.create(broker, partitions=2)
        producer = Producer(broker).init()
        for version in range(OLD_OFFSET_COMMIT + 1):
            producer.commit_offset(topic, 1, version)
        for offset, version in enumerate(broker.versions("TxnOffsetCommit")):
            producer.add_offsets()
            producer.commit_offset(
                topic, 99, version, generation_id_or_member_epoch=4 if version >= 3 else -1, member_id="x"
            )
            producer.commit_offset(Topic.missing(broker), 1, version)
            producer.commit_offset(topic, offset, version)
            for require_stable in (False, True):
                topic.committed(broker.name, require_stable=require_stable)
                broker.ask(
                    "OffsetFetch",
                    groups=[{"group_id": broker.name, "topics": None}],
                    require_stable=require_stable,
                )
            producer = producer.end(version % 2 == 0, 5 if version > OLD_OFFSET_COMMIT else OLD_END)
            topic.committed(broker.name, require_stable=True)


def test_list_transactions(both):
    for broker in both:
        producer = Producer(broker).init()
        producer.add(Topic.create(broker))
        mine = {"producer_id_filters": [producer.id]}
        for version in broker.versions("ListTransactions"):
            for states in ([], ["Ongoing", "Nonsense"], ["Empty", "Dead"]):
                broker.ask("ListTransactions", version, state_filters=states, **mine)
        broker.ask("ListTransactions", duration_filter=3_600_000, **mine)
        for pattern in (f"{broker.name[:6]}.*", broker.name[:6], "", "("):
            broker.ask("ListTransactions", transactional_id_pattern=pattern, **mine)
        producer.end(False)


def test_an_operator_aborts_a_transaction(both):
    for broker in both:
        topic = Topic.create(broker)
        producer = Producer(broker).init().init()
        producer.add(topic)
        producer.write(topic)
        topics = [{"name": topic.name, "partition_indexes": [0, 4]}]
        for epoch in (0, producer.epoch):
            marker = {"producer_id": producer.id, "producer_epoch": epoch, "topics": topics}
            broker.ask("WriteTxnMarkers", markers=[marker])
        topic.fetch(isolation_level=1)
        producer.end(False)
