"""Two brokers' directories, with a flow's journals in them, and what clients read there."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.daemon import Daemon, Json
from harness.failover import Operator
from harness.ferry_broker import FerryBroker

SAMPLES = Path(__file__).parent
FLOW = "east-to-west"
TOPICS = ("orders", "prices")
GROUP = "billing"
# A sample is opened years after it was written.
_KEEP_ALL = ["--set", "log.retention.ms=-1", "--set", "offsets.retention.minutes=50000000"]


@dataclass
class Site:
    east: FerryBroker
    west: FerryBroker
    operator: Operator

    def facts(self) -> Json:
        """All that must be the same whenever the sample is opened."""
        self.operator.wait_until_synced()
        listed = self.operator.daemon.tell("operations", "list").stdout
        return {
            "east": _facts_of(self.east),
            "west": _facts_of(self.west),
            "operations": sorted(word for word in listed.split() if "-to-" in word and "/" in word),
            "translations": [self._translate(offset) for offset in range(0, 60, 7)],
        }

    def _translate(self, offset: int) -> str:
        place = ["--topic", "orders", "--partition", "0", "--offset", str(offset)]
        return self.operator.daemon.tell("translate", FLOW, *place, "--json").stdout.strip()


def _facts_of(broker: FerryBroker) -> Json:
    client = broker.client
    users: Any = client.admin.describe_user_scram_credentials()
    return {
        "cluster id": client.metadata().cluster_id,
        "offsets": {
            str(partition): offset for partition, offset in client.committed(GROUP, "orders").items()
        },
        "users": sorted(users.result()),
        "cleanup": {topic: client.configs(topic)["cleanup.policy"] for topic in TOPICS},
        "starts": client.start_offsets("orders"),
        "orders": [repr(record) for record in client.read("orders")],
        # Compaction may go on.
        "prices": sorted({record.key: repr(record) for record in client.read("prices")}.values()),
    }


def broker_in(folder: Path, region: str) -> FerryBroker:
    """With a node for each directory that is there."""
    nodes = len(list((folder / region).glob("data/node*")))
    return FerryBroker(folder / region, nodes=max(nodes, 1), arguments=_KEEP_ALL)


@contextmanager
def running(folder: Path) -> Iterator[Site]:
    """On what the folder holds. Everything is killed at the end, so a sample also has logs to recover."""
    with ExitStack() as stack:
        east, west = (stack.enter_context(broker_in(folder, region)) for region in ("east", "west"))
        config = {
            "clusters": {"east": {"bootstrap": east.bootstrap}, "west": {"bootstrap": west.bootstrap}},
            "flows": [{"from": "east", "to": "west", "naming": "same"}],
        }
        daemon = Daemon(folder / "ferry", config)
        stack.callback(daemon.kill)
        daemon.start_and_listen()
        yield Site(east, west, Operator(daemon, FLOW))
