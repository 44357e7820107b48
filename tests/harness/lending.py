"""Clusters that all workers of a test run use at once. The first process runs them and lends them out."""

import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from multiprocessing import connection
from pathlib import Path
from typing import TypeVar, cast

from harness.cluster import Cluster

SomeCluster = TypeVar("SomeCluster", bound=Cluster)

_SOCKET_VARIABLE = "FERRY_TEST_LENDER"


class Lender:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="ferry-clusters-")  # Closed to other users.
        self._clusters: dict[str, Cluster] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        os.environ[_SOCKET_VARIABLE] = f"{self._folder.name}/socket"
        self._listener = connection.Listener(os.environ[_SOCKET_VARIABLE], backlog=64)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        for cluster in self._clusters.values():
            cluster.kill()
        self._listener.close()
        self._folder.cleanup()

    def _accept(self) -> None:
        while True:
            threading.Thread(target=self._lend, args=[self._listener.accept()], daemon=True).start()

    def _lend(self, borrower: connection.Connection) -> None:
        with borrower:
            name, make = borrower.recv()
            try:
                with self._locks[name]:
                    if name not in self._clusters:
                        self._clusters[name] = make(Path(self._folder.name) / name)
                    self._clusters[name].start()
                borrower.send(self._clusters[name])
            except Exception as failure:
                borrower.send(f"{name} did not start: {failure}")


def borrow(name: str, make: Callable[[Path], SomeCluster]) -> SomeCluster:
    """The cluster of that name, started if need be. It comes without `nodes`, since others are using it."""
    with connection.Client(os.environ[_SOCKET_VARIABLE]) as lender:
        lender.send((name, make))
        answer = lender.recv()
    if isinstance(answer, str):
        raise RuntimeError(answer)
    return cast(SomeCluster, answer)
