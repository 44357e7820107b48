"""Requests that no client would send get an answer or a closed connection, and leave the broker as it was."""

import random
import re
from contextlib import suppress

import pytest

from harness.differential.batches import TRANSACTIONAL, batch
from harness.differential.conversation import served_versions
from harness.differential.protocol import encode_request, field_name, request_names, specification
from harness.frames import connect, read_frame
from harness.records import keys, numbered

pytestmark = pytest.mark.java  # The messages' specifications come from Kafka's jar.

MIB = 1 << 20
# Few names and small numbers, so that requests often meet what earlier ones made.
NAMES = ["a", "a", "a", "b", "", "consumer", "range", "__consumer_offsets", "retention.ms", "é\n", "x" * 3000]
SMALL = [0, 0, 0, 0, 1, 1, 2, -1, -1, -2, 100]


def random_value(dice, field, kind, shared):
    if "nullableVersions" in field and kind == field["type"] and dice.random() < 0.2:
        return None
    if kind.startswith("[]"):
        return [random_value(dice, field, kind[2:], shared) for _ in range(dice.choice([0, 1, 1, 1, 2]))]
    if kind == "float64":
        return dice.choice([*SMALL, 0.5, 1e300, float("inf"), float("nan")])
    if bits := re.fullmatch(r"int(\d+)", kind):
        limit = 1 << int(bits[1]) - 1
        return dice.choice([-limit, limit - 1] if dice.random() < 0.05 else SMALL)
    producer = {"producer_id": 0, "producer_epoch": 0, "base_sequence": 0, "attributes": TRANSACTIONAL}
    match kind:
        case "bool":
            return dice.random() < 0.5
        case "string":
            return dice.choice(NAMES)
        case "uuid":
            return dice.choice([bytes(16), dice.randbytes(16)])
        case "bytes":
            return dice.choice([b"", bytes(10), dice.randbytes(10)])
        case "records":
            return dice.choice([batch(), batch(**producer), dice.randbytes(70)])
    fields = field.get("fields") or shared[kind]
    return {field_name(each): random_value(dice, each, each["type"], shared) for each in fields}


def random_request(dice, api, version):
    message = specification(f"{api}Request")
    shared = {each["name"]: each["fields"] for each in message.get("commonStructs", [])}
    frame = bytearray(encode_request(api, version, random_value(dice, {**message, "type": ""}, "", shared)))
    if dice.random() < 0.2:
        frame[dice.randrange(8, len(frame))] = dice.choice([0, 0x7F, 0x80, 0xFF])
    return frame


def test_random_requests_of_every_api_and_version(start_broker):
    broker = start_broker(settings={"group.min.session.timeout.ms": 1})
    broker.client.create_topic("kept")
    broker.client.produce("kept", numbered(10))
    port, dice = broker.ports[0], random.Random(1)
    served = [(request_names()[key], versions) for key, versions in served_versions(port).items()]

    answered = 0
    for _ in range(6000):
        api, versions = dice.choice(served)
        request = random_request(dice, api, dice.choice(versions))
        with connect(port) as peer, suppress(ConnectionError, TimeoutError):
            peer.settimeout(0.02 if api in ("Produce", "Fetch", "JoinGroup") else 5)  # These may stay silent.
            peer.sendall(request)
            answered += bool(read_frame(peer))
        broker.nodes[0].check_running()
    assert answered > 3000
    assert broker.nodes[0].peak_memory_bytes() < 300 * MIB

    broker.kill()
    broker.start()
    assert "cannot load" not in broker.nodes[0].log_text()
    assert keys(broker.client.read("kept")) == keys(numbered(10))


def test_claimed_sizes_cost_no_memory(start_broker):
    broker = start_broker()
    endless_list = bytearray(encode_request("Metadata", 1, {"topics": []}))
    endless_list[-4:] = b"\x7f\xff\xff\xff"
    for request in (b"\x7f\xff\xff\xff", b"\xff\xff\xff\xff", (101 * MIB).to_bytes(4), endless_list):
        with connect(broker.ports[0]) as peer, pytest.raises(ConnectionError):
            peer.sendall(request)
            read_frame(peer)

    stalled = [connect(broker.ports[0]) for _ in range(50)]
    for peer in stalled:
        peer.sendall((99 * MIB).to_bytes(4) + bytes(1000))
    broker.client.create_topic("still-served")
    assert broker.nodes[0].peak_memory_bytes() < 100 * MIB
    for peer in stalled:
        peer.close()
