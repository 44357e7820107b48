from harness.differential.batches import batch
from harness.differential.conversation import error_codes, served_versions
from harness.differential.requests import Topic

API_VERSIONS, ADD_PARTITIONS_TO_TXN = 18, 24
TOPIC, BROKER, GROUP = 2, 4, 32
SET, REMOVE, APPEND, SUBTRACT = range(4)
UNKNOWN_TOPIC_CONFIGS = (
    "errors.deadletterqueue.group.enable",
    "max.decompressed.message.bytes",
    "remote.copy.lag.bytes",
    "remote.copy.lag.ms",
)


def new_topic(name, **fields):
    return {"name": name, "num_partitions": 1, "replication_factor": 1, **fields}


def create(broker, *topics, version=None, **fields):
    """The new topic's configs are left out: test_topic_defaults compares those."""
    reply = broker.peek("CreateTopics", version, topics=topics, **fields)
    for topic in reply.topics:
        topic["configs"] = [each for each in topic.get("configs") or [] if each.config_source == 1]
    broker.record(reply, "CreateTopics")


def describe_configs(broker, kind, name, keys, version=None, **fields):
    resource = {"resource_type": kind, "resource_name": name, "configuration_keys": keys}
    return broker.ask("DescribeConfigs", version, resources=[resource], **fields)


def alter_configs(broker, kind, name, *edits, **fields):
    configs = [
        {"name": key, "config_operation": operation, "value": value} for key, operation, value in edits
    ]
    resource = {"resource_type": kind, "resource_name": name, "configs": configs}
    broker.ask("IncrementalAlterConfigs", resources=[resource], **fields)


def has_values(*values):
    return lambda reply: {each.value for each in reply.results[0].configs} == set(values)


def test_api_versions(both):
    for broker in both:
        broker.ask("ApiVersions", 3, client_software_name="no spaces", client_software_version="1")
        served = served_versions(broker.port)
        broker.record(
            {key: served[key] for key in broker.common_apis - {API_VERSIONS, ADD_PARTITIONS_TO_TXN}}
        )
        with broker.known_difference("apis"):
            broker.ask("ApiVersions", 0)


def test_metadata(both):
    for broker in both:
        topic = Topic.create(broker, partitions=2)
        for version in broker.versions("Metadata"):
            broker.ask(
                "Metadata", version, topics=[{"name": topic.name}], include_topic_authorized_operations=True
            )
        for version in broker.versions("Metadata")[4:]:
            names = [
                {"name": name} for name in (f"{topic.name}-missing", "no spaces", topic.name, topic.name)
            ]
            broker.ask("Metadata", version, topics=names, allow_auto_topic_creation=False)
            broker.ask("Metadata", version, topics=[], include_cluster_authorized_operations=True)
        for wanted in (topic, Topic.missing(broker)):
            broker.ask("Metadata", topics=[{"name": None, "topic_id": wanted.id}])
        with broker.known_difference("early-topic-id"):
            broker.ask("Metadata", 10, topics=[{"name": None, "topic_id": topic.id}])


def test_automatic_creation(both):
    for broker in both:
        broker.ask("Metadata", topics=[{"name": broker.name}], until=lambda reply: not error_codes(reply))
        broker.ask("Metadata", topics=[{"name": "no spaces"}])


def test_create_topics(both):
    for broker in both:
        name = broker.name
        for version in broker.versions("CreateTopics"):
            retention = [{"name": "retention.ms", "value": "5000"}]
            create(broker, new_topic(f"{name}-{version}", configs=retention), version=version)
            create(broker, new_topic(f"{name}-{version}"), version=version)
        create(broker, new_topic(f"{name}-defaults", num_partitions=-1, replication_factor=-1))
        create(broker, new_topic(name), new_topic(name))
        create(broker, new_topic(f"{name}.x"))
        create(broker, new_topic(f"{name}_x"))
        for bad_name in ("", ".", "..", "a/b", "x" * 250, "__cluster_metadata"):
            create(broker, new_topic(bad_name))
        for flaw in ({"num_partitions": 0}, {"replication_factor": 0}, {"replication_factor": 2}):
            create(broker, new_topic(name, **flaw))
        for key, value in (
            ("nonsense", "1"),
            ("retention.ms", "soon"),
            ("retention.ms", None),
            ("cleanup.policy", "x"),
        ):
            create(broker, new_topic(name, configs=[{"name": key, "value": value}]))
        for number, (index, brokers) in enumerate(((0, [0]), (1, [0]), (0, [5]), (0, [0, 0]), (0, []))):
            placed = {"num_partitions": -1, "replication_factor": -1}
            assignments = [{"partition_index": index, "broker_ids": brokers}]
            create(broker, new_topic(f"{name}-placed-{number}", assignments=assignments, **placed))
        create(broker, new_topic(name, assignments=[{"partition_index": 0, "broker_ids": [0]}]))
        create(broker, new_topic(name), validate_only=True)
        broker.ask("Metadata", topics=[{"name": name}], allow_auto_topic_creation=False)


