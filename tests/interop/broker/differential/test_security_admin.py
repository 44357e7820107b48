"""How ACLs combine, what they hide, and the requests that manage ACLs, SCRAM users and quotas."""

from harness.differential.conversation import error_codes
from harness.differential.requests import Topic
from harness.differential.rights_table import Scene
from harness.differential.secured import (
    ALL,
    ALTER,
    ALTER_CONFIGS,
    ANY,
    CLUSTER,
    DELETE,
    DENY,
    DESCRIBE,
    GROUP,
    LITERAL,
    MATCH,
    PREFIXED,
    READ,
    TOPIC,
    TRANSACTION,
    WRITE,
    Right,
    acl_filter,
)
from harness.ports import HOST


def test_rules_combine(both_secured):
    for broker in both_secured:
        name = Scene(broker).name
        everything = Right(ALL, TOPIC, "*", LITERAL)
        for rights in [
            *([Right(each, TOPIC), Right(each, GROUP), Right(each, CLUSTER)] for each in range(2, 13)),
            [Right(WRITE, TOPIC, name, LITERAL)],
            [Right(WRITE, TOPIC, name[:-1], LITERAL), Right(READ, TOPIC, "*", PREFIXED)],
            [Right(WRITE, TOPIC, name + "x"), Right(READ, TOPIC, name[:3])],
            [Right(WRITE, TOPIC, host=HOST), Right(READ, TOPIC, host="192.0.2.1")],
            [everything, Right(WRITE, TOPIC, permission=DENY)],
            [everything, Right(WRITE, TOPIC, "*", LITERAL, DENY)],
            [everything, Right(DESCRIBE, TOPIC, permission=DENY)],
            [Right(READ, TOPIC), Right(READ, TOPIC, permission=DENY)],
            [Right(WRITE, TOPIC, name, LITERAL), Right(ALL, TOPIC, name[:3], permission=DENY)],
            [Right(WRITE, TOPIC, name[:3]), Right(ALL, TOPIC, name, permission=DENY)],
        ]:
            with broker.user(*rights):
                broker.ask("Metadata", topics=[{"name": name}], include_topic_authorized_operations=True)
                broker.ask("DescribeGroups", groups=[name], include_authorized_operations=True)
                broker.ask("DescribeCluster", include_cluster_authorized_operations=True)
                broker.ask("InitProducerId", transactional_id=None)


def test_a_stranger_cannot_tell_which_topics_exist(both_secured):
    for broker in both_secured:
        topics = Topic.create(broker), Topic.missing(broker)
        for rights in [], [Right(DESCRIBE, TOPIC)]:
            with broker.user(*rights):
                for topic in topics:
                    broker.ask("Metadata", topics=[{"name": topic.name}], allow_auto_topic_creation=False)
                    broker.ask("Metadata", topics=[{"name": None, "topic_id": topic.id}])
                    broker.ask("DeleteTopics", topics=[{"name": topic.name}], timeout_ms=30_000)
                    broker.ask(
                        "DeleteTopics", topics=[{"name": None, "topic_id": topic.id}], timeout_ms=30_000
                    )
                    for version in 12, 13:
                        topic.produce(None, version)
                        topic.fetch(0, version)


def test_a_followers_fetch_needs_more_than_read(both_secured):
    for broker in both_secured:
        topic = Topic.create(broker)
        with broker.user(Right(READ, TOPIC)):
            assert error_codes(topic.fetch(0, 12, replica_id=7)) == {29}


def test_answers_leave_out_the_topics_that_a_client_may_not_see(both_secured):
    for broker in both_secured:
        scene = Scene(broker)
        seen = Topic.create(broker, "-seen")
        seen.commit(scene.name, 0)
        broker.ask(
            "AddPartitionsToTxn",
            **{f"v3_and_below_{key}": value for key, value in scene.transaction.items()},
            v3_and_below_topics=[{"name": each.name, "partitions": [0]} for each in (scene.topic, seen)],
        )
        with broker.user(Right(DESCRIBE, TOPIC, seen.name), Right(READ, GROUP), Right(DESCRIBE, TRANSACTION)):
            offsets = broker.ask("OffsetFetch", 9, groups=[{"group_id": scene.name, "topics": None}])
            assert [each.name for each in offsets.groups[0].topics] == [seen.name]
            states = broker.ask("DescribeTransactions", transactional_ids=[scene.name])
            assert [each.topic for each in states.transaction_states[0].topics] == [seen.name]
            assert assigned_by_pattern(broker, f"{scene.name}.*") == [seen.id]
        with broker.user(Right(DESCRIBE, GROUP)):
            assert error_codes(broker.ask("ConsumerGroupDescribe", group_ids=[f"{scene.name}-new"])) == {29}


def assigned_by_pattern(broker, pattern):
    terms = {"member_id": "m", "rebalance_timeout_ms": 30_000, "topic_partitions": []}
    joined = broker.peek(
        "ConsumerGroupHeartbeat",
        group_id=f"{broker.name}-new",
        subscribed_topic_regex=pattern,
        until=lambda reply: reply.assignment and reply.assignment.topic_partitions,
        **terms,
    )
    return [each.topic_id for each in joined.assignment.topic_partitions]


