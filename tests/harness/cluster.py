"""What tests may do with a cluster, whichever broker it is made of."""

import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from confluent_kafka import KafkaException

from harness.client import Client
from harness.ports import address
from harness.process import Process
from harness.waiting import wait_for

START_SECONDS = 240.0


class Cluster(ABC):
    """Brokers on loopback. Node n has broker id n. As a context manager it starts, and is killed at the end.

    To kill, stop, freeze or thaw one node, use its process: `cluster.nodes[n].kill()`.
    """

    nodes: list[Process]

    def __init__(self, folder: Path, ports: list[int]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.ports = ports
        self._client: Client | None = None

    @abstractmethod
    def _prepare(self) -> None:
        """Does what must come before any node is started. What the nodes stored earlier is kept."""

    @property
    def bootstrap(self) -> str:
        """Plain listeners, comma-separated. A client there has every right."""
        return ",".join(map(address, self.ports))

    @property
    def client(self) -> Client:
        if self._client is None:
            self._client = Client(self.bootstrap)
        return self._client

    def data_folder(self, node: int = 0) -> Path:
        return self.folder / "data" / f"node{node}"

    def launch(self) -> None:
        """Starts the nodes that are down, without waiting for them."""
        self._prepare()
        for node in self.nodes:
            if not node.running:
                node.start()

    def start(self) -> None:
        """Starts the nodes that are down, thaws the frozen, and waits until all are in the cluster."""
        self.launch()
        for node in self.nodes:
            node.thaw()
        for node, port in zip(self.nodes, self.ports, strict=True):
            node.wait_until_listening(port, START_SECONDS)
        wait_for(self._is_whole, "every broker to join", seconds=START_SECONDS, retrying=(KafkaException,))

    def kill(self) -> None:
        self._client = None  # It remembers the cluster's id and topics.
        for node in self.nodes:
            node.kill()

    def wipe(self) -> None:
        """Puts an empty cluster with another id at the same addresses."""
        self.kill()
        shutil.rmtree(self.folder / "data")
        self.start()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def __getstate__(self) -> dict[str, object]:
        """Another process gets the addresses, but no hold on the nodes."""
        return {**self.__dict__, "nodes": [], "_client": None}

    def _is_whole(self) -> bool:
        for node in self.nodes:
            node.check_running()
        return len(self.client.metadata(seconds=1).brokers) == len(self.nodes)


def stored_bytes(cluster: Cluster) -> bytes:
    """All of its files. Compressed batches hide what they hold."""
    return b"".join(file.read_bytes() for file in (cluster.folder / "data").rglob("*") if file.is_file())
