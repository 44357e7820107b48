"""Past a stated limit, or on malformed input: an error or a closed connection, and the broker goes on."""

import random
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from confluent_kafka import KafkaException

from harness.ferry_broker import FerryBroker
from harness.frames import MESSAGES, ask, connect, encode_request, framed, read_reply, stored_batches
from harness.records import Record, numbered
from harness.waiting import wait_for


def is_closed(peer):
    with suppress(ConnectionError):
        return peer.recv(1) == b""
    return True


def answers(port):
    return ask(port, "ApiVersions", 0).error_code == 0


@pytest.mark.parametrize(
    "sent",
    [
        b"\x7f\xff\xff\xff",
        b"\xff\xff\xff\xff",
        b"GET / HTTP/1.1\r\n\r\n",
        framed(b""),
        framed(b"\x03\xe7" + bytes(8)),
    ],
    ids=["huge", "negative", "http", "empty", "unknown-api"],
)
def test_what_is_no_request_closes_the_connection(broker, sent):
    with connect(broker.ports[0]) as peer:
        peer.sendall(sent)
        assert is_closed(peer)
    assert answers(broker.ports[0])


def test_requests_with_random_damage_leave_the_broker_serving(start_broker):
    broker = start_broker(settings={"max.partitions": 500})
    broker.client.create_topic("t")
    broker.client.produce("t", numbered(5), {"compression.type": "lz4"})
    batch = bytes(stored_batches(broker, "t")[0].whole)
    data = MESSAGES["ProduceRequest"].TopicProduceData
    fetched = MESSAGES["FetchRequest"].FetchTopic
    listed = MESSAGES["ListOffsetsRequest"].ListOffsetsTopic
    created = MESSAGES["CreateTopicsRequest"].CreatableTopic
    deleted = MESSAGES["DeleteRecordsRequest"].DeleteRecordsTopic
    requests = [
        encode_request(
            "Produce",
            9,
            acks=1,
            topic_data=[data(name="t", partition_data=[data.PartitionProduceData(records=batch)])],
        ),
        encode_request(
            "Fetch", 12, session_epoch=0, topics=[fetched(topic="t", partitions=[fetched.FetchPartition()])]
        ),
        encode_request(
            "ListOffsets", 7, topics=[listed(name="t", partitions=[listed.ListOffsetsPartition()])]
        ),
        encode_request(
            "CreateTopics", 5, topics=[created(name="new", num_partitions=1, replication_factor=1)]
        ),
        encode_request(
            "DeleteRecords", 2, topics=[deleted(name="t", partitions=[deleted.DeleteRecordsPartition()])]
        ),
    ]

    chance = random.Random(4)
    for request in requests * 400:
        damaged = bytearray(request)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(6, len(damaged))] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
        with connect(broker.ports[0]) as peer, suppress(ConnectionError, TimeoutError):
            peer.settimeout(0.02)  # Some now wait for records, or have acks=0.
            peer.sendall(damaged)
            peer.recv(1)

    broker.nodes[0].check_running()
    broker.client.produce("t", numbered(1, label="last"))
    assert broker.client.read("t")[-1].key == b"last0"


def test_a_batch_is_refused_by_its_size_when_decompressed(start_broker):
    broker = start_broker(settings={"max.decompressed.bytes": 1_000_000})
    broker.client.create_topic("t")
    settings = {"compression.type": "zstd", "message.max.bytes": 10_000_000}
    broker.client.produce("t", [Record(None, bytes(990_000))], settings)
    with pytest.raises(KafkaException, match="MSG_SIZE_TOO_LARGE"):
        broker.client.produce("t", [Record(None, bytes(1_000_000))], settings)


def test_connections_past_the_limit_are_closed_until_there_is_room(start_broker):
    broker = start_broker(settings={"max.connections": 20})
    with ExitStack() as stack:
        peers = [stack.enter_context(connect(broker.ports[0])) for _ in range(21)]
        assert is_closed(peers[-1])
        peers[0].sendall(encode_request("ApiVersions", 0))
        assert read_reply(peers[0], "ApiVersions", 0).error_code == 0
    wait_for(lambda: answers(broker.ports[0]), "room", retrying=(ConnectionError,))


def test_partitions_past_the_limit_are_refused_and_groups_still_work(start_broker):
    client = start_broker(settings={"max.partitions": 10}).client
    client.create_topic("most", 10)
    with pytest.raises(KafkaException, match=r"POLICY_VIOLATION.*max\.partitions"):
        client.create_topic("more")
    with pytest.raises(KafkaException, match="POLICY_VIOLATION"):
        client.grow_topic("most", 11)
    client.commit_offsets("readers", "most", {0: 0})


def test_there_can_be_more_partitions_than_file_descriptors(tmp_path, show_log):
    broker = FerryBroker(tmp_path)
    (process,) = broker.nodes
    process.command = ["prlimit", "--nofile=128", *process.command]
    show_log(process)
    with broker:
        broker.client.create_topic("wide", 400)
        broker.client.produce("wide", numbered(400, partitions=400, size=40_000), {"max.in.flight": 32})
        broker.kill()
        broker.start()
        assert len(broker.client.read("wide")) == 400
        assert "Max open files            128" in Path(f"/proc/{process.pid}/limits").read_text()
    assert " error " not in process.log_text()