def test_filters_find_and_delete_acls(both_secured):
    for broker in both_secured:
        name, principal = broker.name, f"User:{broker.name}"
        rights = [
            Right(READ, TOPIC, name, LITERAL),
            Right(WRITE, TOPIC, name, LITERAL, DENY, "192.0.2.1"),
            Right(READ, TOPIC, name),
            Right(ALL, TOPIC, name[:3]),
            Right(DELETE, TOPIC, "*", LITERAL),
            Right(READ, GROUP, name, LITERAL),
            Right(ALTER, CLUSTER),
        ]
        broker.grant(principal, rights)
        filters = [
            *({"pattern_type_filter": each} for each in (ANY, MATCH, LITERAL, PREFIXED)),
            *({"pattern_type_filter": each, "resource_name_filter": name} for each in range(1, 5)),
            {"resource_name_filter": "*"},
            {"resource_type_filter": GROUP},
            {"operation": READ},
            {"operation": DESCRIBE},
            {"permission_type": DENY},
            {"host_filter": "192.0.2.1"},
        ]
        filters = [acl_filter(principal_filter=principal, **each) for each in filters]
        for version in broker.versions("DescribeAcls"):
            for each in filters:
                broker.ask("DescribeAcls", version, **each)

        broker.ask("CreateAcls", creations=[broker.creation(principal, rights[0])] * 2)
        broker.ask("DeleteAcls", filters=[filters[6], filters[10]])
        broker.ask("DescribeAcls", **filters[0], until=lambda reply: len(reply.resources) == 3)


def test_an_unsound_acl_is_refused_and_the_others_are_made(both_secured):
    for broker in both_secured:
        principal = f"User:{broker.name}"
        for unsound in Right(READ, TOPIC, ""), Right(ALTER_CONFIGS, CLUSTER, "other", LITERAL):
            creations = [broker.creation(principal, each) for each in (unsound, Right(READ, TOPIC))]
            assert [each.error_code for each in broker.ask("CreateAcls", creations=creations).results] == [
                42,
                0,
            ]
        broker.ask(
            "DescribeAcls", **acl_filter(principal_filter=principal), until=lambda reply: reply.resources
        )


def test_scram_users(both_secured):
    for broker in both_secured:
        user = {"name": broker.name}
        sha256 = {**user, "mechanism": 1, "iterations": 4096, "salt": b"salt", "salted_password": bytes(32)}
        sha512 = {**sha256, "mechanism": 2, "iterations": 8192, "salted_password": bytes(64)}
        broker.ask("DescribeUserScramCredentials", users=[user])
        broker.ask("AlterUserScramCredentials", deletions=[{**user, "mechanism": 1}])
        for wrong in {"name": ""}, {"mechanism": 9}, {"iterations": 4095}, {"iterations": 16385}:
            assert error_codes(broker.ask("AlterUserScramCredentials", upsertions=[sha256 | wrong]))
        for upsertions in [sha256, sha512], [sha256], [sha512]:
            broker.ask("AlterUserScramCredentials", upsertions=upsertions)
        broker.ask("DescribeUserScramCredentials", users=[user], until=has_credentials(2))
        broker.ask("DescribeUserScramCredentials", users=[user, user])
        broker.ask("AlterUserScramCredentials", deletions=[{**user, "mechanism": 1}])
        broker.ask("DescribeUserScramCredentials", users=[user], until=has_credentials(1))


def has_credentials(count):
    return lambda reply: len(reply.results[0].credential_infos) == count


def alter_quotas(broker, entity, values, **fields):
    parts = [{"entity_type": kind, "entity_name": name} for kind, name in entity.items()]
    edits = [{"key": key, "value": value or 0, "remove": value is None} for key, value in values.items()]
    return broker.ask("AlterClientQuotas", entries=[{"entity": parts, "ops": edits}], **fields)


def has_entries(count):
    return lambda reply: len(reply.entries) == count


def test_quotas(both_secured):
    for broker in both_secured:
        user = {"user": broker.name}
        for entity, values in [
            ({}, {"producer_byte_rate": 1}),
            ({"group": "x"}, {"producer_byte_rate": 1}),
            ({"user": ""}, {"producer_byte_rate": 1}),
            (user, {"producer_byte_rate": 1.5}),
            (user, {"consumer_byte_rate": -1}),
            (user, {"speed": 1}),
        ]:
            assert error_codes(alter_quotas(broker, entity, values)) == {42}
        alter_quotas(broker, user | {"client-id": "b"}, {"request_percentage": 1}, validate_only=True)
        alter_quotas(broker, user, {"producer_byte_rate": 1000, "request_percentage": 12.5})
        alter_quotas(broker, user | {"client-id": "a"}, {"consumer_byte_rate": 2000})
        alter_quotas(broker, user | {"client-id": None}, {"consumer_byte_rate": 3000})

        ours = {"entity_type": "user", "match_type": 0, "match": broker.name}
        broker.ask("DescribeClientQuotas", components=[ours], until=has_entries(3))
        broker.ask("DescribeClientQuotas", components=[ours], strict=True)
        for how, name in (0, "a"), (1, None), (2, None):
            client = {"entity_type": "client-id", "match_type": how, "match": name}
            broker.ask("DescribeClientQuotas", components=[ours, client])
        alter_quotas(broker, user | {"client-id": "a"}, {"consumer_byte_rate": None})
        broker.ask("DescribeClientQuotas", components=[ours], until=has_entries(2))
        with broker.known_difference("other-quotas"):
            alter_quotas(broker, user, {"controller_mutation_rate": 5})
