"""`ferry demo`'s topologies, as someone at a terminal uses them."""

import json
import re

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from harness.paths import cache_entry, ferry_binary
from harness.process import run
from harness.records import Record, keys, numbered
from harness.waiting import wait_for


@pytest.mark.parametrize(
    ("topology", "origin", "region", "copy"),
    [
        ("active-active", "west", "east", "west.mine"),
        ("hub", "north", "hub", "north.mine"),
        ("chain", "east", "west", "central.east.mine"),
    ],
)
def test_each_topology_carries_a_users_records(demo, topology, origin, region, copy):
    running = demo("--topology", topology, "--wan-delay", "40ms")

    running.client(origin).produce("mine", numbered(3))

    assert keys(running.client(region).read(copy, at_least=3)) == keys(numbered(3))


def test_a_region_that_is_cut_off_stalls_only_its_own_flow_and_catches_up(demo):
    running = demo("--topology", "hub")
    wait_for(lambda: set(running.states().values()) == {"running"}, "every flow to run")

    running.type("cut east")
    wait_for(lambda: running.states()["east-to-hub"] == "stalled", "the flow from east to stall")
    for region in "east", "west":
        running.client(region).produce("mine", numbered(3))

    assert len(running.client("hub").read("west.mine", at_least=3)) == 3
    assert "east.mine" not in running.client("hub").topics()
    running.type("restore east")
    assert len(running.client("hub").read("east.mine", at_least=3)) == 3


def test_a_production_file_is_rehearsed_without_its_clusters_or_secrets(demo, tmp_path):
    sasl = {"mechanism": "plain", "username": "ferry", "password": "${env:NOT_SET_HERE}"}
    clusters = {name: {"bootstrap": [f"{name}.invalid:9093"], "sasl": sasl} for name in ("paris", "oslo")}
    flows = [{"from": "paris", "to": "oslo", "naming": "same", "replication_factor": 3}]
    (tmp_path / "ferry.yaml").write_text(json.dumps({"clusters": clusters, "flows": flows}))

    running = demo("--topology", tmp_path / "ferry.yaml")

    assert running.client("oslo").read("orders", at_least=1)


def test_a_file_with_schemas_gets_a_registry_in_each_region(demo, tmp_path):
    (tmp_path / "ferry.yaml").write_text(
        json.dumps({"flows": [{"from": "paris", "to": "oslo", "schemas": True}]})
    )
    running = demo("--topology", tmp_path / "ferry.yaml")
    paris, oslo = (
        SchemaRegistryClient({"url": running.find(rf"registry of {name} is at (\S+)\.$")})
        for name in ("paris", "oslo")
    )

    given = paris.register_schema("mine-value", Schema('"long"', "AVRO"))
    running.client("paris").produce("mine", [Record(None, b"\0" + given.to_bytes(4) + b"\2")])

    assert running.client("oslo").read("paris.mine", at_least=1)
    assert oslo.get_latest_version("paris.mine-value").schema_id == given


def test_an_unknown_topology_is_answered_with_the_known_ones():
    refusal = run([ferry_binary(), "demo", "--topology", "star"], check=False)

    assert refusal.returncode == 2
    assert "active-active" in refusal.stderr


@pytest.mark.parametrize("brokers", ["1", "3"])
def test_the_tour_loses_a_region_and_accounts_for_every_order(brokers):
    with cache_entry("demo"):
        told = run([ferry_binary(), "demo", "--tour", "--brokers", brokers]).stdout

    for command in "drill", "failover east-to-west --force", "rescue", "failback", "verify":
        assert f"$ ferry {command}" in told
    assert "240 records stranded" in told
    assert re.findall(r"(\d+) orders, (\d+) of them more than once", told) == [("3120", "0")] * 3


def test_a_region_of_three_brokers_loses_one_and_gets_it_back(demo):
    running = demo("--brokers", "3")
    east, west = running.client("east"), running.client("west")
    east.create_topic("mine", replicas=[[1, 2, 0]])

    running.type("kill east 1")
    running.find("(Broker 1 of east is dead)")
    east.produce("mine", numbered(3))

    assert len(west.read("east.mine", at_least=3)) == 3
    running.type("start east 1")
    wait_for(lambda: len(east.partitions("mine")[0].isrs) == 3, "the broker to be in sync again")
    assert running.stop() == 0
