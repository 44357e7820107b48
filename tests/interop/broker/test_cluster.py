"""Several nodes: what they do when one is lost, comes back, joins, or is set up wrongly."""

import shutil
from contextlib import closing

import pytest
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from harness.ferry_broker import scrape
from harness.frames import stored_batches
from harness.paths import ferry_binary
from harness.ports import address, free_port
from harness.process import run
from harness.records import assert_same_records, keys, numbered
from harness.waiting import wait_for

TWO_IN_SYNC = {"min.insync.replicas": 2}


@pytest.fixture
def trio(start_broker):
    """With the topic `orders`, whose one partition node 0 leads."""
    cluster = start_broker(nodes=3, settings={"replica.lag.time.max.ms": 2000})
    cluster.client.create_topic("orders", configs=TWO_IN_SYNC, replicas=[[0, 1, 2]])
    return cluster


def wait_for_state(cluster, is_wanted, topic="orders"):
    def found():
        state = cluster.client.metadata(seconds=1).topics[topic].partitions[0]
        return is_wanted(state) and state

    return wait_for(found, f"a change of {topic}", retrying=(KafkaException,))


def log_bytes(cluster, node):
    return b"".join(path.read_bytes() for path in sorted(cluster.data_folder(node).glob("orders-0/*.log")))


def add_broker(cluster, start_process, node_id):
    """One without a vote."""
    place = ["--data", cluster.data_folder(node_id), "--listen", address(free_port())]
    peers = ["--voters", cluster.voters, "--cluster-listen", address(free_port())]
    process = start_process(
        f"node{node_id}", [ferry_binary(), "broker", "--node-id", str(node_id), *place, *peers]
    )
    wait_for(lambda: "is ready" in process.log_text(), f"node {node_id}")
    return process


def test_a_killed_leader_is_replaced_and_catches_up_byte_for_byte(trio):
    trio.client.produce("orders", numbered(100))
    trio.client.commit_offsets("billing", "orders", {0: 40})

    trio.nodes[0].kill()
    assert wait_for_state(trio, lambda state: state.leader > 0).isrs == [1, 2]
    trio.client.produce("orders", numbered(100, first=100))

    assert keys(trio.client.read("orders")) == keys(numbered(200))
    assert trio.client.committed("billing", "orders") == {0: 40}
    wait_for(lambda: trio.metric("ferry_broker_active_controller") == 1, "one controller")
    assert trio.metric("ferry_broker_under_replicated_partitions") > 0
    trio.start()
    trio.wait_until_in_sync()
    assert log_bytes(trio, 0) == log_bytes(trio, 1) == log_bytes(trio, 2)


def test_a_deposed_leader_drops_what_only_it_had(trio):
    trio.client.produce("orders", numbered(10))
    producer = trio.client.producer({"acks": 1, "enable.idempotence": False})
    producer.list_topics("orders", timeout=60)
    for node in trio.nodes[1:]:
        node.kill()
    producer.produce("orders", b"never committed", partition=0)
    assert producer.flush(60) == 0
    assert b"never committed" in log_bytes(trio, 0)

    trio.nodes[0].kill()
    for node in trio.nodes[1:]:
        node.start()
    wait_for_state(trio, lambda state: state.leader > 0)
    trio.client.produce("orders", numbered(10, first=10))
    trio.start()
    trio.wait_until_in_sync()

    assert keys(trio.client.read("orders")) == keys(numbered(20))
    assert log_bytes(trio, 0) == log_bytes(trio, 1)


def test_too_few_replicas_refuse_writes_and_none_leaves_no_leader(trio):
    trio.client.create_topic("pair", configs=TWO_IN_SYNC, replicas=[[0, 1]])
    trio.client.create_topic("single", replicas=[[1]])

    assert trio.nodes[1].stop() == 0
    wait_for_state(trio, lambda state: state.isrs == [0], "pair")

    with pytest.raises(KafkaException) as refusal:
        trio.client.produce("pair", numbered(1), {"retries": 0})
    assert refusal.value.args[0].code() == KafkaError.NOT_ENOUGH_REPLICAS
    assert trio.metric("ferry_broker_under_minimum_partitions") == 1
    wait_for(lambda: trio.metric("ferry_broker_leaderless_partitions") == 1, "the controller's count")


