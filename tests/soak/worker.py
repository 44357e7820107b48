"""A loop on a thread of its own."""

import random
import threading
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor

# Longer than any outage, and than a transaction's time-out after it.
RECOVERY_SECONDS = 240.0


class Worker(ABC):
    """An exception in it comes out of stop()."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = random.Random(chance.random())
        self._stopping = threading.Event()
        self._abandoned = threading.Event()
        self._thread = ThreadPoolExecutor(max_workers=1)

    def start(self) -> None:
        self._outcome = self._thread.submit(self._work)

    def stop(self) -> None:
        """Lets it finish what it is doing."""
        self._stopping.set()
        try:
            self._outcome.result(RECOVERY_SECONDS)
        finally:
            self.abandon()

    def abandon(self) -> None:
        self._stopping.set()
        self._abandoned.set()

    @abstractmethod
    def _work(self) -> None: ...

    def _goes_on(self, least: float, most: float) -> bool:
        """Rests for some seconds first."""
        return not self._stopping.wait(self.chance.uniform(least, most))
