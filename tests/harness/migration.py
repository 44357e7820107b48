"""MirrorMaker 2's file, the real program, and ferry run from that same file."""

from collections.abc import Mapping
from pathlib import Path
from subprocess import CompletedProcess

from harness.apache.java import java_command
from harness.apache.settings import write_properties
from harness.daemon import Daemon
from harness.paths import ferry_binary
from harness.ports import address
from harness.process import Process, run

IDENTITY = "org.apache.kafka.connect.mirror.IdentityReplicationPolicy"

# Its defaults need three brokers.
ONE_REPLICA: Mapping[str, object] = {
    f"{topic}replication.factor": 1
    for topic in (
        "",
        "offset.storage.",
        "config.storage.",
        "status.storage.",
        "heartbeats.topic.",
        "checkpoints.topic.",
        "offset-syncs.topic.",
    )
}


def mirror_maker(file: Path, version: str) -> Process:
    return Process(java_command("mirror-maker", file, version=version), file.with_suffix(".log"))


def ferry_import(
    *arguments: str | Path, environment: Mapping[str, str] | None = None
) -> CompletedProcess[str]:
    return run([ferry_binary(), "import", *arguments], check=False, environment=environment)


class Successor(Daemon):
    """`ferry run --config mm2.properties`."""

    def __init__(self, folder: Path, properties: Mapping[str, object], *arguments: str) -> None:
        super().__init__(folder, {})
        self.config_file = folder / "mm2.properties"
        write_properties(self.config_file, properties)
        listeners = ["--control-listen", address(self.control_port), "--http-listen", address(self.http_port)]
        self.command = [ferry_binary(), "run", "--config", self.config_file, *listeners, *arguments]


def hand_back(daemon: Daemon, flow: str, *arguments: str) -> CompletedProcess[str]:
    return run([ferry_binary(), "hand-back", flow, "--config", daemon.config_file, *arguments], check=False)
