"""Kafka's own tools for leaders, reassignment and the quorum, unchanged, on three nodes."""

import json
import re

import pytest

from harness.apache.java import java_command
from harness.process import run
from harness.records import assert_same_records, numbered
from harness.waiting import wait_for

pytestmark = pytest.mark.java


@pytest.fixture
def node_count():
    return 3


def test_topics_and_leader_election(broker, unique, tool):
    tool("topics", f"--create --topic {unique} --partitions 3 --replication-factor 3")
    assert {each.leader for each in broker.client.partitions(unique).values()} == {0, 1, 2}

    broker.nodes[1].stop()
    described = tool("topics", f"--describe --topic {unique} --under-replicated-partitions")
    assert len(re.findall(r"Isr: (0,2|2,0)\s", described)) == 3
    broker.start()
    broker.wait_until_in_sync()

    assert "Successfully completed" in tool(
        "leader-election", "--election-type preferred --all-topic-partitions"
    )
    wait_for(
        lambda: all(each.leader == each.replicas[0] for each in broker.client.partitions(unique).values()),
        "the preferred leaders",
    )


def plan_for(topic, replicas, folder):
    plan = folder / "plan.json"
    plan.write_text(
        json.dumps({"version": 1, "partitions": [{"topic": topic, "partition": 0, "replicas": replicas}]})
    )
    return plan


def test_reassignment(broker, unique, tool, tmp_path):
    broker.client.create_topic(unique, replicas=[[0, 1]])
    broker.client.produce(unique, numbered(100))
    before = broker.client.read(unique)
    plan = plan_for(unique, [2], tmp_path)

    tool("reassign-partitions", f"--reassignment-json-file {plan} --execute --throttle 100000000")
    wait_for(lambda: broker.client.partitions(unique)[0].replicas == [2], "the move")

    assert "is completed" in tool("reassign-partitions", f"--reassignment-json-file {plan} --verify")
    assert_same_records(broker.client.read(unique), before)
    wait_for(lambda: not (broker.data_folder(0) / f"{unique}-0").exists(), "the old replica to go")


def test_a_reassignment_can_be_kept_from_changing_the_replication_factor(broker, unique, tmp_path):
    broker.client.create_topic(unique, replicas=[[0, 1]])
    plan = plan_for(unique, [2], tmp_path)
    arguments = ["--reassignment-json-file", plan, "--execute", "--disallow-replication-factor-change"]

    done = run(
        java_command("reassign-partitions", "--bootstrap-server", broker.bootstrap, *arguments), check=False
    )

    assert "would change the replication factor" in done.stdout + done.stderr
    assert broker.client.partitions(unique)[0].replicas == [0, 1]


def test_metadata_quorum(tool):
    status = tool("metadata-quorum", "describe --status")
    assert re.search(r"LeaderId:\s+[012]\n", status)
    assert re.findall(r'"id": (\d)', status) == ["0", "1", "2"]

    rows = [line.split() for line in tool("metadata-quorum", "describe --replication").splitlines()[1:]]
    assert sorted(row[-1] for row in rows) == ["Follower", "Follower", "Leader"]
