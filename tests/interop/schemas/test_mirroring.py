"""Schemas between two regions, judged by confluent-kafka's registry client and serializers."""

import json

import pytest
from confluent_kafka.schema_registry import Schema
from confluent_kafka.schema_registry.error import SchemaRegistryError

from harness.certificates import Authority
from harness.failover import Operator, findings
from harness.records import Record, numbered
from harness.registry import avro_record
from harness.serializers import FORMATS, Avro, customer
from harness.waiting import wait_for


def ids_in(cluster, topic):
    return [int.from_bytes(each.value[1:5]) for each in cluster.client.read(topic)]


def framed(schema_id, payload=b"\2"):
    return b"\0" + schema_id.to_bytes(4) + payload


@pytest.mark.parametrize("naming", ["prefix", "same"])
@pytest.mark.parametrize("ids", ["keep", "rewrite"])
@pytest.mark.parametrize("kind", FORMATS)
def test_each_region_reads_what_the_other_writes_before_and_after_a_failover(
    mirror, east, west, kind, ids, naming
):
    copy, back = (mirror.copy, f"west.{mirror.topic}") if naming == "prefix" else (mirror.topic,) * 2
    first, later = kind(), kind("name", "email", "phone")
    if ids == "rewrite":
        for number in range(3):
            west.register(f"local-{number}", avro_record(f"Local{number}"))
    # Nothing but the records makes it look for schemas.
    operator = Operator(mirror.start(naming=naming, schemas={"ids": ids, "interval": "1h"}), mirror.name)
    operator.wait_for_state("running")
    before = [customer(number) for number in range(20)]

    first.write(east, east.registry(), mirror.topic, before)

    assert first.read(west, west.registry(), copy, 20) == before
    assert (ids_in(west, copy) == ids_in(east, mirror.topic)) == (ids == "keep")
    operator.daemon.wait_for_metric(
        "ferry_passthrough_records_total", 20 if ids == "keep" else 0, flow=mirror.name
    )
    assert operator.run("verify")["equal_records"] == 20

    report = operator.run("failover", "--producers-stopped")
    assert findings(report, "warning").keys() <= {"altered_copy", "no_groups"}
    after = [customer(number, phone="555") for number in range(20, 25)]
    later.write(west, west.registry(), mirror.topic, after)

    assert later.read(east, east.registry(), back, 5 if naming == "prefix" else 25)[-5:] == after
    operator.run("failback", "--producers-stopped")
    last = [customer(30, phone="1", fax="2")]
    newest = kind("name", "email", "phone", "fax")
    newest.write(east, east.registry(), mirror.topic, last)
    assert newest.read(west, west.registry(), copy, 21 if naming == "prefix" else 26)[-1:] == last


@pytest.mark.parametrize("ids", ["keep", "rewrite"])
def test_versions_deletions_and_levels_follow_without_any_record(mirror, east, west, ids):
    subject, copy = f"{mirror.topic}-value", f"{mirror.copy}-value"
    east.call("PUT", f"config/{subject}", {"compatibility": "NONE"})
    for kind in "int", "string", "boolean":  # No level but NONE would let these follow each other.
        east.register(subject, avro_record(a=kind), metadata={"properties": {"owner": "shop"}})
    east.call("PUT", f"config/{subject}", {"compatibility": "FULL"})
    east.register("elsewhere-value", avro_record("Other"))
    east.register("shop.Wanted", avro_record("Wanted"))
    mirror.flow["schemas"] |= {"ids": ids, "subjects": [r"shop\..*"]}

    mirror.start()

    wait_for(lambda: west.call("GET", f"config/{copy}") == {"compatibilityLevel": "FULL"}, "the level")
    for version in 1, 2, 3:
        original = east.call("GET", f"subjects/{subject}/versions/{version}")
        copied = west.call("GET", f"subjects/{copy}/versions/{version}")
        assert copied == original | {"subject": copy, "id": (original if ids == "keep" else copied)["id"]}
    east.registry().delete_version(subject, 3)
    east.call("PUT", f"config/{subject}", {"compatibility": "FORWARD"})
    wait_for(lambda: west.call("GET", f"config/{copy}") == {"compatibilityLevel": "FORWARD"}, "the new level")
    wait_for(lambda: west.registry().get_versions(copy) == [1, 2], "the deletion")
    assert west.registry().get_subjects() == [copy, "shop.Wanted"]


def test_a_standbys_subjects_are_closed_until_a_forced_failover(mirror, east, west):
    Avro().write(east, east.registry(), mirror.topic, [customer(1)])
    operator = Operator(mirror.start(naming="same"), mirror.name)
    assert Avro().read(west, west.registry(), mirror.topic, 1) == [customer(1)]
    later = Avro("name", "email", "phone")
    with pytest.raises(SchemaRegistryError, match="IMPORT"):
        later.write(west, west.registry(), mirror.topic, [customer(2, phone="5")])

    east.kill()
    operator.run("failover", "--force")

    later.write(west, west.registry(), mirror.topic, [customer(2, phone="5")])
    assert later.read(west, west.registry(), mirror.topic, 2) == [customer(1), customer(2, phone="5")]


