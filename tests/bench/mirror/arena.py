"""What every case shares: two Kafka brokers, and the Connect worker in which MirrorMaker 2 runs."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path

from harness.apache.cluster import ApacheKafka
from harness.apache.jars import MIRROR_MAKER
from harness.apache.java import PRODUCTION, java_command
from harness.apache.settings import write_properties
from harness.certificates import Authority
from harness.connect import rest
from harness.paths import build_folder
from harness.ports import address, free_port
from harness.process import Process
from harness.waiting import wait_for

# A deleted copy soon leaves the page cache, and does not slow the next run down. With 0, Kafka spins.
_SETTINGS = {"log.segment.delete.delay.ms": 500, "auto.create.topics.enable": "false"}


def tool(name: str) -> Path:
    return build_folder() / "tests" / name


@contextmanager
def running(process: Process) -> Iterator[Process]:
    process.start()
    try:
        yield process
    finally:
        process.kill()


class Arena:
    def __init__(
        self, stack: ExitStack, scratch: Path, data: Path | None, flow: Mapping[str, object]
    ) -> None:
        self.scratch = scratch
        self.flow = flow  # Keys for each of ferry's flows.
        self.relay_port = free_port()
        self.worker_port = free_port()
        self.authority = Authority(scratch / "certificates")
        self._stack = stack

        store = self.authority.issue("broker").key_store
        settings = {**_SETTINGS, "ssl.keystore.type": "PEM", "ssl.keystore.location": store}
        kafka = partial(ApacheKafka, production=True, settings=settings)
        self.source = kafka(
            (data or scratch).resolve() / "east",
            listeners={"TLS": "SSL", "RELAYED": "PLAINTEXT"},
            advertised_ports={"RELAYED": [self.relay_port]},
        )
        self.target = kafka(scratch / "west", listeners={"TLS": "SSL"})
        stack.callback(self.target.kill)
        self.target.launch()
        stack.enter_context(self.source)
        self.target.start()

    def new_name(self, stem: str) -> str:
        return f"{stem}-{secrets.token_hex(3)}"

    def process(self, name: str, *arguments: object) -> Process:
        """One of the benchmark's tools."""
        return Process([tool(name), *map(str, arguments)], self.scratch / f"{self.new_name(name)}.log")

    def brokers_cpu_seconds(self) -> float:
        return self.source.nodes[0].cpu_seconds() + self.target.nodes[0].cpu_seconds()

    @contextmanager
    def relay(self, *link: int) -> Iterator[Process]:
        """In front of the source's listener RELAYED. `link` is a round trip in milliseconds and a window."""
        with running(self.process("relay", self.relay_port, self.source.port_of("RELAYED"), *link)) as relay:
            relay.wait_until_listening(self.relay_port)
            yield relay

    @cached_property
    def worker(self) -> Process:
        """One JVM for all of MirrorMaker 2's runs, so that its compiler's work is done before they count."""
        converter = "org.apache.kafka.connect.converters.ByteArrayConverter"
        settings: dict[str, object] = {
            "bootstrap.servers": self.target.bootstrap,
            "group.id": "connect",
            "listeners": f"http://{address(self.worker_port)}",
            "plugin.discovery": "service_load",
            **{f"{part}.converter": converter for part in ("key", "value", "header")},
        }
        for kind in ("offset", "config", "status"):
            settings |= {f"{kind}.storage.topic": f"connect-{kind}", f"{kind}.storage.replication.factor": 1}
        file = self.scratch / "connect.properties"
        write_properties(file, settings)
        command = java_command(
            "connect-distributed", file, version=MIRROR_MAKER, options=PRODUCTION, use_archive=False
        )
        worker = self._stack.enter_context(running(Process(command, self.scratch / "connect.log")))
        wait_for(lambda: rest(self.worker_port, "health"), "the Connect worker", retrying=(OSError,))
        return worker
