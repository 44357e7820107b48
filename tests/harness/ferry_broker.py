"""A cluster made of `ferry broker`."""

from collections.abc import Sequence
from pathlib import Path

from harness.cluster import Cluster
from harness.paths import ferry_binary
from harness.ports import free_port
from harness.process import Process


class FerryBroker(Cluster):
    def __init__(self, folder: Path, *, arguments: Sequence[str] = ()) -> None:
        super().__init__(folder, [free_port()])
        place: list[str | Path] = ["--data", self.data_folder(), "--listen", self.bootstrap]
        self.nodes = [Process([ferry_binary(), "broker", *place, *arguments], folder / "node0.log")]

    def _prepare(self) -> None:
        self.data_folder().mkdir(parents=True, exist_ok=True)
