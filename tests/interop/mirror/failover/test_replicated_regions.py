"""Ferry between two regions of three `ferry broker` nodes."""

from collections import Counter

import pytest

from harness.client import send
from harness.failover import Operator, held
from harness.ferry_broker import FerryBroker, scrape
from harness.records import Record
from harness.waiting import wait_for


@pytest.fixture
def regions(between, stack, tmp_path, show_log):
    two_in_sync = ["--set", "min.insync.replicas=2"]
    east, west = (
        stack.enter_context(FerryBroker(tmp_path / name, nodes=3, arguments=two_in_sync))
        for name in ("east", "west")
    )
    for node in east.nodes + west.nodes:
        show_log(node)
    return between(east, west)


def assert_each_once(client, topic, shop):
    wait_for(lambda: set(shop.acknowledged) <= set(held(client, topic)), f"every order to be in {topic}")
    found = Counter(held(client, topic))
    assert set(found.values()) == {1}
    assert set(found) <= {*shop.acknowledged, *shop.doubtful}


def test_active_active_keeps_every_record_once_through_kills_in_a_failover(regions, open_shop):
    east, west, topic = regions.source, regions.target, regions.topic
    regions.more_flows = [regions.flow | {"name": f"{regions.name}-back", "from": "west", "to": "east"}]
    in_east, in_west = open_shop(regions), open_shop(regions)
    for cluster in east, west:
        cluster.client.create_topic(topic, 3)
    instances = [regions.start(), regions.start()]
    operator = Operator(instances[0], regions.name)
    for shop, cluster in (in_east, east), (in_west, west):
        shop.start_producers(cluster.client)
        shop.wait_for_business(processed=False)
    west.client.read(regions.copy, at_least=1)
    # An open transaction keeps the failover in its drain, so that the kills fall inside it.
    slow = east.client.transactional_producer("slow")
    slow.begin_transaction()
    send(slow, topic, [Record(b"slow", b"")])

    operation = operator.begin("failover")
    operator.wait_for_step(operation, "drain")
    east.nodes[east.client.partitions(topic)[0].leader].kill()
    west.nodes[west.client.partitions(regions.copy)[0].leader].kill()
    for instance in instances:
        instance.kill()
        instance.start_and_listen()
    slow.commit_transaction(60)
    in_east.acknowledged.append(b"slow")
    operator.end_of(operation)

    in_west.wait_for_business(processed=False)
    for shop, cluster in (in_east, east), (in_west, west):
        cluster.start()
        shop.stop_producers()
    for client, name in (east.client, topic), (west.client, regions.copy):
        assert_each_once(client, name, in_east)
    for client, name in (west.client, topic), (east.client, f"west.{topic}"):
        assert_each_once(client, name, in_west)


def test_with_a_rack_it_reads_from_the_follower_there_and_outlives_it(regions):
    east = regions.source
    east.client.create_topic(regions.topic, replicas=[[0, 1, 2]])
    regions.write(50)
    regions.clusters["east"]["rack"] = "rack2"

    ferry = regions.start()
    regions.assert_copied()

    assert scrape(east.all_pages[2])["ferry_broker_records_out_total", regions.topic] >= 50
    ferry.wait_for_status(lambda flow: flow["lag_seconds"] is not None and flow["lag_records"] == 0, "no lag")
    east.nodes[2].kill()
    regions.assert_goes_on()
