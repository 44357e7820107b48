"""Kafka's own command-line tools, unchanged."""

import json
import re
from contextlib import closing

import pytest

from harness.apache.java import java_command
from harness.client import send
from harness.process import run
from harness.records import numbered

pytestmark = pytest.mark.java

FORMATTERS = "org.apache.kafka.tools.consumer"


def rows(text, first):
    return [words for line in text.splitlines() if (words := line.split()) and words[0] == first]


def test_topics(broker, unique, tool):
    tool("topics", f"--create --topic {unique} --partitions 2 --config retention.ms=60000")
    tool("topics", f"--alter --topic {unique} --partitions 3")
    described = tool("topics", f"--describe --topic {unique}")
    assert re.search(
        r"TopicId: \S{22}\s+PartitionCount: 3\s+ReplicationFactor: 1.*retention.ms=60000", described
    )
    assert len(re.findall(r"Leader: 0\s+Replicas: 0\s+Isr: 0", described)) == 3
    tool("topics", f"--delete --topic {unique}")
    assert unique not in broker.client.topics()


def test_configs(broker, unique, tool):
    broker.client.create_topic(unique)
    tool("configs", f"--alter --topic {unique} --add-config cleanup.policy=[compact,delete],segment.ms=5000")
    assert broker.client.configs(unique)["cleanup.policy"] == "compact,delete"
    assert "segment.ms=5000 sensitive=false" in tool("configs", f"--describe --topic {unique}")
    assert "num.partitions=1" in tool("configs", "--describe --broker 0 --all")


def test_consumer_groups(broker, unique, tool):
    client = broker.client
    client.create_topic(unique)
    client.produce(unique, numbered(10))
    with closing(client.consumer({"group.id": unique, "client.id": "reader"})) as consumer:
        consumer.subscribe([unique])
        consumer.consume(4, 60)
        consumer.commit(asynchronous=False)
        (row,) = rows(tool("consumer-groups", f"--describe --group {unique}"), unique)
    assert row[1:6] == [unique, "0", "4", "10", "6"]
    assert row[7:] == ["/127.0.0.1", "reader"]

    tool("consumer-groups", f"--reset-offsets --group {unique} --topic {unique} --shift-by 3 --execute")
    with closing(client.consumer({"group.id": unique})) as consumer:
        consumer.subscribe([unique])
        assert consumer.poll(60).offset() == 7
    assert rows(tool("consumer-groups", "--list --state"), unique) == [[unique, "Empty"]]
    assert "Successful" in tool("consumer-groups", f"--delete-offsets --group {unique} --topic {unique}")
    assert "was successful" in tool("consumer-groups", f"--delete --group {unique}")


def test_get_offsets(broker, unique, tool):
    broker.client.create_topic(unique, 2)
    broker.client.produce(unique, numbered(5, partitions=2))
    assert tool("get-offsets", f"--topic {unique}").split() == [f"{unique}:0:3", f"{unique}:1:2"]


def test_transactions(broker, unique, tool):
    client = broker.client
    client.create_topic(unique)
    producer = client.transactional_producer(unique)
    producer.begin_transaction()
    send(producer, unique, numbered(3))
    client.produce(unique, numbered(1, first=3))

    ((_, _, producer_id, state),) = rows(tool("transactions", "list"), unique)
    assert state == "Ongoing"
    assert rows(tool("transactions", f"describe --transactional-id {unique}"), "0")[0][-1] == f"{unique}-0"
    assert rows(tool("transactions", f"describe-producers --topic {unique} --partition 0"), producer_id)
    tool("transactions", f"abort --topic {unique} --partition 0 --start-offset 0")
    assert [record.offset for record in client.read(unique)] == [3]


def test_broker_api_versions(tool):
    assert re.search(r"Fetch\(1\): 4 to \d+ \[usable", tool("broker-api-versions"))


def test_perf_tests(broker, unique, tool):
    broker.client.create_topic(unique, 3)
    load = "--num-records 20000 --record-size 200 --throughput -1 --transaction-duration-ms 100"
    sent = tool("producer-perf-test", f"--topic {unique} --transactional-id {unique} {load}")
    assert "20000 records sent" in sent
    read = tool("consumer-perf-test", f"--topic {unique} --num-records 20000 --timeout 60000")
    assert read.splitlines()[-1].split(", ")[4] == "20000"


@pytest.mark.parametrize(
    ("topic", "formatter", "expected"),
    [
        ("__consumer_offsets", "OffsetsMessageFormatter", {"offset": 2}),
        (
            "__transaction_state",
            "TransactionLogMessageFormatter",
            {"producerEpoch": 0, "transactionTimeoutMs": 60000},
        ),
    ],
)
def test_formatters_read_the_coordinators_topics(start_broker, topic, formatter, expected):
    broker = start_broker()
    broker.client.create_topic("orders")
    broker.client.commit_offsets("billing", "orders", {0: 2})
    broker.client.transactional_producer("billing")
    # A consumer that subscribed would put its own group's records into the offsets topic.
    (partition,) = (number for number, end in enumerate(broker.client.end_offsets(topic)) if end)
    place = f"--topic {topic} --partition {partition} --offset earliest"
    options = f"{place} --max-messages 1 --formatter {FORMATTERS}.{formatter}"
    shown = run(
        java_command(
            f"{FORMATTERS}.ConsoleConsumer", "--bootstrap-server", broker.bootstrap, *options.split()
        )
    )
    record = json.loads(shown.stdout)
    assert "billing" in record["key"]["data"].values()
    assert {key: record["value"]["data"][key] for key in expected} == expected