def test_a_failover_does_not_wait_for_the_registry_and_opens_the_subjects_later(mirror, east, west, tmp_path):
    Avro().write(east, east.registry(), mirror.topic, [customer(1)])
    first = mirror.start()
    assert Avro().read(west, west.registry(), mirror.copy, 1)
    first.stop()
    mirror.clusters["west"]["registry"] = {"url": f"http://{west.pages}"}  # No registry answers there.
    cut_off = Operator(mirror.start(), mirror.name)
    cut_off.wait_until_synced(groups=0)

    assert "subjects_not_writable" in findings(cut_off.run("failover", "--no-reverse"))

    cut_off.daemon.stop()
    mirror.clusters["west"]["registry"] = {"url": west.urls}
    mirror.start()
    wait_for(lambda: west.registry().get_mode(f"{mirror.copy}-value") == "READWRITE", "the subject to open")
    wait_for(lambda: west.call("GET", f"subjects/{mirror.topic}-value/versions") == [1], "the local subject")


def test_a_clash_of_ids_halts_that_topic_until_it_is_resolved(mirror, east, west):
    west.register("local-value", avro_record("Local"))
    clashing = east.register(f"{mirror.topic}-value", avro_record(a="int"))["id"]
    east.client.produce(mirror.topic, [Record(b"k", framed(clashing))])
    other = f"{mirror.name}-plain"
    east.client.create_topic(other)
    mirror.write(5, other)

    assert "another schema with the id 1" in mirror.instance().check().stdout
    ferry = mirror.start()

    halted = ferry.wait_for_halt("schema_clash")
    assert halted["topic"] == mirror.topic
    assert "another schema with the id 1" in halted["halted"]["explanation"]
    mirror.assert_copied(other)
    assert west.client.read(mirror.copy) == []
    west.registry().delete_subject("local-value")
    west.registry().delete_subject("local-value", permanent=True)
    mirror.assert_copied()
    ferry.wait_for_state("running")


def test_no_record_arrives_before_its_schema(link, east, west, open_region):
    registry = open_region("apart")
    mirror = link(east, west)
    mirror.clusters["west"]["registry"] = {"url": registry.urls}
    ferry = mirror.start()
    Avro().write(east, east.registry(), mirror.topic, [customer(1)])
    mirror.assert_copied()
    registry.kill()

    Avro().write(east, east.registry(), mirror.topic, [customer(2)])
    known = mirror.assert_copied()
    Avro("name", "email", "phone").write(east, east.registry(), mirror.topic, [customer(3, phone="5")])

    assert "the registry of west" in ferry.wait_for_halt("schema_missing")["halted"]["explanation"]
    assert west.client.read(mirror.copy, committed=False) == known
    registry.start()
    assert Avro().read(west, registry.registry(), mirror.copy, 3)[-1] == customer(3, phone="5")


def test_what_only_looks_like_an_id_passes_unchanged(mirror, east, west):
    west.register("local-value", avro_record("Local"))
    of_another_topic = east.register("other-key", '"long"')["id"]
    records = [
        Record(framed(of_another_topic), framed(999)),
        Record((7).to_bytes(8), b"\0"),
        Record(b"k", None),
    ]
    east.client.produce(mirror.topic, [*records, *numbered(5)])

    ferry = mirror.start(schemas={"ids": "rewrite"})

    mirror.assert_copied()
    ferry.wait_until_it_says("start like a schema's id", "pass unchanged")


def test_ids_in_keys_and_of_record_named_subjects_are_rewritten(mirror, east, west):
    west.register("local-value", avro_record("Local"))
    key, value = json.dumps("long"), json.dumps(avro_record("shop.Order", a="int"))
    key_id, value_id = (
        east.register(f"{mirror.topic}-key", key)["id"],
        east.register("shop.Order", value)["id"],
    )
    east.client.produce(mirror.topic, [Record(framed(key_id), framed(value_id))])

    mirror.start(schemas={"ids": "rewrite"})

    (copy,) = west.client.read(mirror.copy, at_least=1)
    assert copy.key == framed(
        west.registry().lookup_schema(f"{mirror.copy}-key", Schema(key, "AVRO")).schema_id
    )
    assert copy.value == framed(west.registry().lookup_schema("shop.Order", Schema(value, "AVRO")).schema_id)
    assert (copy.key, copy.value) != (framed(key_id), framed(value_id))


def test_registries_are_reached_over_tls_with_a_password_that_can_change(link, open_region, tmp_path):
    authority = Authority(tmp_path / "certificates")
    server, client = authority.issue("registry"), authority.issue("ferry")
    tls = {"certificate": server.certificate, "key": server.key, "ca": authority.certificate}
    east, west = (
        open_region(name, registry={"tls": tls, "users": {"ferry": "sesame"}}) for name in ("east", "west")
    )
    password = tmp_path / "password"
    password.write_text("hunter2")
    mirror = link(east, west)
    for cluster in mirror.clusters.values():
        cluster["registry"] |= {
            "tls": {"ca": authority.certificate, "certificate": client.certificate, "key": client.key},
            "username": "ferry",
            "password": f"${{file:{password}}}",
        }
    login = {
        "ssl.ca.location": str(authority.certificate),
        "ssl.certificate.location": str(client.key_store),
        "basic.auth.user.info": "ferry:sesame",
    }
    Avro().write(east, east.registry(**login), mirror.topic, [customer(1)])

    ferry = mirror.start()

    assert "401" in ferry.wait_for_halt("schema_missing")["halted"]["explanation"]
    password.write_text("sesame")
    assert Avro().read(west, west.registry(**login), mirror.copy, 1) == [customer(1)]
    said = ferry.log_text() + ferry.check().stdout
    assert "hunter2" not in said
    assert "sesame" not in said