def test_a_replica_that_is_behind_leads_only_if_the_topic_allows_it(trio):
    trio.client.create_topic("pair", replicas=[[0, 1]])
    trio.client.produce("pair", numbered(5))
    trio.nodes[1].stop()
    trio.client.produce("pair", numbered(5, first=5))
    trio.nodes[0].stop()
    trio.nodes[1].start()
    wait_for(lambda: trio.nodes[1].log_text().count("is ready") == 2, "node 1")
    wait_for_state(trio, lambda state: state.leader == -1, "pair")

    trio.client.set_configs("pair", {"unclean.leader.election.enable": "true"})

    wait_for_state(trio, lambda state: state.leader == 1, "pair")
    assert keys(trio.client.read("pair")) == keys(numbered(5))


def test_a_leader_that_comes_back_with_an_empty_disk_costs_nothing(trio):
    trio.client.produce("orders", numbered(100))
    before = trio.client.read("orders")

    trio.nodes[0].kill()
    shutil.rmtree(trio.data_folder(0))
    trio.start()
    trio.wait_until_in_sync()

    assert_same_records(trio.client.read("orders"), before)
    assert log_bytes(trio, 0) == log_bytes(trio, 1)


def test_a_follower_that_missed_deleted_records_starts_where_the_leader_does(trio):
    trio.nodes[2].stop()
    for first in 0, 10:
        trio.client.produce("orders", numbered(10, first=first))
    trio.client.delete_records("orders", 10)

    trio.start()
    trio.wait_until_in_sync()

    assert log_bytes(trio, 2) == bytes(stored_batches(trio, "orders")[-1].whole)


def test_a_consumer_with_a_rack_is_served_there(trio):
    trio.client.produce("orders", numbered(100))
    with closing(trio.client.consumer({"client.rack": "rack2"})) as consumer:
        consumer.assign([TopicPartition("orders", 0, 0)])
        assert len(consumer.consume(100, 60)) == 100

    served = [scrape(pages)["ferry_broker_records_out_total", "orders"] for pages in trio.all_pages]
    assert served == [0, 0, 100]


def test_a_groups_lag_is_reported_once_whichever_node_leads(trio):
    trio.client.create_topic("spread", replicas=[[0, 1, 2], [1, 2, 0], [2, 0, 1]])
    trio.client.produce("spread", numbered(30, partitions=3))
    trio.client.commit_offsets("billing", "spread", {0: 4, 1: 4, 2: 4})

    def lags():
        pages = map(scrape, trio.all_pages)
        return [lag for page in pages for key, lag in page.items() if key[0].endswith("group_lag_records")]

    wait_for(lambda: lags() == [6, 6, 6], "the lag of each partition")


def test_a_broker_without_a_vote_joins_and_holds_replicas(trio, start_process):
    add_broker(trio, start_process, 3)
    trio.client.create_topic("wide", replicas=[[3, 0]])
    trio.client.produce("wide", numbered(10))

    assert keys(trio.client.read("wide")) == keys(numbered(10))


def test_a_node_that_is_only_a_controller_is_no_broker(start_process, tmp_path):
    voters = ["--voters", f"7@{address(free_port())}"]
    command = [ferry_binary(), "broker", *voters, "--data"]
    start_process("controller", [*command, tmp_path / "c", "--node-id", "7", "--controller-only"])
    port = free_port()
    place = ["--listen", address(port), "--cluster-listen", address(free_port())]
    start_process("broker", [*command, tmp_path / "b", *place]).wait_until_listening(port)

    assert " 1 brokers:" in run(["kcat", "-L", "-m", "60", "-b", address(port)]).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--voters localhost:9093", "Write ID@HOST:PORT"),
        ("--voters 0@0.0.0.0:9093", "cannot connect to 0.0.0.0:9093"),
        ("--voters 0@127.0.0.1:1,0@127.0.0.1:2", "repeats the id"),
        ("--voters 1@127.0.0.1:1", "node 0 is not among the voters"),
        ("--controller-only", "give --voters"),
        ("--voters " + ",".join(f"{n}@127.0.0.1:{n + 1}" for n in range(10)), "at most 9 voters"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(tmp_path, arguments, words):
    done = run([ferry_binary(), "broker", "--data", tmp_path, *arguments.split()], check=False)
    assert done.returncode != 0
    assert words in done.stderr


def test_a_directory_stays_with_its_kind_of_broker(trio, start_broker):
    alone = start_broker("alone")
    alone.client.create_topic("orders")
    alone.kill()
    trio.kill()
    command = [ferry_binary(), "broker", "--listen", "127.0.0.1:0", "--data"]

    assert "Give it its --voters" in run([*command, trio.data_folder()], check=False).stderr
    assert "ran alone" in run([*command, alone.data_folder(), "--voters", trio.voters], check=False).stderr
