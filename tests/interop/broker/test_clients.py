"""Each stock client produces, shares a topic in a group that rebalances, and runs transactions.

Each does so on one node, and on three that are restarted one after another.
"""

import re
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from confluent_kafka import ConsumerGroupState, ConsumerGroupTopicPartitions, ConsumerGroupType

from harness.apache.java import java_command
from harness.client import Client, results, send
from harness.frames import stored_batches
from harness.paths import cache_entry
from harness.process import run
from harness.records import Record
from harness.waiting import eventually, wait_for

CLIENTS = Path(__file__).parent / "clients"
PARTITIONS = 4

# The codec that each one writes, and the strategies with which it is tried. Two are one for each member.
CASES = {
    "java-4.4.0": ("zstd", ["roundrobin", "cooperative-sticky", "kip-848", "cooperative-sticky+kip-848"]),
    "java-3.9.1": ("snappy", ["range", "kip-848"]),
    "librdkafka": ("lz4", ["range", "roundrobin", "cooperative-sticky", "kip-848", "kip-848+range"]),
    "kcat": ("gzip", ["range"]),
    "franz": ("snappy", ["cooperative-sticky", "kip-848"]),
    "sarama": ("zstd", ["range"]),
    "kafkajs": ("gzip", ["roundrobin"]),
    "kafka-python": ("gzip", ["range"]),
}
MARKS = {
    "java": pytest.mark.java,
    "franz": pytest.mark.go,
    "sarama": pytest.mark.go,
    "kafkajs": pytest.mark.node,
}


@pytest.fixture(params=[1, 3], ids=["one-node", "three-nodes"])
def node_count(request):
    return request.param


def case(name, *more):
    return pytest.param(name, *more, marks=MARKS.get(name.split("-")[0], ()))


def go_program(name):
    with cache_entry("go-clients") as folder:
        # Optimising would only lengthen the build.
        options = ["-buildvcs=false", "-gcflags=all=-N -l", "-ldflags=-s", "-o", folder / name]
        run(["go", "build", *options, f"./{name}"], cwd=CLIENTS / "go", environment={"CGO_ENABLED": "0"})
        return [folder / name]


def node_program():
    with cache_entry("node-clients") as folder:
        shutil.copy(CLIENTS / "node" / "package.json", folder)
        run(["npm", "install", "--prefer-offline", "--no-audit", "--no-fund"], cwd=folder)
        return ["env", f"NODE_PATH={folder}/node_modules", "node", CLIENTS / "node" / "kafkajs_client.js"]


@pytest.fixture
def program(request, broker):
    """The command that clients/README.md describes, up to the bootstrap address."""
    match name := request.param:
        case "java-4.4.0" | "java-3.9.1":
            classes = request.getfixturevalue("java_classes")
            command = java_command("StockClient", version=name.removeprefix("java-"), more_classes=classes)
        case "franz" | "sarama":
            command = go_program(name)
        case "kafkajs":
            command = node_program()
        case _:
            command = [sys.executable, CLIENTS / f"{name.replace('-', '_')}_client.py"]
    return [*command, broker.bootstrap]


@pytest.fixture
def restarts(request, broker):
    """The other clients give up or hang if a broker goes at the wrong moment, so theirs come first."""

    def before():
        if len(broker.nodes) > 1:
            broker.roll()
        return nullcontext()

    return (
        broker.rolling
        if request.node.callspec.params["program"].startswith(("java", "librdkafka"))
        else before
    )


def numbers(first, count, partitions=PARTITIONS):
    return [Record(None, str(n).encode(), n % partitions) for n in range(first, first + count)]


def values(records):
    return [(record.partition, record.value) for record in records]


def committed(client, group):
    (answer,) = results(client.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)]))
    return {each.partition: each.offset for each in answer.topic_partitions}


def printed(process):
    return [int(value) for value in re.findall(r"^record (.*)$", process.log_text(), re.MULTILINE)]


@pytest.mark.parametrize(
    ("program", "codec"), [case(name, codec) for name, (codec, _) in CASES.items()], indirect=["program"]
)
def test_produce(broker, unique, program, codec, restarts):
    broker.client.create_topic(unique, PARTITIONS)
    with restarts():
        run([*program, "produce", unique, "2000", codec])
    assert values(broker.client.read(unique)) == sorted(values(numbers(0, 2000)), key=lambda each: each[0])
    assert codec in {each.codec for each in stored_batches(broker, unique)}


@pytest.mark.parametrize(
    ("program", "strategy"),
    [case(name, strategy) for name, (_, strategies) in CASES.items() for strategy in strategies],
    indirect=["program"],
)
def test_rebalance(broker, unique, start_process, program, strategy):
    client = broker.client
    client.create_topic(unique, PARTITIONS)
    aborted = client.transactional_producer(unique)
    aborted.begin_transaction()
    send(aborted, unique, numbers(-8, 8))
    aborted.abort_transaction()

    def is_shared_among(count):
        (group,) = results(client.admin.describe_consumer_groups([unique]))
        assert group.state == ConsumerGroupState.STABLE
        assert [len(each.assignment.topic_partitions) for each in group.members] == [
            PARTITIONS // count
        ] * count
        return group.type

    def feed(members, first):
        eventually(lambda: is_shared_among(members))
        client.produce(unique, numbers(first, 100))
        ends = dict(enumerate(client.end_offsets(unique)))
        wait_for(lambda: committed(client, unique) == ends, "the group to commit all")

    strategies = strategy.split("+")
    ann = start_process("ann", [*program, "consume", unique, unique, strategies[0]])
    feed(1, 0)
    if len(broker.nodes) > 1:
        broker.roll()
        client = Client(broker.bootstrap)  # The admin client does not look for a coordinator that has moved.
    bob = start_process("bob", [*program, "consume", unique, unique, strategies[-1]])
    feed(2, 100)
    assert (is_shared_among(2) == ConsumerGroupType.CONSUMER) == ("kip-848" in strategies)
    assert ann.stop() == 0
    feed(1, 200)
    assert bob.stop() == 0

    assert (len(printed(ann)), len(printed(bob))) == (150, 150)
    assert sorted(printed(ann) + printed(bob)) == list(range(300))


# kcat can only write in a transaction, which its test_produce does.
@pytest.mark.parametrize("program", [case(name) for name in CASES if name != "kcat"], indirect=True)
def test_transactions(broker, unique, program, restarts):
    client = broker.client
    source, target = f"{unique}-in", f"{unique}-out"
    client.create_topic(source)
    client.create_topic(target)
    records = numbers(0, 50, partitions=1)
    client.produce(source, records)

    with restarts():
        run([*program, "transact", source, target, unique, "50"])

    assert values(client.read(target, at_least=50)) == values(records)
    assert values(client.read(target, committed=False)) == [(0, b"aborted"), *values(records)]
    wait_for(lambda: committed(client, unique) == {0: 50}, "the transaction's offset")
