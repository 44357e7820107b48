"""Kafka Connect's REST API."""

import json
import urllib.request
from collections.abc import Mapping
from typing import Any

from harness.ports import address
from harness.waiting import DEADLINE_SECONDS


def rest(port: int, path: str, body: Mapping[str, object] | None = None, *, method: str = "GET") -> Any:
    """With a body, the method is PUT."""
    request = urllib.request.Request(
        f"http://{address(port)}/{path}",
        data=json.dumps(body).encode() if body else None,
        headers={"Content-Type": "application/json"},
        method="PUT" if body else method,
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=DEADLINE_SECONDS) as reply:
        return json.loads(reply.read() or "null")
