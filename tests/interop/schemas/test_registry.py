"""The broker's schema registry, through Confluent's client where it has the call."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.error import SchemaRegistryError

from harness.records import Record
from harness.registry import avro_record


def avro(name="Order", references=(), **fields):
    return Schema(json.dumps(avro_record(name, **fields)), "AVRO", list(references))


def code_of(call, *arguments, **options):
    with pytest.raises(SchemaRegistryError) as refusal:
        call(*arguments, **options)
    return refusal.value.error_code


def test_a_schema_has_one_id_in_every_subject_and_layout(east):
    first = east.registry().register_schema("a/b c", avro(a="int"))
    spaced = Schema(json.dumps(avro_record(a={"type": "int"}), indent=4), "AVRO")

    assert (
        east.registry().register_schema("a/b c", spaced)
        == east.registry().register_schema("b", spaced)
        == first
    )
    assert east.registry().register_schema("a/b c", avro(a="long")) == first + 1
    assert east.registry().get_subjects() == ["a/b c", "b"]
    assert east.registry().get_subjects(offset=1, limit=1) == ["b"]
    assert east.registry().get_versions("a/b c") == [1, 2]
    assert east.registry().lookup_schema("a/b c", spaced).version == 1
    assert east.registry().get_latest_version("a/b c").schema_id == first + 1
    assert east.registry().get_subjects_by_schema_id(first) == ["a/b c", "b"]
    assert east.registry().get_schema(first).schema_str == avro(a="int").schema_str
    assert (
        code_of(east.registry().get_schema, 99)
        == code_of(east.registry().lookup_schema, "b", avro())
        == 40403
    )
    assert code_of(east.registry().get_versions, "none") == 40401
    assert code_of(east.registry().get_version, "b", 9) == 40402


# The history is {a}, then {a = 0, b = 0}.
@pytest.mark.parametrize(
    ("fields", "levels"),
    [
        ({"a": ("int", 0), "b": ("int", 0), "c": ("int", 0)}, "B BT F FT U UT"),
        ({"a": "int", "b": "int"}, "B F FT U"),
        ({"b": ("int", 0)}, "B BT F U"),
        ({"a": "long"}, "B BT"),
        ({"a": "int", "c": "int"}, "F FT"),
        ({"a": "string"}, ""),
    ],
)
def test_each_level_takes_what_it_should(east, fields, levels):
    names = {"B": "BACKWARD", "F": "FORWARD", "U": "FULL"}
    names |= {f"{short}T": f"{name}_TRANSITIVE" for short, name in names.items()}
    taken = set()
    for level in [*names.values(), "NONE"]:
        east.registry().set_compatibility(level, level)
        east.registry().register_schema(level, avro(a="int"))
        east.registry().register_schema(level, avro(a=("int", 0), b=("int", 0)))
        verdict = east.registry().test_compatibility_all_versions(level, avro(**fields))
        assert east.register(level, avro_record(**fields)).get("error_code") == (None if verdict else 409)
        taken |= {level} if verdict else set()

    assert taken == {"NONE", *(names[short] for short in levels.split())}


def test_deletion_is_soft_first_and_spares_what_is_referred_to(east):
    card = east.registry().register_schema("card", avro("Card"))
    order = east.registry().register_schema(
        "order", avro(references=[SchemaReference("Card", "card", 1)], a="Card")
    )

    assert east.registry().get_referenced_by("card", 1) == [order]
    assert code_of(east.registry().delete_subject, "card") == 42206
    assert east.call("DELETE", "subjects/order?permanent=true")["error_code"] == 40405
    assert east.call("DELETE", "subjects/order/versions/1?permanent=true")["error_code"] == 40407
    assert east.registry().delete_subject("order") == [1]
    assert code_of(east.registry().delete_subject, "order") == 40404
    assert east.registry().get_subjects() == ["card"]
    assert east.registry().get_subjects(deleted=True) == ["card", "order"]
    assert east.registry().get_schema(order).references[0].subject == "card"
    assert east.call("DELETE", "subjects/order?permanent=true") == [1]
    assert code_of(east.registry().get_schema, order) == 40403
    assert east.registry().delete_version("card", 1) == 1
    assert east.register("card", avro_record("Card")).items() >= {"id": card, "version": 2}.items()
    east.kill()
    east.start()
    assert east.registry().register_schema("new", avro("New")) == order + 1


def test_modes_decide_who_gives_the_ids(east):
    east.register("s", avro_record(a="int"))

    assert east.register("s", avro_record(), id=50)["error_code"] == 42205
    assert code_of(east.registry().update_mode, "s", "IMPORT") == 42205
    east.registry().update_mode("s", "IMPORT", force=True)
    assert east.register("s", avro_record())["error_code"] == 42205
    assert east.register("s", avro_record(), id=1, version=7)["error_code"] == 42205
    assert east.register("s", avro_record(), id=50, version=1)["error_code"] == 42205
    assert east.register("s", avro_record(a="string"), id=50, version=7)["id"] == 50
    assert east.registry().get_versions("s") == [1, 7]
    assert east.register("other", avro_record())["id"] == 51
    east.registry().update_global_mode("READONLY")
    assert east.register("third", avro_record())["error_code"] == 42205
    assert code_of(east.registry().delete_subject, "other") == 42205


@pytest.mark.parametrize(
    ("kind", "text", "code"),
    [
        ("AVRO", '{"type": "nothing"}', 42201),
        ("AVRO", '["int", "int"]', 42201),
        ("AVRO", "[" * 200_000, 42209),
        ("AVRO", json.dumps({"type": "int", "doc": "x" * 2_000_000}), 42209),
        ("AVRO", "x" * 3_500_000, 413),
        ("JSON", '{"type": "thing"}', 42201),
        ("JSON", '{"not":' * 100_000, 42209),
        ("PROTOBUF", "message A { string }", 42201),
        ("PROTOBUF", 'import "other.proto";', 42201),
        ("PROTOBUF", "message A {" * 50_000, 42209),
        ("XML", "<a/>", 42201),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_deep_or_huge_schema_is_refused(east, kind, text, code):
    try:
        assert east.register("s", text, schemaType=kind)["error_code"] == code
    except OSError:
        assert code == 413  # It need not read all of such a request.
    assert east.registry().get_subjects() == []


def test_the_nodes_of_a_cluster_agree_and_outlive_one(open_region):
    region = open_region("three", nodes=3)

    def register(number):
        body = {"schema": json.dumps(avro_record(f"R{number}"))}
        return region.call("POST", f"subjects/s{number}/versions", body, node=number % 3)["id"]

    with ThreadPoolExecutor(6) as writers:
        ids = list(writers.map(register, range(60)))
    region.client.produce("_schemas", [Record(b'{"keytype":"SCHEMA","subject":"s0","version":1}', None)])
    region.nodes[2].stop()

    assert sorted(ids) == list(range(1, 61))
    for node in 0, 1:
        assert {each["subject"]: each["id"] for each in region.call("GET", "schemas", node=node)} == {
            f"s{number}": given for number, given in enumerate(ids)
        }
    assert register(60) == 61
