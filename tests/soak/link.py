"""The network between ferry and one cluster."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from harness.frames import API_NAMES
from harness.proxy import Call, HangUp, Proxy


class Link(Proxy):
    def __init__(self, broker_ports: list[int]) -> None:
        super().__init__(broker_ports)
        self.delay_seconds = 0.0
        self.loses_reply_to: str | None = None  # The next one, after the request has taken effect.
        self._blocks = 0
        self._changed = threading.Condition()
        self.before = dict.fromkeys(API_NAMES.values(), self._hold_request)
        self.after = dict.fromkeys(API_NAMES.values(), self._hold_reply)

    @contextmanager
    def blocked(self) -> Iterator[None]:
        """What is held arrives afterwards, even if its sender has given up."""
        with self._changed:
            self._blocks += 1
        try:
            yield
        finally:
            with self._changed:
                self._blocks -= 1
                self._changed.notify_all()

    def cut(self) -> None:
        with self._changed:
            self.close()
            self.open()

    def _hold_request(self, _: Call) -> None:
        self.calls.clear()  # Nobody reads them, and the run is long.
        with self._changed:
            self._changed.wait_for(lambda: self._blocks == 0)
        time.sleep(self.delay_seconds)

    def _hold_reply(self, call: Call, _: bytes) -> None:
        if call.api == self.loses_reply_to:
            self.loses_reply_to = None
            raise HangUp
        with self._changed:
            self._changed.wait_for(lambda: self._blocks == 0)
