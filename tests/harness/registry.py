"""`ferry broker` with its schema registry."""

import json
import urllib.error
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from confluent_kafka.schema_registry import SchemaRegistryClient

from harness.ferry_broker import FerryBroker
from harness.ports import address, free_port
from harness.waiting import DEADLINE_SECONDS

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Region(FerryBroker):
    """Each node serves the registry. `registry` has more keys for that section of the broker's file."""

    def __init__(self, folder: Path, *, nodes: int = 1, registry: Mapping[str, object] | None = None) -> None:
        self.registry_ports = [free_port() for _ in range(nodes)]
        self._section = dict(registry or {})
        scheme = "https" if "tls" in self._section else "http"
        self.urls = [f"{scheme}://{address(port)}" for port in self.registry_ports]
        super().__init__(folder, nodes=nodes, arguments=["--no-sync"])

    def _command(self, node: int) -> list[str | Path]:
        listen = address(self.registry_ports[node])
        if not self._section:
            return [*super()._command(node), "--registry", listen]
        file = self.folder / f"node{node}.yaml"
        file.write_text(json.dumps({"registry": {"listen": listen, **self._section}}, default=str))
        return [*super()._command(node), "--config", file]

    def registry(self, **settings: object) -> SchemaRegistryClient:
        """Confluent's client, with nothing in its cache."""
        return SchemaRegistryClient({"url": self.urls[0], "max.retries": 0, **settings})

    def call(self, method: str, path: str, body: object = None, *, node: int = 0) -> Any:
        """Gives the reply's JSON, also that of an error."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(
            f"{self.urls[node]}/{path}", content, {"Content-Type": "application/json"}, method=method
        )
        try:
            with _DIRECT.open(request, timeout=DEADLINE_SECONDS) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as refusal:
            return json.load(refusal) if refusal.code != 413 else {"error_code": 413}

    def register(self, subject: str, schema: object, **more: object) -> Any:
        text = schema if isinstance(schema, str) else json.dumps(schema)
        return self.call("POST", f"subjects/{subject}/versions", {"schema": text, **more})


def avro_record(name: str = "Order", /, **fields: object) -> dict[str, object]:
    """A field is its type, or a pair of its type and its default."""
    declared = [
        {"name": key, "type": kind[0], "default": kind[1]}
        if isinstance(kind, tuple)
        else {"name": key, "type": kind}
        for key, kind in fields.items()
    ]
    return {"type": "record", "name": name, "fields": declared}
