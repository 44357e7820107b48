"""Transforms of records that have schemas."""

import hashlib
import hmac
import json

import pytest

from harness.cluster import stored_bytes
from harness.failover import Operator
from harness.records import Record
from harness.registry import avro_record
from harness.serializers import CARD_NUMBER, FORMATS, Avro, Protobuf, customer

KEY = "a key of sixteen bytes or more"
PLAIN = {"codec": {"to": "none"}}  # So that the target's files can be searched.


@pytest.mark.parametrize("kind", FORMATS)
def test_masked_records_keep_their_schema_and_the_secret_is_nowhere(mirror, east, west, kind):
    kind().write(east, east.registry(), mirror.topic, [customer(number) for number in range(10)])
    east.client.produce(mirror.topic, [Record(b"cut", east.client.read(mirror.topic)[0].value[:-1])])
    mirror.flow |= {
        "on_unreadable": "dead-letter",
        "transforms": [
            {"filter": {"drop": {"field": "name", "matches": "n[05]"}}},
            {"mask": {"fields": ["card.number"]}},
            {"hash": {"fields": ["email"], "key": KEY}},
            PLAIN,
        ],
    }
    shown = mirror.instance().check().stdout

    ferry = mirror.start()

    hashed = hmac.new(KEY.encode(), b"ann@example.com", hashlib.sha256).hexdigest()
    masked = {"email": hashed, "card": {"number": "****", "kind": "visa"}}
    assert kind().read(west, west.registry(), mirror.copy, 8) == [
        customer(each) | masked for each in range(10) if each % 5
    ]
    assert len(west.client.read(f"{mirror.name}.dead-letters", at_least=1)) == 1
    assert Operator(ferry, mirror.name).run("verify")["equal_records"] == 8
    assert f'"{hashed}"' in shown
    everything = stored_bytes(west) + (ferry.log_text() + json.dumps(ferry.status()) + shown).encode()
    assert b"visa" in everything
    assert not any(secret.encode() in everything for secret in (CARD_NUMBER, "ann@example.com", KEY))


@pytest.mark.parametrize("kind", FORMATS)
def test_dropped_and_renamed_fields_get_a_schema_that_fits(mirror, east, west, kind):
    kind().write(east, east.registry(), mirror.topic, [customer(1)])
    transforms = [
        {"drop_fields": {"fields": ["card.number"]}},
        {"rename_fields": {"fields": {"email": "contact"}}},
        {"mask": {"fields": ["contact"], "with": "nobody"}},
        PLAIN,
    ]

    ferry = mirror.start(transforms=transforms, schemas={"ids": "rewrite"})

    expected = {"name": "n1", "contact": "nobody", "card": {"kind": "visa"}}
    assert kind("name", "contact").read(west, west.registry(), mirror.copy, 1) == [expected]
    text = west.registry().get_latest_version(f"{mirror.copy}-value").schema.schema_str
    assert ("contact" in text, "email" in text) == (True, False)
    assert CARD_NUMBER.encode() not in stored_bytes(west)
    assert Operator(ferry, mirror.name).run("verify")["equal_records"] == 1


def test_a_new_shape_cannot_have_the_old_id(mirror, east, west):
    Avro().write(east, east.registry(), mirror.topic, [customer(1)])

    ferry = mirror.start(transforms=[{"drop_fields": {"fields": ["email"]}}], on_unreadable="dead-letter")

    assert "ids: rewrite" in ferry.wait_for_halt("schema_missing")["halted"]["explanation"]
    assert west.client.read(mirror.copy) == []


def test_one_registry_can_serve_both_regions(mirror, east, west):
    Protobuf().write(east, east.registry(), mirror.topic, [customer(1)])
    del mirror.flow["schemas"], mirror.clusters["west"]["registry"]

    mirror.start(transforms=[{"drop_fields": {"fields": ["card"]}}])

    assert Protobuf().read(west, east.registry(), mirror.copy, 1) == [
        {"name": "n1", "email": "ann@example.com"}
    ]


@pytest.mark.parametrize(
    ("schema", "payload", "words"),
    [
        (
            avro_record(secret="string", next=["null", "Order"]),
            b"\2x\2" * 100_000 + b"\2x\0",
            "nested more than",
        ),
        (
            avro_record(secret="string", all={"type": "array", "items": "null"}),
            b"\0" + b"\xfe" * 8 + b"\1\0",
            "values for each of its bytes",
        ),
        (None, b"\0", "has no such schema"),
    ],
    ids=["deep", "endless", "unknown"],
)
def test_a_hostile_record_halts_its_partition(mirror, east, west, schema, payload, words):
    schema_id = east.register(f"{mirror.topic}-value", schema)["id"] if schema else 77
    east.client.produce(mirror.topic, [Record(None, b"\0" + schema_id.to_bytes(4) + payload)])

    ferry = mirror.start(transforms=[{"mask": {"fields": ["secret"]}}])

    assert words in ferry.wait_for_halt("unreadable")["halted"]["explanation"]
    assert west.client.read(mirror.copy, committed=False) == []
