"""A cluster made of `ferry broker`."""

import threading
import urllib.request
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from harness.cluster import Cluster
from harness.paths import ferry_binary
from harness.ports import address, free_port
from harness.process import Process
from harness.waiting import DEADLINE_SECONDS, wait_for


class FerryBroker(Cluster):
    """One node that runs alone, or several that all vote. Node n is then in the rack `rackN`."""

    def __init__(self, folder: Path, *, nodes: int = 1, arguments: Sequence[str] = ()) -> None:
        super().__init__(folder, [free_port() for _ in range(nodes)])
        self.all_pages = [address(free_port()) for _ in self.ports]
        self.pages = self.all_pages[0]
        self.voters = ",".join(f"{node}@{address(free_port())}" for node in range(nodes))
        self.nodes = [
            Process([*self._command(node), *arguments], folder / f"node{node}.log") for node in range(nodes)
        ]

    def _command(self, node: int) -> list[str | Path]:
        command: list[str | Path] = [ferry_binary(), "broker", "--data", self.data_folder(node)]
        command += ["--listen", address(self.ports[node]), "--http", self.all_pages[node]]
        if len(self.ports) > 1:
            command += ["--node-id", str(node), "--voters", self.voters, "--set", f"broker.rack=rack{node}"]
        return command

    def _prepare(self) -> None:
        for node in range(len(self.nodes)):
            self.data_folder(node).mkdir(parents=True, exist_ok=True)

    def _is_whole(self) -> bool:
        # A node that was killed is listed until it is fenced, and serves its pages only once it is back.
        return super()._is_whole() and (len(self.nodes) == 1 or all(map(_is_ready, self.all_pages)))

    def metric(self, name: str, *label_values: str) -> float:
        """The sum over the nodes that run."""
        if len(self.ports) == 1:
            return scrape(self.pages)[name, *label_values]
        pages = (each for each, node in zip(self.all_pages, self.nodes, strict=True) if node.running)
        return sum(scrape(each)[name, *label_values] for each in pages)

    def wait_until_in_sync(self) -> None:
        gaps = ("ferry_broker_under_replicated_partitions", "ferry_broker_leaderless_partitions")
        wait_for(lambda: not any(map(self.metric, gaps)), "every replica to be in sync", retrying=(OSError,))

    def roll(self) -> None:
        """Restarts one node after another, as an upgrade would."""
        for node, pages in zip(self.nodes, self.all_pages, strict=True):
            self.wait_until_in_sync()
            if node.stop() != 0:
                node.check_running()
            node.start()
            wait_for(partial(_is_ready, pages), "the node to be back")
        self.wait_until_in_sync()

    @contextmanager
    def rolling(self) -> Iterator[None]:
        """Rolls a cluster at least once, and for as long as the block lasts. A lone node is left alone."""
        is_over = threading.Event()

        def keep_rolling() -> None:
            while len(self.nodes) > 1:
                self.roll()
                if is_over.wait(1):
                    return

        with ThreadPoolExecutor(1) as background:
            rolls = background.submit(keep_rolling)
            try:
                yield
            finally:
                is_over.set()
            rolls.result()


def _get(pages: str, path: str) -> str:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{pages}/{path}", timeout=DEADLINE_SECONDS) as reply:
        return str(reply.read().decode())


def _is_ready(pages: str) -> bool:
    try:
        return _get(pages, "readyz") == "ok\n"
    except OSError:
        return False


def scrape(pages: str) -> dict[tuple[str, ...], float]:
    """Each sample by its name and the values of its labels."""
    families = text_string_to_metric_families(_get(pages, "metrics"))
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}
