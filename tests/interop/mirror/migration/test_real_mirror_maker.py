"""From the real MirrorMaker 2 to ferry, with one file, and back."""

import pytest

from harness.apache.cluster import ApacheKafka
from harness.apache.settings import write_properties
from harness.cluster import START_SECONDS
from harness.lending import borrow
from harness.load import Load
from harness.migration import IDENTITY, ONE_REPLICA, Successor, hand_back, mirror_maker
from harness.records import assert_same_records, numbered
from harness.waiting import wait_for


class Site:
    def __init__(self, name, east, west, folder, version, more):
        self.east, self.west = east.client, west.client
        self.source, self.target = f"{name}-a", f"{name}-b"
        self.flow = f"{self.source}-to-{self.target}"
        self.prefix = "" if "replication.policy.class" in more else f"{self.source}."
        self.properties = {
            "clusters": f"{self.source}, {self.target}",
            f"{self.source}.bootstrap.servers": east.bootstrap,
            f"{self.target}.bootstrap.servers": west.bootstrap,
            f"{self.source}->{self.target}.enabled": "true",
            f"{self.target}->{self.source}.emit.heartbeats.enabled": "false",  # One worker is enough.
            f"{self.target}.plugin.discovery": "service_load",
            "topics": f"{name}-.*",
            "groups": f"{name}.*",
            **ONE_REPLICA,
            **{key.replace("TARGET", self.target): value for key, value in more.items()},
        }
        self.ferry = Successor(folder, self.properties, "--mirrormaker-version", version[0])
        self.old = mirror_maker(self.ferry.config_file, version)

    def copied(self, topic):
        return min(self.west.end_offsets(self.prefix + topic), default=0)

    def wait_for_more(self, topic, mirror):
        enough = self.copied(topic) + 100

        def has_grown():
            mirror.check_running()
            return self.copied(topic) >= enough

        wait_for(has_grown, f"more of {topic}", seconds=START_SECONDS)

    def assert_copied_once(self, topic):
        originals = self.east.read(topic)
        assert_same_records(self.west.read(self.prefix + topic, at_least=len(originals)), originals, topic)


@pytest.fixture
def site(unique, apache_kafka, tmp_path, stack, show_log):
    def make(version, more):
        made = Site(unique, apache_kafka, borrow("apache-west", ApacheKafka), tmp_path, version, more)
        for process in made.ferry, made.old:
            stack.callback(process.kill)
            show_log(process)
        return made

    return make


@pytest.mark.parametrize(
    ("version", "end", "more"),
    [
        pytest.param("4.1.1", "kill", {"TARGET.offset.flush.interval.ms": 5000}, id="4.1.1-killed"),
        pytest.param("3.9.1", "stop", {"replication.policy.class": IDENTITY}, id="3.9.1-stopped-identity"),
    ],
)
def test_switch_under_load_and_back(site, unique, version, end, more):
    site = site(version, more)
    topic = f"{unique}-orders"
    offsets = f"mm2-offsets.{site.source}.internal"
    site.east.create_topic(topic, 3)
    with Load(site.east) as load:
        load.plain(topic)
        site.old.start()
        site.wait_for_more(topic, site.old)
        if end == "kill":
            wait_for(
                lambda: any(topic.encode() in each.key for each in site.west.read(offsets)),
                "a saved position",
            )
            site.wait_for_more(topic, site.old)
        getattr(site.old, end)()

        wait_for(lambda: "still copies" not in site.ferry.check().stdout, "its worker to be missed")
        assert site.ferry.check().stdout.count("would take over at offset") >= 3
        site.ferry.start_and_listen()
        site.ferry.wait_for_state("running")
        site.wait_for_more(topic, site.ferry)
        assert site.ferry.status()["incidents"] == []

        handed = hand_back(site.ferry, site.flow, "--yes")
        assert handed.returncode == 0, handed.stderr
        site.old.start()
        site.wait_for_more(topic, site.old)

    site.assert_copied_once(topic)
    partitions_by_key = {}
    for each in site.west.read(offsets):
        assert partitions_by_key.setdefault(each.key, each.partition) == each.partition


def test_topic_by_topic(site, unique):
    site = site(
        "4.1.1",
        {
            "sync.group.offsets.enabled": "true",
            "sync.group.offsets.interval.seconds": 1,
            "emit.checkpoints.interval.seconds": 1,
        },
    )
    first, second = f"{unique}-first", f"{unique}-second"
    for topic in first, second:
        site.east.create_topic(topic)
        site.east.produce(topic, numbered(400))
    site.east.commit_offsets(unique, first, {0: 350})
    site.old.start()
    wait_for(
        lambda: site.west.committed(unique, site.prefix + first), "its group sync", seconds=START_SECONDS
    )

    def halts():
        rows = (each for each in site.ferry.status()["partitions"] if each["topic"] in (first, second))
        return {each["topic"]: each["halted"]["explanation"] for each in rows if each["halted"]}

    site.ferry.start_and_listen()  # Both topics are idle, so no write gives the other mirror away.
    wait_for(
        lambda: sum("MirrorMaker 2 still copies" in why for why in halts().values()) == 2, "two refusals"
    )

    narrower = site.ferry.config_file.with_name("narrower.properties")
    write_properties(narrower, site.properties | {"topics.exclude": first})

    site.old.stop()
    wait_for(lambda: all("has just stopped" in why for why in halts().values()), "the wait for a restart")
    site.old.command = mirror_maker(narrower, "4.1.1").command
    site.old.start()
    with Load(site.east) as load:
        load.plain(first)
        load.plain(second)
        site.wait_for_more(second, site.old)

        wait_for(lambda: list(halts()) == [second], "the first topic to be taken over")
        site.wait_for_more(first, site.ferry)
        assert hand_back(site.ferry, site.flow, "--topic", first, "--dry-run").returncode == 0

    for topic in first, second:
        site.assert_copied_once(topic)
    wait_for(lambda: site.west.committed(unique, site.prefix + first) == {0: 350}, "ferry's group sync")
