"""A cluster made of `ferry broker`."""

import urllib.request
from collections.abc import Sequence
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from harness.cluster import Cluster
from harness.paths import ferry_binary
from harness.ports import address, free_port
from harness.process import Process
from harness.waiting import DEADLINE_SECONDS


class FerryBroker(Cluster):
    def __init__(self, folder: Path, *, arguments: Sequence[str] = ()) -> None:
        super().__init__(folder, [free_port()])
        self.pages = address(free_port())
        place: list[str | Path] = [
            "--data",
            self.data_folder(),
            "--listen",
            self.bootstrap,
            "--http",
            self.pages,
        ]
        self.nodes = [Process([ferry_binary(), "broker", *place, *arguments], folder / "node0.log")]

    def _prepare(self) -> None:
        self.data_folder().mkdir(parents=True, exist_ok=True)

    def metric(self, name: str, *label_values: str) -> float:
        return scrape(self.pages)[name, *label_values]


def scrape(pages: str) -> dict[tuple[str, ...], float]:
    """Each sample by its name and the values of its labels."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{pages}/metrics", timeout=DEADLINE_SECONDS) as reply:
        families = text_string_to_metric_families(reply.read().decode())
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}
