"""Kafka Streams, Kafka Connect and MirrorMaker 2, with ferry as their only broker."""

import shutil

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions

from harness.apache.jars import MIRROR_MAKER
from harness.apache.java import java_command
from harness.apache.settings import write_properties
from harness.client import results
from harness.connect import rest
from harness.ports import address, free_port
from harness.records import Record, assert_same_records, numbered
from harness.waiting import wait_for

pytestmark = pytest.mark.java

PATIENCE = 240  # Connect takes long to start on a busy machine.
ONE_REPLICA = {f"{topic}.storage.replication.factor": 1 for topic in ("offset", "config", "status")}


@pytest.mark.parametrize("nodes", [1, 3])
def test_streams_counts_exactly_once_through_kills(
    start_broker, start_process, java_classes, tmp_path, nodes
):
    broker = start_broker(nodes=nodes)
    broker.client.create_topic("count-in", 2)
    broker.client.create_topic("count-out")
    words = [f"word{number}".encode() for number in range(10)]
    state = tmp_path / "state"

    def feed():
        broker.client.produce(
            "count-in", [Record(None, word, turn % 2) for turn in range(200) for word in words]
        )

    def wait_for_output(beyond):
        wait_for(lambda: broker.client.end_offsets("count-out")[0] > beyond, "more counts")

    command = java_command("CountingApplication", broker.bootstrap, "count", state, more_classes=java_classes)
    application = start_process("streams", command)
    feed()
    wait_for_output(0)
    with broker.rolling():
        broker.client.read("count-out", at_least=2000)

    feed()
    wait_for_output(2100)
    broker.kill()
    broker.start()

    feed()
    wait_for_output(4100)
    application.kill()
    shutil.rmtree(state)  # The store must come back from its changelog.
    application.start()

    feed()
    counts = broker.client.read("count-out", at_least=8000)
    for word in words:
        assert [int(record.value) for record in counts if record.key == word] == list(range(1, 801))


def test_connect_moves_its_tasks_to_the_worker_that_is_left(start_broker, start_process, tmp_path):
    broker = start_broker(nodes=3)
    source, sink = tmp_path / "source.txt", tmp_path / "sink.txt"
    sink.touch()
    lines = []

    def start_worker(port):
        settings = {
            "bootstrap.servers": broker.bootstrap,
            "group.id": "connect",
            "listeners": f"http://{address(port)}",
            "plugin.discovery": "service_load",
            "exactly.once.source.support": "enabled",
            "scheduled.rebalance.max.delay.ms": 0,
            "heartbeat.interval.ms": 300,
            **{
                f"{part}.converter": "org.apache.kafka.connect.storage.StringConverter"
                for part in ("key", "value")
            },
            **{f"{topic}.storage.topic": f"connect-{topic}" for topic in ("offset", "config", "status")},
        }
        write_properties(tmp_path / f"{port}.properties", settings)
        return start_process(
            f"worker-{port}",
            java_command("connect-distributed", tmp_path / f"{port}.properties", version=MIRROR_MAKER),
        )

    def pass_lines_through():
        added = [f"line {number}\n" for number in range(len(lines), len(lines) + 100)]
        lines.extend(added)
        with source.open("a") as file:
            file.writelines(added)
        wait_for(
            lambda: sink.read_text().endswith(lines[-1]), "the lines to reach the sink", seconds=PATIENCE
        )

    def workers_with_tasks(port):
        statuses = [rest(port, f"connectors/{name}/status") for name in ("source", "sink")]
        return {
            task["worker_id"] for each in statuses for task in each["tasks"] if task["state"] == "RUNNING"
        }

    ports = [free_port(), free_port()]
    workers = [start_worker(port) for port in ports]
    for port in ports:
        wait_for(lambda port=port: rest(port, "health"), "a worker", seconds=PATIENCE, retrying=(OSError,))
    for name, config in {
        "source": {"connector.class": "FileStreamSource", "file": str(source), "topic": "lines"},
        "sink": {"connector.class": "FileStreamSink", "file": str(sink), "topics": "lines"},
    }.items():
        wait_for(
            lambda name=name, config=config: rest(ports[0], f"connectors/{name}/config", config),
            f"the {name}",
            retrying=(OSError,),
        )
    pass_lines_through()
    wait_for(lambda: len(workers_with_tasks(ports[1])) == 2, "a task on each worker")

    with broker.rolling():
        pass_lines_through()

    workers[0].stop()
    pass_lines_through()
    wait_for(lambda: workers_with_tasks(ports[1]) == {address(ports[1])}, "both tasks on one worker")
    assert sink.read_text() == "".join(lines)


def test_mirror_maker_copies_records_and_offsets(start_broker, start_process, tmp_path):
    east, west = start_broker("east"), start_broker("west")
    east.client.create_topic("orders", 2, {"retention.ms": 123_456_789})
    east.client.produce("orders", numbered(200, partitions=2))
    east.client.commit_offsets("billing", "orders", {0: 100, 1: 100})
    settings = {
        "clusters": "east,west",
        "east.bootstrap.servers": east.bootstrap,
        "west.bootstrap.servers": west.bootstrap,
        "east->west.enabled": "true",
        "west->east.emit.heartbeats.enabled": "false",  # It would start a second worker.
        "plugin.discovery": "service_load",
        "offset.lag.max": 0,
        "west.offset.flush.interval.ms": 1000,
        "sync.group.offsets.enabled": "true",
        **{
            f"{job}.interval.seconds": 1
            for job in ("emit.checkpoints", "sync.group.offsets", "sync.topic.configs", "refresh.groups")
        },
        "replication.factor": 1,
        **{f"{topic}.topic.replication.factor": 1 for topic in ("heartbeats", "checkpoints", "offset-syncs")},
        **ONE_REPLICA,
    }
    write_properties(tmp_path / "mm2.properties", settings)
    mirror_maker = start_process(
        "mm2", java_command("mirror-maker", tmp_path / "mm2.properties", version=MIRROR_MAKER)
    )

    assert_same_records(
        west.client.read("east.orders", at_least=200, seconds=PATIENCE), east.client.read("orders")
    )
    assert west.client.configs("east.orders")["retention.ms"] == "123456789"
    east.client.set_configs("orders", {"retention.ms": 987_654_321})
    wait_for(lambda: west.client.configs("east.orders")["retention.ms"] == "987654321", "the changed config")

    def translated():
        (answer,) = results(
            west.client.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions("billing")])
        )
        return [each.offset for each in answer.topic_partitions] == [100, 100]

    wait_for(translated, "the group's offsets on west", seconds=PATIENCE)
    assert " ERROR " not in mirror_maker.log_text()
