"""One test's flow from `east` to `west`, with topics of its own."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness.client import Settings
from harness.cluster import Cluster
from harness.daemon import Daemon, Json
from harness.process import Process
from harness.proxy import Proxy
from harness.records import Record, assert_same_records, numbered

JOURNAL_PARTITIONS = 5  # With the default number of lanes.


class Mirror:
    """Change `clusters` and `flow`, which are parts of the configuration, before start()."""

    def __init__(
        self,
        source: Cluster,
        target: Cluster,
        name: str,
        folder: Path,
        stack: ExitStack,
        show_log: Callable[[Process], None],
    ) -> None:
        self.source = source
        self.target = target
        self.name = name
        self.topic = f"{name}-orders"  # Methods that take a topic default to this one.
        self.copy = f"east.{self.topic}"
        self.journal = f"__ferry.{name}"
        self.clusters: dict[str, Json] = {
            "east": {"bootstrap": source.bootstrap.split(",")},
            "west": {"bootstrap": target.bootstrap.split(",")},
        }
        self.flow: Json = {
            "name": name,
            "from": "east",
            "to": "west",
            "topics": [f"{name}-.*"],
            "groups": [f"{name}.*"],
        }
        self.more_flows: list[Json] = []
        self._folder = folder
        self._stack = stack
        self._show_log = show_log
        self._instances = 0
        self._written = 0

    def instance(self, *arguments: str, **flow: Any) -> Daemon:
        """A new one that is not yet started."""
        self._instances += 1
        config = {"clusters": self.clusters, "flows": [self.flow | flow, *self.more_flows]}
        daemon = Daemon(self._folder / f"{self.name}-{self._instances}", config, *arguments)
        self._stack.callback(daemon.kill)
        self._show_log(daemon)
        return daemon

    def start(self, **flow: Any) -> Daemon:
        daemon = self.instance(**flow)
        daemon.start_and_listen()
        return daemon

    def proxy(self, alias: str, ports: list[int] | None = None, *, advertise: bool = True) -> Proxy:
        """Instances made from now on reach that cluster through it. The test's own clients do not."""
        cluster = self.source if alias == "east" else self.target
        proxy = self._stack.enter_context(Proxy(ports or cluster.ports, advertise=advertise))
        self.clusters[alias]["bootstrap"] = [proxy.bootstrap]
        return proxy

    def create(self, partitions: int = 1, configs: Settings | None = None, *, records: int = 0) -> None:
        self.source.client.create_topic(self.topic, partitions, configs)
        if records:
            self.write(records)

    def write(self, count: int, topic: str | None = None, **shape: Any) -> None:
        """Adds records with new keys to the source, by default over all partitions."""
        topic = topic or self.topic
        shape.setdefault("partitions", len(self.source.client.partitions(topic)))
        self.source.client.produce(topic, numbered(count, first=self._written, **shape))
        self._written += count

    def originals(self, topic: str | None = None) -> list[Record]:
        return self.source.client.read(topic or self.topic)

    def assert_copied(self, topic: str | None = None, *, copy: str | None = None) -> list[Record]:
        """Waits until the copy has as many records as the source, demands that they are equal, gives them."""
        records = self.originals(topic)
        assert records, "an empty topic proves nothing"
        self.assert_copy_holds(records, copy or f"east.{topic or self.topic}")
        return records

    def assert_copy_holds(self, records: list[Record], copy: str | None = None) -> None:
        """`records` may be in order of time. A repeat that follows them shows only at the next call."""
        copy = copy or self.copy
        self.target.client.wait_for_topic(copy, max((record.partition for record in records), default=0) + 1)
        found = self.target.client.read(copy, at_least=len(records))
        assert_same_records(found, sorted(records, key=lambda record: record.partition), copy)

    def assert_goes_on(self) -> None:
        """New records arrive, and all before them are there once."""
        self.write(12)
        self.assert_copied()
