"""A Kafka Streams application with state, under unchanged names."""

import itertools

import pytest

from harness.apache.java import compile_java, java_command
from harness.failover import Operator, findings
from harness.frames import MESSAGES, ask
from harness.paths import ROOT
from harness.process import Process
from harness.records import Record
from harness.waiting import DEADLINE_SECONDS

pytestmark = pytest.mark.java

WORDS = [f"word{number}".encode() for number in range(5)]
TURNS = 20


class Counter:
    """Each start has an empty state directory: the old one's offsets are those of the other cluster."""

    def __init__(self, name, folder, launch):
        self.name = name
        self.fed = 0
        self._folder = folder
        self._launch = launch
        self._starts = itertools.count()
        self._classes = compile_java(
            [ROOT / "tests/interop/broker/clients/java/CountingApplication.java"], folder / "classes"
        )

    def start(self, cluster):
        state = self._folder / f"state-{next(self._starts)}"
        command = java_command(
            "CountingApplication", cluster.bootstrap, self.name, state, more_classes=self._classes
        )
        self._process = self._launch(Process(command, self._folder / "streams.log"))
        self._cluster = cluster

    def feed(self):
        self._cluster.client.produce(
            f"{self.name}-in", [Record(None, word, turn % 2) for turn in range(TURNS) for word in WORDS]
        )
        self.fed += TURNS

    def stop(self):
        self._process.stop()
        # Kafka Streams does not leave its group. Otherwise the failover waits for the session to end.
        member = MESSAGES["LeaveGroupRequest"].MemberIdentity(member_id="", group_instance_id="only-1")
        ask(self._cluster.ports[0], "LeaveGroup", 4, group_id=self.name, members=[member])

    def assert_counted_once(self):
        counts = self._cluster.client.read(
            f"{self.name}-out", at_least=self.fed * len(WORDS), seconds=2 * DEADLINE_SECONDS
        )
        for word in WORDS:
            assert [int(each.value) for each in counts if each.key == word] == list(range(1, self.fed + 1))


def test_its_counts_stay_exact_through_five_round_trips_and_a_forced_failover(mirror, tmp_path, launch):
    wan = mirror.proxy("east")
    mirror.source.client.create_topic(f"{mirror.name}-in", 2)
    mirror.source.client.create_topic(f"{mirror.name}-out")
    operator = Operator(mirror.start(naming="same", fence_hold="0s"), mirror.name)
    counter = Counter(mirror.name, tmp_path, launch)

    for command, cluster in [("failover", mirror.source), ("failback", mirror.target)] * 5:
        counter.start(cluster)
        counter.feed()
        counter.assert_counted_once()
        counter.feed()  # The fence meets it at work.
        operation = operator.begin(command, "--timeout", "5m")
        operator.wait_for_step(operation, "fence", "done")
        counter.stop()
        assert not findings(operator.end_of(operation), "warning", "blocker")

    counter.start(mirror.source)
    counter.feed()
    counter.assert_counted_once()
    operator.wait_until_synced()
    wan.close()
    operator.run("failover", "--force")
    counter.stop()

    counter.start(mirror.target)
    counter.feed()
    counter.assert_counted_once()
