"""Several flows together. Nothing loops, and nothing arrives twice."""

import itertools
import json
import random
from contextlib import ExitStack

import pytest

from harness.daemon import Daemon
from harness.load import Load
from harness.records import assert_same_records, numbered
from harness.waiting import wait_for


@pytest.fixture
def deploy(unique, stack, tmp_path, show_log):
    """Starts a process with flows given as pairs of aliases. With `into`, only those to that cluster run."""
    folders = itertools.count()

    def start(clusters, pairs, *, into=None, **flow):
        shared = {"topics": [f".*{unique}-.*"], "groups": [f"{unique}.*"], "lanes": 1, **flow}
        flows = [
            {"name": f"{unique}-{source}-to-{target}", "from": source, "to": target, **shared}
            for source, target in pairs
        ]
        addresses = {alias: {"bootstrap": [cluster.bootstrap]} for alias, cluster in clusters.items()}
        arguments = ["--into", into] if into else []
        ferry = Daemon(tmp_path / str(next(folders)), {"clusters": addresses, "flows": flows}, *arguments)
        stack.callback(ferry.kill)
        show_log(ferry)
        ferry.start_and_listen()
        return ferry

    return start


def fill(cluster, topic, label):
    if topic not in cluster.client.topics():
        cluster.client.create_topic(topic)
    cluster.client.produce(topic, numbered(5, label=label))


def assert_mirrored(source, topic, target, copy):
    originals = source.client.read(topic)
    assert_same_records(target.client.read(copy, at_least=len(originals)), originals, copy)


def let_topics_be_found(unique, source, target, prefix):
    """New topics are copied twice over, so any topic that was going to loop has done so."""
    for _ in range(2):
        topic = f"{unique}-witness-{random.randrange(10**6)}"
        fill(source, topic, "witness")
        assert_mirrored(source, topic, target, f"{prefix}.{topic}")


def names_like(topic, cluster):
    return {name for name in cluster.client.topics() if name.endswith(topic)}


def test_two_sites_that_each_call_the_other_remote_pile_up_no_prefixes(deploy, unique, east, west):
    topic = f"{unique}-orders"
    fill(east, topic, "east")
    fill(west, topic, "west")

    deploy({"remote": east, "local": west}, [("remote", "local")])
    deploy({"remote": west, "local": east}, [("remote", "local")])

    for source, target in (east, west), (west, east):
        assert_mirrored(source, topic, target, f"remote.{topic}")
        let_topics_be_found(unique, source, target, "remote")
    assert names_like(topic, east) == names_like(topic, west) == {topic, f"remote.{topic}"}


def test_unchanged_names_both_ways_send_nothing_back(deploy, unique, east, west):
    topic, clusters = f"{unique}-orders", {"east": east, "west": west}
    replicators = [deploy(clusters, [pair], naming="same") for pair in itertools.permutations(clusters)]
    for ferry in replicators:
        ferry.wait_for_state("running")
    labels = ["first-"]
    fill(east, topic, "first-")
    assert_mirrored(east, topic, west, topic)

    for round_number in range(3):
        for alias, cluster in clusters.items():
            labels.append(f"{alias}{round_number}-")
            fill(cluster, topic, labels[-1])
        for cluster in clusters.values():
            found = cluster.client.read(topic, at_least=5 * len(labels))
            expected = [record.key for label in labels for record in numbered(5, label=label)]
            assert sorted(record.key for record in found) == sorted(expected)
        replicators[round_number % 2].kill()
        replicators[round_number % 2].start_and_listen()


@pytest.fixture
def two_way(deploy, unique, east, west):
    """East holds its records and then west's, and west holds them the other way round."""
    topic, clusters = f"{unique}-orders", {"east": east, "west": west}
    options = {"naming": "same", "follow_deleted_topics": True}
    outward, back = (deploy(clusters, [pair], **options) for pair in itertools.permutations(clusters))
    for ferry in outward, back:
        ferry.wait_for_state("running")
    east.client.create_topic(topic)
    for ferry in outward, back:
        ferry.wait_for_metric("ferry_lag_records", 0, topic=topic)
        ferry.tell("pause", ferry.status()["name"], "--yes")
    for alias, cluster in clusters.items():
        fill(cluster, topic, alias)
    for ferry in outward, back:
        ferry.tell("resume", ferry.status()["name"], "--yes")
        ferry.wait_for_metric("ferry_copied_records_total", 5)
    return topic, outward, back


