"""One scenario's talk with one broker."""

import inspect
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from harness.differential.protocol import Struct, decode_reply, encode_request, specification
from harness.differential.transcript import Entry, Normalizer
from harness.frames import connect, read_frame
from harness.waiting import wait_for

CLOSED = Struct(closed=True)

# They only say "not yet", and when they come is a matter of timing: the leader or the coordinator is missing
# or loading, or the last transaction's markers are still being written.
_NOT_YET = {5, 6, 14, 15, 16, 19, 51}


def error_codes(value: Any) -> set[int]:
    """Those at any depth of a reply, but for 0."""
    if isinstance(value, list):
        return set().union(*map(error_codes, value))
    if not isinstance(value, dict):
        return set()
    own = {code for name, code in value.items() if name.endswith("error_code") and code}
    return own | error_codes([*value.values()])


def served_versions(port: int) -> dict[int, range]:
    with connect(port) as broker:
        broker.sendall(encode_request("ApiVersions", 0, {}))
        reply = decode_reply("ApiVersions", 0, read_frame(broker))
    return {api.api_key: range(api.min_version, api.max_version + 1) for api in reply.api_keys}


class Conversation:
    """Each request has a connection of its own. Without a version, it has the newest that both serve."""

    def __init__(self, port: int, versions: Mapping[int, range], name: str) -> None:
        self.port = port
        self.name = name
        self.transcript: list[Entry] = []
        self.common_apis = versions.keys()
        self._versions = versions
        self._normalize = Normalizer()
        self._known_difference: str | None = None

    def versions(self, api: str) -> range:
        return self._versions[specification(f"{api}Request")["apiKey"]]

    def dial(self) -> socket.socket:
        return connect(self.port)

    def send(self, api: str, version: int | None = None, **fields: Any) -> Callable[[], Struct]:
        """Gives a function that waits for the reply. It is not recorded."""
        chosen = self.versions(api)[-1] if version is None else version
        broker = self.dial()
        broker.sendall(encode_request(api, chosen, fields))

        def reply() -> Struct:
            with broker:
                try:
                    return decode_reply(api, chosen, read_frame(broker))
                except ConnectionError:
                    return CLOSED

        return reply

    def peek(
        self, api: str, version: int | None = None, *, until: Callable[[Any], Any] = bool, **fields: Any
    ) -> Struct:
        """Asks until the answer is final and satisfies `until`. It is not recorded."""
        last = [CLOSED]

        def is_final() -> bool:
            last[0] = self.send(api, version, **fields)()
            return not error_codes(last[0]) & _NOT_YET and bool(until(last[0]))

        try:
            wait_for(is_final, f"an answer to {api}", seconds=30)
        except TimeoutError as error:
            raise TimeoutError(f"port {self.port} still answers {api} with {last[0]}") from error
        return last[0]

    def ask(self, api: str, version: int | None = None, **fields: Any) -> Struct:
        reply = self.peek(api, version, **fields)
        self.record(reply, f"{api} {'' if version is None else version}")
        return reply

    def record(self, reply: Any, request: str = "") -> None:
        scenario = next(frame for frame in inspect.stack(0) if frame.function.startswith("test_"))
        self.transcript.append(
            Entry(f"line {scenario.lineno}, {request}", self._normalize(reply), self._known_difference)
        )

    @contextmanager
    def known_difference(self, name: str) -> Iterator[None]:
        """Some answer in the block must differ, and docs/broker-differences.md must list the name."""
        self._known_difference = name
        yield
        self._known_difference = None
