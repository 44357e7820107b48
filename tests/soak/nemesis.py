"""Brings on one fault after another. Several of these make them overlap."""

import math
import random
import time
from collections.abc import Collection, Mapping

from harness.process import Process
from soak.history import History
from soak.link import Link
from soak.worker import Worker

FAULTS = ("kill", "pause", "delay", "partition", "cut", "lost-reply")
WRITES = ("Produce", "EndTxn", "AddPartitionsToTxn", "OffsetCommit")


class Pauses:
    """A leader that was deposed in a pause gives an old end of its log, until it has heard of that."""

    SETTLING_MICROSECONDS = 4_000_000

    def __init__(self, history: History, leaders: Collection[str]) -> None:
        self._history = history
        self._leaders = leaders
        self._settled = 0.0

    def begin(self, name: str) -> None:
        if name in self._leaders:
            self._settled = math.inf

    def end(self, name: str) -> None:
        if name in self._leaders:
            self._settled = self._history.now() + self.SETTLING_MICROSECONDS

    def are_settled_since(self, moment: int) -> bool:
        return self._settled <= moment


class Nemesis(Worker):
    """No other may have the same processes. Those in `spared` are paused, but never killed."""

    def __init__(
        self,
        history: History,
        chance: random.Random,
        processes: Mapping[str, Process],
        links: Mapping[str, Link],
        spared: set[str],
        pauses: Pauses,
    ) -> None:
        super().__init__(chance)
        self._history = history
        self._processes = processes
        self._links = links
        self._spared = spared
        self._pauses = pauses

    def _work(self) -> None:
        kinds: list[str] = []
        while self._goes_on(0.5, 5):
            kinds = kinds or self.chance.sample(FAULTS, len(FAULTS))  # So that a short run has them all.
            kind = kinds.pop()
            if kind in ("kill", "pause"):
                self._strike_process(kind)
            else:
                self._strike_link(kind)

    def _strike_process(self, kind: str) -> None:
        names = [each for each in self._processes if kind == "pause" or each not in self._spared]
        if not names:
            return
        name = self.chance.choice(names)
        process = self._processes[name]
        process.check_running()
        self._history.note("fault", client=name, what=kind)
        begin, end = (process.kill, process.start) if kind == "kill" else (process.freeze, process.thaw)
        if kind == "pause":
            self._pauses.begin(name)
        begin()
        self._outage()
        if not self._abandoned.is_set():
            end()
        if kind == "pause":
            self._pauses.end(name)

    def _strike_link(self, kind: str) -> None:
        name = self.chance.choice(list(self._links))
        link = self._links[name]
        if kind == "cut":
            link.cut()
        elif kind == "partition":
            with link.blocked():
                self._outage()
        elif kind == "delay":
            link.delay_seconds = self.chance.uniform(0.05, 0.5)
            self._outage()
            link.delay_seconds = 0
        else:
            for each in self._links.values():
                each.loses_reply_to = self.chance.choice(WRITES)
            time.sleep(1)
            if all(each.loses_reply_to for each in self._links.values()):
                return
        self._history.note("fault", client=name, what=kind)

    def _outage(self) -> None:
        """Mostly short, and sometimes past the session and request time-outs."""
        self._stopping.wait(
            self.chance.uniform(5, 12) if self.chance.random() < 0.2 else self.chance.uniform(0.05, 2)
        )