def test_create_partitions(both):
    for broker in both:
        topic = Topic.create(broker, partitions=2)
        one = [{"broker_ids": [0]}]
        for count, assignments in (
            (2, None),
            (1, None),
            (4, one),
            (3, [{"broker_ids": [9]}]),
            (3, one),
            (5, None),
        ):
            growth = {"name": topic.name, "count": count, "assignments": assignments}
            broker.ask("CreatePartitions", timeout_ms=10_000, topics=[growth])
        growth = {"name": topic.name, "count": 9, "assignments": None}
        broker.ask("CreatePartitions", timeout_ms=10_000, topics=[growth], validate_only=True)
        broker.ask("CreatePartitions", timeout_ms=10_000, topics=[growth, growth])
        broker.ask("CreatePartitions", timeout_ms=10_000, topics=[growth | {"name": f"{topic.name}-missing"}])
        topic.wait_for_end(0, 4)
        broker.ask("Metadata", topics=[{"name": topic.name}])


def test_delete_topics(both):
    for broker in both:
        for version in broker.versions("DeleteTopics"):
            names = [Topic.create(broker, f"-{version}").name, Topic.missing(broker).name]
            topics = [{"name": name} for name in names]
            broker.ask("DeleteTopics", version, topic_names=names, topics=topics, timeout_ms=10_000)

        topic = Topic.create(broker)
        topic.produce(batch())
        by_id, by_name = {"topic_id": topic.id}, {"name": topic.name}
        for topics in ([topic.entry()], [{}], [by_name, by_name], [by_id, by_id], [by_id], [by_id]):
            broker.ask("DeleteTopics", topics=topics, timeout_ms=10_000)
        Topic.create(broker).fetch()
        topic.fetch()


def test_topic_defaults(both):
    for broker in both:
        resource = {
            "resource_type": TOPIC,
            "resource_name": Topic.create(broker).name,
            "configuration_keys": None,
        }
        configs = broker.peek("DescribeConfigs", resources=[resource]).results[0].configs
        defaults = {each.name: (each.value, each.config_type, each.read_only) for each in configs}
        del defaults["segment.index.bytes"]  # The tests' Kafka has it set.
        with broker.known_difference("topic-configs"):
            broker.record([defaults.pop(name, None) is None for name in UNKNOWN_TOPIC_CONFIGS])
        broker.record(defaults)


def test_describe_configs(both):
    for broker in both:
        topic = Topic.create(broker, configs={"max.message.bytes": 5000})
        keys = ["max.message.bytes", "cleanup.policy", "nonsense"]
        for version in broker.versions("DescribeConfigs"):
            describe_configs(broker, TOPIC, topic.name, keys, version, include_synonyms=True)
        for kind, name in (
            (TOPIC, f"{topic.name}-missing"),
            (TOPIC, "a/b"),
            (BROKER, "7"),
            (BROKER, "x"),
            (GROUP, ""),
        ):
            describe_configs(broker, kind, name, keys)
        describe_configs(broker, BROKER, "0", ["message.max.bytes", "transaction.max.timeout.ms"])
        describe_configs(broker, GROUP, broker.name, ["consumer.session.timeout.ms"])


def test_alter_configs(both):
    for broker in both:
        name = Topic.create(broker, configs={"retention.ms": 5000}).name
        for edit in (
            ("nonsense", SET, "1"),
            ("retention.ms", SET, "soon"),
            ("retention.ms", SET, "-2"),
            ("retention.ms", SET, None),
            ("retention.ms", APPEND, "1"),
            ("cleanup.policy", APPEND, "x"),
        ):
            alter_configs(broker, TOPIC, name, edit)
        alter_configs(broker, TOPIC, name, ("retention.ms", SET, "1"), ("retention.ms", SET, "2"))
        alter_configs(broker, TOPIC, name, ("retention.ms", SET, "1"), validate_only=True)
        alter_configs(broker, TOPIC, f"{name}-missing", ("retention.ms", SET, "1"))
        alter_configs(broker, BROKER, "0", ("transaction.max.timeout.ms", SET, "1"), validate_only=True)

        keys = ["cleanup.policy", "retention.ms"]
        alter_configs(broker, TOPIC, name, ("cleanup.policy", APPEND, "compact"))
        describe_configs(broker, TOPIC, name, keys, until=has_values("delete,compact", "5000"))
        alter_configs(
            broker, TOPIC, name, ("cleanup.policy", SUBTRACT, "delete"), ("retention.ms", REMOVE, None)
        )
        describe_configs(broker, TOPIC, name, keys, until=has_values("compact", "604800000"))

        whole = {
            "resource_type": TOPIC,
            "resource_name": name,
            "configs": [{"name": "retention.ms", "value": "7000"}],
        }
        for version in broker.versions("AlterConfigs"):
            broker.ask("AlterConfigs", version, resources=[whole])
        describe_configs(broker, TOPIC, name, keys, until=has_values("delete", "7000"))


def test_cluster_and_log_dirs(both):
    for broker in both:
        topic = Topic.create(broker, partitions=2)
        topic.produce(batch())
        for version in broker.versions("DescribeCluster"):
            broker.ask("DescribeCluster", version, include_cluster_authorized_operations=True)
        for endpoint_type in (2, 9):
            broker.ask("DescribeCluster", endpoint_type=endpoint_type)
        for version in broker.versions("DescribeLogDirs"):
            broker.ask("DescribeLogDirs", version, topics=[{"topic": topic.name, "partitions": [0, 1, 2]}])
        broker.ask("DescribeLogDirs", topics=[])


def test_there_is_no_authorizer(both):
    anything = {"resource_type_filter": 1, "pattern_type_filter": 1, "operation": 1, "permission_type": 1}
    for broker in both:
        for version in broker.versions("DescribeAcls"):
            broker.ask("DescribeAcls", version, **anything)
