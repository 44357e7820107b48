"""For each request that the broker serves, the least rights that it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from harness.differential.batches import TRANSACTIONAL, batch
from harness.differential.conversation import error_codes
from harness.differential.requests import LATEST, Topic
from harness.differential.secured import (
    ALTER,
    ALTER_CONFIGS,
    CLUSTER,
    CLUSTER_ACTION,
    CREATE,
    DELETE,
    DESCRIBE,
    DESCRIBE_CONFIGS,
    GROUP,
    IDEMPOTENT_WRITE,
    READ,
    TOPIC,
    TRANSACTION,
    WRITE,
    Right,
    SecuredConversation,
    acl_filter,
)

Fields = dict[str, Any]

UNKNOWN_MEMBER, ILLEGAL_SASL_STATE, INVALID_TXN_STATE, GROUP_NOT_FOUND, MEMBER_ID_REQUIRED = (
    25,
    34,
    48,
    69,
    79,
)
ELECTION_NOT_NEEDED = 84
TOPIC_CONFIGS, BROKER_CONFIGS, GROUP_CONFIGS = 2, 4, 32


class Scene:
    """A topic with one record, a group with an offset in it, and a transactional id, all of one name."""

    def __init__(self, broker: SecuredConversation) -> None:
        self.broker = broker
        self.name = broker.name
        self.topic = Topic.create(broker)
        assert not error_codes(self.topic.produce(batch()))
        assert not error_codes(self.topic.commit(self.name, 1))
        given = broker.peek("InitProducerId", transactional_id=self.name, transaction_timeout_ms=60_000)
        self.producer = {"producer_id": given.producer_id, "producer_epoch": given.producer_epoch}
        self.transaction = {"transactional_id": self.name, **self.producer}

    def named(self, **fields: Any) -> list[Fields]:
        return [{"name": self.name, **fields}]

    def writing(self, records: bytes, **fields: Any) -> Fields:
        data = [self.topic.entry(partition_data=[{"index": 0, "records": records}])]
        return {"acks": -1, "timeout_ms": 30_000, "topic_data": data, **fields}

    def configs(self, kind: int, **fields: Any) -> Fields:
        name = "" if kind == BROKER_CONFIGS else self.name
        return {"resources": [{"resource_type": kind, "resource_name": name, **fields}]}


@dataclass(frozen=True)
class Row:
    api: str
    needs: Sequence[tuple[int, int]]
    request: Callable[[Scene], Fields]
    variant: str = ""
    answer: int = 0  # The error code with the rights, where the request has no reason to succeed.
    refusal: int = 0  # If it is not the code of the resource whose right is missing.
    lists: bool = False  # Without the right there is no error, and the scene is left out.


def _produce_in_transaction(scene: Scene) -> Fields:
    records = batch(attributes=TRANSACTIONAL, base_sequence=0, **scene.producer)
    return scene.writing(records, transactional_id=scene.name)


def _fetch_offsets(scene: Scene) -> Fields:
    groups = [{"group_id": scene.name, "topics": [scene.topic.entry(partition_indexes=[0])]}]
    return {"group_id": scene.name, "topics": scene.named(partition_indexes=[0]), "groups": groups}


def _commit_in_transaction(scene: Scene) -> Fields:
    return {**scene.transaction, "group_id": scene.name, "topics": [scene.topic.to_commit(0)]}


def _join_classic(scene: Scene) -> Fields:
    terms = {"session_timeout_ms": 30_000, "rebalance_timeout_ms": 30_000, "protocol_type": "consumer"}
    return {"group_id": scene.name, "protocols": [{"name": "range"}], **terms}


def _sync(scene: Scene) -> Fields:
    return {"group_id": scene.name, "member_id": "m", "protocol_type": "consumer", "protocol_name": "range"}


def _join_consumer(scene: Scene) -> Fields:
    terms = {"member_id": "m", "rebalance_timeout_ms": 30_000, "topic_partitions": []}
    return {"group_id": scene.name, "subscribed_topic_names": [scene.name], **terms}


def _add_partitions(scene: Scene) -> Fields:
    fields = {**scene.transaction, "topics": scene.named(partitions=[0])}
    return {f"v3_and_below_{name}": value for name, value in fields.items()}


def _write_markers(scene: Scene) -> Fields:
    return {"markers": [{**scene.producer, "topics": scene.named(partition_indexes=[0])}]}


def _epoch_end(scene: Scene) -> Fields:
    return {"topics": [{"topic": scene.name, "partitions": [{"partition": 0, "leader_epoch": 0}]}]}


def _find(key_type: int) -> Callable[[Scene], Fields]:
    return lambda s: {"key_type": key_type, "key": s.name, "coordinator_keys": [s.name]}


def _new_topic(scene: Scene) -> Fields:
    return {"topics": [{"name": f"{scene.name}-new", "num_partitions": 1, "replication_factor": 1}]}


def _set_quota(scene: Scene) -> Fields:
    entity = [{"entity_type": "user", "entity_name": scene.name}]
    return {"entries": [{"entity": entity, "ops": [{"key": "producer_byte_rate", "value": 1000}]}]}


def _set_password(scene: Scene) -> Fields:
    return {"upsertions": scene.named(mechanism=1, iterations=4096, salt=b"salt", salted_password=bytes(32))}


def _software(_: Scene) -> Fields:
    return {"client_software_name": "test", "client_software_version": "1"}


def _configs(kind: int, **fields: Any) -> Callable[[Scene], Fields]:
    return lambda scene: scene.configs(kind, **fields)


_PATIENT = {"timeout_ms": 30_000}
_IN_GROUP = [(READ, GROUP)]
_OWNS_ID = [(WRITE, TRANSACTION)]
_CONFIG_GUARDS = {TOPIC_CONFIGS: TOPIC, GROUP_CONFIGS: GROUP, BROKER_CONFIGS: CLUSTER}

ROWS = [
    Row("ApiVersions", [], _software),
    Row("SaslHandshake", [], lambda s: {"mechanism": "PLAIN"}, answer=ILLEGAL_SASL_STATE),
    Row("SaslAuthenticate", [], lambda s: {}, answer=ILLEGAL_SASL_STATE),
    Row("DescribeCluster", [], lambda s: {}),
    Row("Produce", [(WRITE, TOPIC)], lambda s: s.writing(batch())),
    Row("Produce", [*_OWNS_ID, (WRITE, TOPIC)], _produce_in_transaction, "in a transaction"),
    Row("Fetch", [(READ, TOPIC)], lambda s: {"topics": [s.topic.to_fetch(0)]}),
    Row("ListOffsets", [(DESCRIBE, TOPIC)], lambda s: {"replica_id": -1, "topics": s.topic.to_list(LATEST)}),
    Row("OffsetForLeaderEpoch", [(DESCRIBE, TOPIC)], _epoch_end),
    Row("OffsetForLeaderEpoch", [(CLUSTER_ACTION, CLUSTER)], _epoch_end, "as a broker", refusal=29),
    Row("Metadata", [(DESCRIBE, TOPIC)], lambda s: {"topics": s.named()}),
    Row("Metadata", [(DESCRIBE, TOPIC)], lambda s: {"topics": None}, "of all", lists=True),
    Row("CreateTopics", [(CREATE, TOPIC)], _new_topic, answer=29),  # It may not see the topic's configs.
    Row("CreateTopics", [(CREATE, CLUSTER)], _new_topic, "anywhere", answer=29, refusal=29),
    Row(
        "CreatePartitions",
        [(ALTER, TOPIC)],
        lambda s: {"topics": s.named(count=2, assignments=None), **_PATIENT},
    ),
    Row(
        "DeleteTopics",
        [(DELETE, TOPIC)],
        lambda s: {"topics": s.named(), "topic_names": [s.name], **_PATIENT},
    ),
    Row("DeleteRecords", [(DELETE, TOPIC)], lambda s: {"topics": s.named(partitions=[{"offset": 1}])}),
    Row("DescribeProducers", [(READ, TOPIC)], lambda s: {"topics": s.named(partition_indexes=[0])}),
    Row("DescribeLogDirs", [(DESCRIBE, CLUSTER)], lambda s: {"topics": None}),
    Row("ListPartitionReassignments", [(DESCRIBE, CLUSTER)], lambda s: {}),
    Row(
        "AlterPartitionReassignments",
        [(ALTER, CLUSTER)],
        lambda s: {"topics": s.named(partitions=[{"partition_index": 0, "replicas": [0]}])},
    ),
    Row(
        "ElectLeaders",
        [(ALTER, CLUSTER)],
        lambda s: {"topic_partitions": [{"topic": s.name, "partitions": [0]}]},
        answer=ELECTION_NOT_NEEDED,
    ),
    Row(
        "DescribeQuorum",
        [(DESCRIBE, CLUSTER)],
        lambda s: {"topics": [{"topic_name": "__cluster_metadata", "partitions": [{"partition_index": 0}]}]},
    ),
    Row("ListConfigResources", [(DESCRIBE_CONFIGS, CLUSTER)], lambda s: {}),
    *(
        Row(api, [(operation, guard)], _configs(kind), f"of type {kind}")
        for api, operation in [
            ("DescribeConfigs", DESCRIBE_CONFIGS),
            ("IncrementalAlterConfigs", ALTER_CONFIGS),
        ]
        for kind, guard in _CONFIG_GUARDS.items()
    ),
    Row("AlterConfigs", [(ALTER_CONFIGS, TOPIC)], _configs(TOPIC_CONFIGS)),
    Row("FindCoordinator", [(DESCRIBE, GROUP)], _find(0)),
    Row("JoinGroup", _IN_GROUP, _join_classic, answer=MEMBER_ID_REQUIRED),
    Row("SyncGroup", _IN_GROUP, _sync, answer=UNKNOWN_MEMBER),
    Row("Heartbeat", _IN_GROUP, lambda s: {"group_id": s.name, "member_id": "m"}, answer=UNKNOWN_MEMBER),
    Row(
        "LeaveGroup",
        _IN_GROUP,
        lambda s: {"group_id": s.name, "members": [{"member_id": "m"}]},
        answer=UNKNOWN_MEMBER,
    ),
    Row("ConsumerGroupHeartbeat", [*_IN_GROUP, (DESCRIBE, TOPIC)], _join_consumer),
    Row(
        "ConsumerGroupDescribe",
        [(DESCRIBE, GROUP)],
        lambda s: {"group_ids": [s.name]},
        answer=GROUP_NOT_FOUND,
    ),
    Row("DescribeGroups", [(DESCRIBE, GROUP)], lambda s: {"groups": [s.name]}),
    Row("ListGroups", [(DESCRIBE, GROUP)], lambda s: {}, lists=True),
    Row("ListGroups", [(DESCRIBE, CLUSTER)], lambda s: {}, "of all", lists=True),
    Row("DeleteGroups", [(DELETE, GROUP)], lambda s: {"groups_names": [s.name]}),
    Row(
        "OffsetCommit",
        [*_IN_GROUP, (READ, TOPIC)],
        lambda s: {"group_id": s.name, "topics": [s.topic.to_commit(0)]},
    ),
    Row("OffsetFetch", [(DESCRIBE, GROUP), (DESCRIBE, TOPIC)], _fetch_offsets),
    Row(
        "OffsetDelete",
        [(DELETE, GROUP), (READ, TOPIC)],
        lambda s: {"group_id": s.name, "topics": s.named(partitions=[{}])},
    ),
    Row("FindCoordinator", [(DESCRIBE, TRANSACTION)], _find(1), "of a transaction"),
    Row("InitProducerId", _OWNS_ID, lambda s: {"transactional_id": s.name, "transaction_timeout_ms": 60_000}),
    Row("InitProducerId", [(IDEMPOTENT_WRITE, CLUSTER)], lambda s: {"transactional_id": None}, "idempotent"),
    Row("InitProducerId", [(WRITE, TOPIC)], lambda s: {"transactional_id": None}, "of a writer", refusal=31),
    Row("AddPartitionsToTxn", [*_OWNS_ID, (WRITE, TOPIC)], _add_partitions),
    Row("AddOffsetsToTxn", [*_OWNS_ID, *_IN_GROUP], lambda s: {**s.transaction, "group_id": s.name}),
    Row("TxnOffsetCommit", [*_OWNS_ID, *_IN_GROUP, (READ, TOPIC)], _commit_in_transaction),
    Row("EndTxn", _OWNS_ID, lambda s: {**s.transaction, "committed": True}, answer=INVALID_TXN_STATE),
    Row("WriteTxnMarkers", [(ALTER, CLUSTER)], _write_markers),
    Row("WriteTxnMarkers", [(CLUSTER_ACTION, CLUSTER)], _write_markers, "as a broker"),
    Row("DescribeTransactions", [(DESCRIBE, TRANSACTION)], lambda s: {"transactional_ids": [s.name]}),
    Row("ListTransactions", [(DESCRIBE, TRANSACTION)], lambda s: {}, lists=True),
    Row("DescribeAcls", [(DESCRIBE, CLUSTER)], lambda s: acl_filter()),
    Row(
        "CreateAcls",
        [(ALTER, CLUSTER)],
        lambda s: {"creations": [s.broker.creation("User:x", Right(READ, TOPIC))]},
    ),
    Row(
        "DeleteAcls",
        [(ALTER, CLUSTER)],
        lambda s: {"filters": [acl_filter(principal_filter=f"User:{s.name}")]},
    ),
    Row("DescribeClientQuotas", [(DESCRIBE_CONFIGS, CLUSTER)], lambda s: {}),
    Row("AlterClientQuotas", [(ALTER_CONFIGS, CLUSTER)], _set_quota),
    Row("DescribeUserScramCredentials", [(DESCRIBE, CLUSTER)], lambda s: {"users": []}),
    Row("AlterUserScramCredentials", [(ALTER, CLUSTER)], _set_password),
]