def test_interleaved_origins_are_read_again_rather_than_skipped(two_way, unique):
    topic, outward, back = two_way
    place = ["--topic", topic, "--partition", "0", "--offset", "2", "--json"]

    for _ in "running", "retired":
        found = json.loads(outward.tell("translate", f"{unique}-east-to-west", *place).stdout)
        assert (found["offset"], found["exact"]) == (0, False)
        back.tell("retire", f"{unique}-west-to-east", "--yes")


def test_a_second_flow_from_the_same_source_does_not_double_a_two_way_topic(
    two_way, deploy, unique, east, west
):
    topic, outward, _ = two_way
    outward.tell("retire", f"{unique}-east-to-west", "--yes")

    successor = deploy(
        {"east": east, "west": west}, [("east", "west")], naming="same", name=f"{unique}-successor"
    )

    successor.wait_for_halt("target_not_empty")
    assert len(west.client.read(topic)) == 10


def test_a_two_way_topic_is_not_deleted_with_its_other_half(two_way, unique, east, west):
    topic, outward, back = two_way
    assert back.stop() == 0
    east.client.delete_topic(topic)
    outward.wait_for_incident("source_deleted")

    # A topic that goes one way is deleted later, and its copy goes.
    witness = f"{unique}-witness"
    fill(east, witness, "witness")
    assert_mirrored(east, witness, west, witness)
    east.client.delete_topic(witness)
    wait_for(lambda: witness not in west.client.topics(), "a deletion to be followed")

    assert len(west.client.read(topic)) == 10


def test_offsets_translate_along_a_chain(deploy, unique, east, west, north):
    topic = f"{unique}-orders"
    east.client.create_topic(topic)
    deploy({"east": east, "west": west, "north": north}, [("east", "west"), ("west", "north")])
    far_copy = f"west.east.{topic}"
    for label in "abc":
        fill(east, topic, label)
        assert_mirrored(east, topic, north, far_copy)

    east.client.commit_offsets(unique, topic, {0: 12})

    offset = wait_for(lambda: north.client.committed(unique, far_copy), "the group to arrive")[0]
    assert [each for each in north.client.read(far_copy) if each.offset >= offset] == east.client.read(topic)[
        12:
    ]


def test_a_ring_stops_before_it_closes(deploy, unique, east, west, north):
    topic = f"{unique}-orders"
    fill(east, topic, "east")

    deploy({"a": east, "b": west, "c": north}, [("a", "b"), ("b", "c"), ("c", "a")])

    assert_mirrored(east, topic, north, f"b.a.{topic}")
    let_topics_be_found(unique, north, east, "c")
    assert names_like(topic, east) == {topic}


def test_three_active_regions_under_kills_have_each_record_once(deploy, unique, east, west, north):
    topic, regions = f"{unique}-orders", {"east": east, "west": west, "north": north}
    for region in regions.values():
        region.client.create_topic(topic, 2)
    mesh = list(itertools.permutations(regions, 2))
    replicators = [deploy(regions, mesh, into=alias) for alias in regions]

    def ends_of_copies():
        return [regions[target].client.end_offsets(f"{source}.{topic}") for source, target in mesh]

    with ExitStack() as loads:
        for region in regions.values():
            loads.enter_context(Load(region.client)).plain(topic)
        for ferry in replicators * 3:
            wait_for(lambda ferry=ferry: ferry.metric("ferry_copied_records_total"), "a commit")
            ferry.kill()
            ferry.start_and_listen()

    for source, target in mesh:
        fill(regions[source], topic, "last")
        assert_mirrored(regions[source], topic, regions[target], f"{source}.{topic}")
    for ferry in replicators:
        ferry.wait_for_metric("ferry_lag_records", 0)
    ends = ends_of_copies()
    let_topics_be_found(unique, east, west, "east")
    assert ends_of_copies() == ends
    for alias, region in regions.items():
        assert names_like(topic, region) == {
            topic,
            *(f"{other}.{topic}" for other in regions if other != alias),
        }
