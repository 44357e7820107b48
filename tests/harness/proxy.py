"""Stands between ferry and a cluster, to watch requests and to act as a bad network or a hosted service."""

import queue
import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from harness.frames import API_NAMES, MESSAGES, framed, read_frame
from harness.ports import HOST, address, free_port


class HangUp(ConnectionError):
    """A hook raises it to close the connection."""


@dataclass
class Call:
    api: str  # Such as "Fetch".
    version: int
    frame: bytes
    connection: int
    arrived: float = field(default_factory=time.monotonic)

    @property
    def request(self) -> Any:
        return MESSAGES[f"{self.api}Request"].decode(self.frame, version=self.version, header=True)

    def decode_reply(self, frame: bytes) -> Any:
        return MESSAGES[f"{self.api}Response"].decode(frame, version=self.version, header=True)

    def encode_reply(self, reply: Any) -> bytes:
        reply.with_header(correlation_id=int.from_bytes(self.frame[4:8]))
        return framed(reply.encode(header=True))


# It may block. It gives bytes to answer with in the broker's place, or None to pass the request on.
RequestHook = Callable[[Call], bytes | None]
# It gets the reply without its size, and gives what to send, size included, or None to pass the reply on.
ReplyHook = Callable[[Call, bytes], bytes | None]


class Proxy:
    """Listens on a bootstrap port and on one port for each broker, which it puts into the brokers' replies.

    Hooks are set by the name of the API, and may be changed at any time.
    """

    def __init__(self, broker_ports: list[int], *, advertise: bool = True) -> None:
        self.calls: list[Call] = []
        self.before: dict[str, RequestHook] = {}
        self.after: dict[str, ReplyHook] = {}
        self.routes = {port: free_port() for port in broker_ports}  # From a broker's port to ours.
        self._bootstrap_port = free_port()
        self._advertise = advertise
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()
        self._connections = 0

    @property
    def bootstrap(self) -> str:
        return address(self._bootstrap_port)

    def seen(self, api: str) -> list[Call]:
        return [call for call in self.calls if call.api == api]

    def edit(self, api: str, change: Callable[[Any], object]) -> None:
        """Lets `change` alter each decoded reply."""

        def hook(call: Call, frame: bytes) -> bytes:
            reply = call.decode_reply(frame)
            change(reply)
            return call.encode_reply(reply)

        self.after[api] = hook

    def hide(self, *apis: str) -> None:
        """Acts as a broker that lacks them."""

        def drop(reply: Any) -> None:
            reply.api_keys = [entry for entry in reply.api_keys if API_NAMES.get(entry.api_key) not in apis]

        self.edit("ApiVersions", drop)
        self.before |= dict.fromkeys(apis, hang_up)

    def open(self) -> None:
        self._listen(self._bootstrap_port, next(iter(self.routes)))
        for broker_port, port in self.routes.items():
            self._listen(port, broker_port)

    def close(self) -> None:
        """Cuts every connection, and refuses new ones."""
        with self._lock:
            closing, self._sockets = self._sockets, []
        _shut(*closing)

    def move_brokers(self) -> None:
        """Only the bootstrap address stays."""
        self.close()
        self.routes = {port: free_port() for port in self.routes}
        self.open()

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listen(self, port: int, broker_port: int) -> None:
        listener = socket.create_server((HOST, port))
        self._sockets.append(listener)
        _in_background(self._accept, listener, broker_port)

    def _accept(self, listener: socket.socket, broker_port: int) -> None:
        with listener, suppress(OSError):
            while True:
                client, _ = listener.accept()
                with self._lock:
                    if listener not in self._sockets:
                        client.close()
                        return
                    self._sockets.append(client)
                    self._connections += 1
                    _in_background(self._pass_requests, client, broker_port, self._connections)

    def _pass_requests(self, client: socket.socket, broker_port: int, number: int) -> None:
        waiting: queue.SimpleQueue[tuple[Call, bytes | None] | None] = queue.SimpleQueue()
        with client, suppress(OSError), socket.create_connection((HOST, broker_port)) as broker:
            for peer in client, broker:
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            _in_background(self._pass_replies, client, broker, waiting)
            try:
                while True:
                    frame = read_frame(client)
                    key, version = struct.unpack_from(">hh", frame)
                    call = Call(API_NAMES.get(key, str(key)), version, frame, number)
                    self.calls.append(call)
                    answer = hook(call) if (hook := self.before.get(call.api)) else None
                    waiting.put((call, answer))
                    if answer is None:
                        broker.sendall(framed(frame))
            finally:
                waiting.put(None)
                _shut(client, broker)

    def _pass_replies(
        self,
        client: socket.socket,
        broker: socket.socket,
        waiting: queue.SimpleQueue[tuple[Call, bytes | None] | None],
    ) -> None:
        with suppress(OSError):
            while entry := waiting.get():
                call, answer = entry
                client.sendall(self._reply_to(call, read_frame(broker)) if answer is None else answer)
        _shut(client, broker)

    def _reply_to(self, call: Call, frame: bytes) -> bytes:
        if self._advertise:  # Every reply that names a broker has its port right after its host.
            for theirs, ours in self.routes.items():
                frame = frame.replace(HOST.encode() + theirs.to_bytes(4), HOST.encode() + ours.to_bytes(4))
        changed = hook(call, frame) if (hook := self.after.get(call.api)) else None
        return framed(frame) if changed is None else changed


def hang_up(*_: object) -> None:
    raise HangUp


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()
