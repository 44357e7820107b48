"""A cluster of Apache Kafka: KRaft nodes that are both broker and controller, or 2.8 with ZooKeeper."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.apache import settings as presets
from harness.apache.jars import LATEST
from harness.apache.java import FRUGAL, PRODUCTION, java_command
from harness.apache.storage import format_folder, random_id
from harness.cluster import START_SECONDS, Cluster
from harness.ports import HOST, address, free_port
from harness.process import Process


class ApacheKafka(Cluster):
    """`listeners` maps the names of further listeners to their security protocols. Those in
    `advertised_ports` send their clients there, to a relay.

    With `production`, the JVM and the brokers keep their usual settings, as a benchmark needs.
    """

    def __init__(
        self,
        folder: Path,
        *,
        version: str = LATEST,
        nodes: int = 1,
        settings: Mapping[str, object] | None = None,
        listeners: Mapping[str, str] | None = None,
        production: bool = False,
        ports: Sequence[int] = (),
        java_options: Sequence[str] = (),
        advertised_ports: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        super().__init__(folder, list(ports) or [free_port() for _ in range(nodes)])
        self.version = version
        self._protocols = {"PLAINTEXT": "PLAINTEXT", **(listeners or {})}
        self._listener_ports = {name: [free_port() for _ in self.ports] for name in listeners or {}}
        self._listener_ports["PLAINTEXT"] = self.ports
        self._advertised_ports = {**self._listener_ports, **(advertised_ports or {})}
        self._controller_ports = [free_port() for _ in self.ports]
        self._zookeeper = self._make_zookeeper() if version.startswith("2.") else None

        shared = presets.replication(len(self.ports))
        if not production:
            shared |= presets.FOR_TESTS
            shared |= presets.FOR_FAILOVER_TESTS if len(self.ports) > 1 else {}
        options = [*(PRODUCTION if production else FRUGAL), *java_options]
        self.nodes = []
        for node in range(len(self.ports)):
            config = folder / f"node{node}.properties"
            presets.write_properties(config, {**shared, **self._node_settings(node), **(settings or {})})
            command = java_command(
                "kafka.Kafka", config, version=version, options=options, use_archive=not production
            )
            self.nodes.append(Process(command, folder / f"node{node}.log"))

    def bootstrap_of(self, listener: str) -> str:
        return ",".join(map(address, self._advertised_ports[listener]))

    def port_of(self, listener: str, node: int = 0) -> int:
        return self._listener_ports[listener][node]

    def kill(self) -> None:
        super().kill()
        if self._zookeeper:
            self._zookeeper.kill()

    def _prepare(self) -> None:
        if self._zookeeper:
            if not self._zookeeper.running:
                self._zookeeper.start()
                self._zookeeper.wait_until_listening(self._controller_ports[0], START_SECONDS)
        elif not self.data_folder().exists():
            cluster_id = random_id()
            for node in range(len(self.nodes)):
                format_folder(self.data_folder(node), self.version, cluster_id, node)

    def _make_zookeeper(self) -> Process:
        config = self.folder / "zookeeper.properties"
        settings = {
            "dataDir": self.folder / "data" / "zookeeper",
            "clientPortAddress": HOST,
            "clientPort": self._controller_ports[0],
            "admin.enableServer": "false",
        }
        presets.write_properties(config, settings)
        main = "org.apache.zookeeper.server.ZooKeeperServerMain"
        return Process(java_command(main, config, version=self.version), self.folder / "zookeeper.log")

    def _node_settings(self, node: int) -> dict[str, object]:
        listeners, advertised = (
            ",".join(f"{name}://{address(ports[node])}" for name, ports in which.items())
            for which in (self._listener_ports, self._advertised_ports)
        )
        protocols = {**self._protocols, "CONTROLLER": "PLAINTEXT"}
        settings: dict[str, object] = {
            "log.dirs": self.data_folder(node),
            "listeners": listeners,
            "advertised.listeners": advertised,
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "inter.broker.listener.name": "PLAINTEXT",
        }
        if self._zookeeper:
            return settings | {"broker.id": node, "zookeeper.connect": address(self._controller_ports[0])}
        voters = [f"{voter}@{address(port)}" for voter, port in enumerate(self._controller_ports)]
        return settings | {
            "node.id": node,
            "process.roles": "broker,controller",
            "listeners": f"{listeners},CONTROLLER://{address(self._controller_ports[node])}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": ",".join(voters),
        }
