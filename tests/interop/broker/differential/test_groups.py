from harness.differential.classic import ClassicMember
from harness.differential.conversation import error_codes
from harness.differential.requests import Topic

REBALANCE_IN_PROGRESS = 27


def list_groups(broker, version=None, **filters):
    reply = broker.peek("ListGroups", version, **filters)
    reply["groups"] = [each for each in reply.groups if each.group_id.startswith(broker.name)]
    broker.record(reply, "ListGroups")


def test_find_coordinator(both):
    for broker in both:
        for version in broker.versions("FindCoordinator"):
            for key_type in (0, 1, 9):
                broker.ask("FindCoordinator", version, key_type=key_type, key="a", coordinator_keys=["a", ""])


def test_every_version_of_a_members_life(both):
    for broker in both:
        for number in broker.versions("JoinGroup"):
            version = {
                api: min(number, broker.versions(api)[-1])
                for api in ("SyncGroup", "Heartbeat", "DescribeGroups", "LeaveGroup")
            }
            member = ClassicMember(broker).join(number)
            broker.ask(
                "DescribeGroups", version["DescribeGroups"], groups=[broker.name, f"{broker.name}-none"]
            )
            member.sync(member, version=version["SyncGroup"])
            member.heartbeat(version["Heartbeat"])
            broker.ask(
                "DescribeGroups",
                version["DescribeGroups"],
                groups=[broker.name],
                include_authorized_operations=True,
            )
            member.leave(version["LeaveGroup"])
            member.leave(version["LeaveGroup"])
            member.heartbeat(version["Heartbeat"])
        broker.ask("DescribeGroups", groups=[broker.name])


def test_refused_joins(both):
    for broker in both:
        for flaw in (
            {"session_timeout_ms": 10},
            {"session_timeout_ms": 10**8},
            {"protocol_type": ""},
            {"protocols": []},
        ):
            ClassicMember(broker, **flaw).join()
        for group in ("", f"{broker.name}-none"):
            stranger = ClassicMember(broker, group)
            stranger.identity["member_id"] = "stranger"
            stranger.join().sync()
            stranger.heartbeat()
            stranger.leave()
            stranger.leave(0)
        ClassicMember(broker).join()
        ClassicMember(broker, protocol_type="connect").join()
        ClassicMember(broker, protocols=[{"name": "other"}]).join()


def test_a_rebalance(both):
    for broker in both:
        topic = Topic.create(broker)
        ann = ClassicMember(broker).join()
        ann.commit(topic, 1)
        ann.sync(ann, generation_id=9)
        ann.sync(ann, protocol_name="other")
        ann.sync(ann, protocol_name=None)
        ann.sync(ann)
        ann.heartbeat(generation_id=9)
        ann.commit(topic, 2, generation_id_or_member_epoch=9)
        topic.commit(broker.name, 3)

        bob = ClassicMember(broker)
        bob.begin_join()()
        bob_joined = bob.begin_join()
        ann.heartbeat(until=lambda reply: reply.error_code == REBALANCE_IN_PROGRESS)
        ann.sync(ann)
        ann.commit(topic, 4)
        broker.ask("DescribeGroups", groups=[broker.name])
        ann.join()
        bob_joined()
        bob.heartbeat()
        ann.sync(ann)
        bob.sync()
        bob.join().heartbeat()
        ann.leave()
        bob.heartbeat()
        bob.join().sync(bob)
        topic.committed(broker.name)


def test_static_members(both):
    for broker in both:
        topic = Topic.create(broker)
        first = ClassicMember(broker, instance_id="one").join()
        first.sync(first)
        for version in (5, 9):
            again = ClassicMember(broker, instance_id="one").join(version)
            again.sync()
        first.heartbeat()
        first.commit(topic, 1)
        first.sync()
        first.leave()
        first.join()
        again.heartbeat(group_instance_id="two")
        broker.ask("DescribeGroups", groups=[broker.name])
        again.leave(member_id="", group_instance_id="two")
        again.leave(member_id="")
        again.heartbeat()


def test_offsets(both):
    for broker in both:
        topic, missing, group = Topic.create(broker, partitions=2), Topic.missing(broker), broker.name
        topic.committed(group)
        for version in broker.versions("OffsetCommit"):
            topic.commit(f"{group}-none", 1, version, generation_id_or_member_epoch=3, member_id="x")
            missing.commit(group, 1, version)
            for partition, metadata in ((0, f"é {version}"), (1, None), (1, "x" * 4097), (2, "")):
                entry = topic.to_commit(
                    version, partition, committed_metadata=metadata, committed_leader_epoch=4
                )
                broker.ask("OffsetCommit", version, group_id=group, topics=[entry])
            topic.committed(group)
        for version in broker.versions("OffsetFetch"):
            topic.committed(group, version)
            missing.committed(group, version)
        for version in broker.versions("OffsetFetch")[1:]:
            for topics in (None, []):
                broker.ask(
                    "OffsetFetch",
                    version,
                    group_id=group,
                    topics=topics,
                    groups=[{"group_id": group, "topics": topics}],
                )
        topic.commit("", -7)
        topic.committed("")
        with broker.known_difference("long-group-id"):
            topic.commit("x" * 2000, 1)
        with broker.known_difference("repeated-names"):
            broker.ask("DescribeGroups", groups=[group, group])


def test_a_deleted_topic_takes_its_offsets_along(both):
    for broker in both:
        topic = Topic.create(broker)
        topic.commit(broker.name, 5)
        broker.ask("DeleteTopics", topics=[{"name": topic.name}], timeout_ms=10_000)
        topic.committed(
            broker.name, 7, until=lambda reply: reply.topics[0].partitions[0].committed_offset < 0
        )


def test_list_and_delete(both):
    for broker in both:
        read, unread, group = Topic.create(broker), Topic.create(broker, "-unread"), broker.name
        names = [
            {"name": name, "partitions": [{"partition_index": 0}, {"partition_index": 5}]}
            for name in (read.name, unread.name, f"{group}-missing")
        ]
        for topic in (read, unread):
            topic.commit(group, 1)
        list_groups(broker)
        member = ClassicMember(broker).join()
        member.sync(member)
        ClassicMember(broker, f"{group}-connect", protocol_type="connect").join()
        for version in broker.versions("ListGroups"):
            list_groups(broker, version, states_filter=["stable"], types_filter=["CLASSIC", "nonsense"])
        list_groups(broker, types_filter=["consumer"])

        for name in (group, f"{group}-connect", f"{group}-none", ""):
            broker.ask("OffsetDelete", group_id=name, topics=names)
        broker.ask("OffsetFetch", groups=[{"group_id": group, "topics": None}])
        for version in broker.versions("DeleteGroups"):
            broker.ask("DeleteGroups", version, groups_names=[group, f"{group}-none"])
        member.leave()
        assert not error_codes(broker.ask("DeleteGroups", groups_names=[group]))
        read.committed(group)
        list_groups(broker)
