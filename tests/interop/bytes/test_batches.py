"""Record batches, written by kafka-clients and read by ferry, and the other way round."""

import random

import pytest

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
FORMATS = [(magic, codec) for magic in (0, 1, 2) for codec in CODECS if magic == 2 or codec != "zstd"]


def sample(magic=2, offsets=range(40, 45)):
    """With nulls, empties, time that runs backwards, and more bytes than any codec puts in one block."""
    contents = [
        (1_700_000_000_000, b"key", b"value", [["trace", "01ff"], ["null", None], ["ü", ""]]),
        (1_600_000_000_000, None, b"", []),
        (1_800_000_000_000, b"", None, []),
        (5, b"noise", random.Random(1).randbytes(70_000), []),
        (6, b"text", b"the same again " * 10_000, []),
    ]
    return [
        {
            "offset": offset,
            "timestamp": timestamp if magic > 0 else -1,
            "key": None if key is None else key.hex(),
            "value": None if value is None else value.hex(),
            "headers": headers if magic == 2 else [],
        }
        for offset, (timestamp, key, value, headers) in zip(offsets, contents, strict=True)
    ]


def from_zero(records):
    return [{**record, "offset": offset} for offset, record in enumerate(records)]


@pytest.fixture
def write(apache_client):
    return lambda records, codec, magic=2, append_time=-1: apache_client(
        "write", records=records, codec=codec, magic=magic, append_time=append_time
    )


@pytest.mark.parametrize(("magic", "codec"), FORMATS)
def test_a_compacted_batch_is_read_and_reencoded(probe, apache_client, write, magic, codec):
    records = sample(magic, offsets=[40, 41, 45, 46, 300])
    batch = write(records, codec, magic)

    assert probe("read", batch) == records
    (reencoded,) = probe("reencode", batch)
    found = apache_client("read", batch=reencoded)
    assert found["records"] == from_zero(records)
    assert found["codec"] == codec
    assert found["max_timestamp"] == max(record["timestamp"] for record in records)


def test_snappy_without_a_frame_is_read(probe, apache_client, write):
    batch = apache_client("as_raw_snappy", batch=write(sample(), "none"))

    assert apache_client("read", batch=batch)["codec"] == "snappy"
    assert b"SNAPPY" not in bytes.fromhex(batch)
    assert probe("read", batch) == sample()


@pytest.mark.parametrize(("magic", "codec"), [(1, "none"), (1, "gzip"), (2, "none"), (2, "lz4")])
def test_the_append_time_stands_for_every_record(probe, write, magic, codec):
    batch = write(sample(magic), codec, magic, append_time=777)

    assert probe("read", batch) == [{**record, "timestamp": 777} for record in sample(magic)]


def test_an_uncompressed_batch_is_built_byte_for_byte(probe, write):
    assert probe("reencode", write(sample(), "none")) == [write(from_zero(sample()), "none")]


@pytest.mark.parametrize("codec", CODECS)
def test_a_restamped_batch_is_valid(probe, apache_client, write, codec):
    producer = [2**40, 300, 2**31 - 2]

    found = apache_client("read", batch=probe("restamp", *producer, write(sample(), codec)))

    assert found["records"] == from_zero(sample())
    assert found["producer"] == producer
    assert found["transactional"]


@pytest.mark.parametrize("outcome", [0, 1], ids=["abort", "commit"])
def test_a_marker_is_built_byte_for_byte(probe, apache_client, outcome):
    fields = {
        "offset": 90,
        "timestamp": 1_700_000_000_000,
        "leader_epoch": 3,
        "producer_id": 2**40,
        "producer_epoch": 300,
        "type": outcome,
        "coordinator_epoch": 5,
    }

    assert probe("marker", *fields.values()) == apache_client("marker", fields=fields)
