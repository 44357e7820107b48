"""Passes bytes on unread, so that a test can cut connections that are encrypted."""

import selectors
import socket
import threading
from contextlib import suppress
from typing import Self

from harness.ports import HOST, address, free_port


class Relay:
    def __init__(self, to: str) -> None:
        self._to = (HOST, int(to.rpartition(":")[2]))
        self._listener = socket.create_server((HOST, free_port()))
        self._clients: list[socket.socket] = []
        self.address = address(self._listener.getsockname()[1])

    def cut(self) -> None:
        """Ends the open connections. New ones are taken."""
        while self._clients:
            with suppress(OSError):
                self._clients.pop().shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()

    def _accept(self) -> None:
        with self._listener, suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._clients.append(client)
                threading.Thread(target=self._pass_on, args=[client], daemon=True).start()

    def _pass_on(self, client: socket.socket) -> None:
        with (
            client,
            suppress(OSError),
            socket.create_connection(self._to) as server,
            selectors.DefaultSelector() as waiting,
        ):
            waiting.register(client, selectors.EVENT_READ, (client, server))
            waiting.register(server, selectors.EVENT_READ, (server, client))
            while True:
                for ready, _ in waiting.select():
                    speaker, hearer = ready.data
                    if not (received := speaker.recv(1 << 16)):
                        return
                    hearer.sendall(received)
