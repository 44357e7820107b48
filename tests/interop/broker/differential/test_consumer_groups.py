"""KIP-848."""

from harness.differential.classic import ClassicMember, assignment
from harness.differential.requests import Topic


class Member:
    def __init__(self, broker, member_id, **fields):
        self.broker = broker
        self.identity = {"group_id": broker.name, "member_id": member_id, **fields}
        self.epoch = 0
        self.owned = []

    def beat(self, version=None, **fields):
        reply = self.broker.ask(
            "ConsumerGroupHeartbeat", version, **({"member_epoch": self.epoch} | self.identity | fields)
        )
        if not reply.error_code:
            self.epoch = reply.member_epoch
            self.owned = reply.assignment.topic_partitions if reply.assignment else self.owned
        return reply

    def join(self, version=None, **fields):
        first = {
            "rebalance_timeout_ms": 60_000,
            "subscribed_topic_names": [self.broker.name],
            "topic_partitions": [],
            "server_assignor": "range",
        }
        return self.beat(version, **(first | fields))

    def confirm(self):
        self.beat(topic_partitions=self.owned)

    def commit(self, topic, version=None, epoch=None):
        epoch = self.epoch if epoch is None else epoch
        topic.commit(
            self.broker.name,
            1,
            version,
            member_id=self.identity["member_id"],
            generation_id_or_member_epoch=epoch,
        )


def describe(broker, version=None, **fields):
    broker.ask("ConsumerGroupDescribe", version, group_ids=[broker.name], **fields)


def assign_at_once(broker, group):
    """Kafka otherwise computes at most one target a second, and epochs would depend on timing."""
    name = "consumer.assignment.interval.ms"
    resource = {"resource_type": 32, "resource_name": group}
    if (
        not broker.peek(
            "IncrementalAlterConfigs", resources=[resource | {"configs": [{"name": name, "value": "0"}]}]
        )
        .responses[0]
        .error_code
    ):
        broker.peek(
            "DescribeConfigs",
            resources=[resource | {"configuration_keys": [name]}],
            until=lambda reply: reply.results[0].configs[0].value == "0",
        )


def create_assignable(broker, **shape):
    """Kafka shows a change before its coordinator has it, but not before it has the one before."""
    assign_at_once(broker, broker.name)
    topic = Topic.create(broker, **shape)
    assign_at_once(broker, f"{broker.name}-later")
    return topic


def test_refused_heartbeats(both):
    for broker in both:
        for flaw in (
            {"group_id": ""},
            {"member_id": ""},
            {"instance_id": ""},
            {"rack_id": ""},
            {"rebalance_timeout_ms": -1},
            {"topic_partitions": None},
            {"subscribed_topic_names": None},
            {"server_assignor": "nonsense"},
            {"member_epoch": -2},
            {"member_epoch": -3},
            {"member_epoch": -1},
            {"member_epoch": 4},
        ):
            Member(broker, "ann").join(**flaw)
        broker.ask("ConsumerGroupDescribe", group_ids=[broker.name, ""])
        Member(broker, "ann").join(subscribed_topic_regex="(")


def test_a_partition_changes_hands(both):
    for broker in both:
        topic = create_assignable(broker, partitions=2)
        ann, bob = (
            Member(broker, "ann", instance_id="a"),
            Member(broker, "bob", instance_id="b", rack_id="north"),
        )
        ann.join()
        first_epoch = ann.epoch
        ann.confirm()
        bob.join()
        describe(broker)
        for member in (ann, bob, ann, bob, bob):
            member.confirm()
        for version in broker.versions("ConsumerGroupDescribe"):
            describe(broker, version, include_authorized_operations=True)

        for member in (ann, bob):
            for epoch in (first_epoch, member.epoch, member.epoch + 1):
                member.commit(topic, epoch=epoch)
                asked = {
                    "group_id": broker.name,
                    "member_id": member.identity["member_id"],
                    "member_epoch": epoch,
                }
                broker.ask("OffsetFetch", groups=[asked | {"topics": None}])
        ann.commit(topic, 8)
        Member(broker, "stranger").commit(topic)
        topic.commit(broker.name, 5)

        ann.beat(member_epoch=first_epoch, topic_partitions=ann.owned)
        ann.beat(member_epoch=first_epoch)
        ann.beat(member_epoch=99)
        Member(broker, "stranger").beat(member_epoch=1)
        broker.ask("DeleteGroups", groups_names=[broker.name])
        broker.ask("OffsetDelete", group_id=broker.name, topics=[{"name": topic.name, "partitions": [{}]}])
        broker.ask("DescribeGroups", groups=[broker.name])
        bob.beat(member_epoch=-1)
        ann.confirm()
        ann.beat(subscribed_topic_names=[])
        ann.confirm()
        describe(broker)


def test_a_static_member_returns(both):
    for broker in both:
        create_assignable(broker)
        first, second = (
            Member(broker, "first", instance_id="one"),
            Member(broker, "second", instance_id="one"),
        )
        first.join()
        second.join()
        first.beat(member_epoch=-2)
        describe(broker)
        second.join()
        first.beat(member_epoch=second.epoch)
        broker.ask("LeaveGroup", group_id=broker.name, members=[{"group_instance_id": "one"}])
        second.confirm()


def test_an_empty_group_changes_protocol(both):
    for broker in both:
        topic = create_assignable(broker)
        topic.commit(broker.name, 5)
        describe(broker)
        member = Member(broker, "")
        member.identity["member_id"] = member.join(0).member_id
        member.beat(member_epoch=-1)
        ClassicMember(broker).join()
        topic.committed(broker.name)


def test_a_running_group_changes_protocol(both):
    for broker in both:
        topic = create_assignable(broker, partitions=2)
        old, new = ClassicMember(broker, instance_id="a").join(), Member(broker, "new", instance_id="b")
        old.sync(
            assignments=[
                {"member_id": old.identity["member_id"], "assignment": assignment(topic.name, [0, 1])}
            ]
        )
        new.join()
        describe(broker)
        old.heartbeat()
        old.commit(topic, 1)
        old.join()
        with broker.known_difference("empty-user-data"):
            old.sync()
        old.heartbeat()
        old.heartbeat(generation_id=1)
        old.commit(topic, 1, generation_id_or_member_epoch=9)
        new.confirm()
        describe(broker)
        ClassicMember(broker, protocol_type="connect").join()

        new.beat(member_epoch=-1)
        old.heartbeat()
        with broker.known_difference("no-way-back"):
            describe(broker)
