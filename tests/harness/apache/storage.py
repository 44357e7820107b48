"""Formats a KRaft node's folder. Kafka's tool costs a JVM, so it runs once and its work is copied."""

import base64
import secrets
import shutil
from pathlib import Path

from harness.apache.java import java_command
from harness.apache.settings import write_properties
from harness.paths import cache_entry
from harness.process import run


def random_id() -> str:
    """A UUID as Kafka writes them. The zero byte keeps a dash from coming first."""
    return base64.urlsafe_b64encode(b"\0" + secrets.token_bytes(15)).decode().rstrip("=")


def format_folder(folder: Path, version: str, cluster_id: str, node: int) -> None:
    shutil.copytree(_template(version), folder)
    identity = {"version": 1, "cluster.id": cluster_id, "node.id": node, "directory.id": random_id()}
    write_properties(folder / "meta.properties", identity)


def _template(version: str) -> Path:
    with cache_entry(f"kafka-{version}-formatted") as home:
        template, draft, config = home / "template", home / "draft", home / "node.properties"
        if not template.exists():
            shutil.rmtree(draft, ignore_errors=True)
            # Nothing listens at these addresses, and the folder does not record them.
            settings = {
                "node.id": 0,
                "process.roles": "broker,controller",
                "listeners": "PLAINTEXT://127.0.0.1:1,CONTROLLER://127.0.0.1:2",
                "controller.listener.names": "CONTROLLER",
                "controller.quorum.voters": "0@127.0.0.1:2",
                "log.dirs": draft,
            }
            write_properties(config, settings)
            arguments = ["format", "--config", str(config), "--cluster-id", random_id()]
            run(java_command("kafka.tools.StorageTool", *arguments, version=version))
            draft.rename(template)
        return template
