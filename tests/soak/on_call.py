"""The operator who fails east over to west and back, as the runbook says, and moves the applications."""

import itertools
import random
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from harness.daemon import Json
from soak.applications import Applications
from soak.control import AWAY, HOMEWARD, Control
from soak.history import PARTITIONS, History, log_name
from soak.link import Link
from soak.probe import Probe
from soak.worker import RECOVERY_SECONDS

FENCE_HOLD_SECONDS = 8

T = TypeVar("T")


class OnCall:
    def __init__(
        self,
        history: History,
        chance: random.Random,
        control: Control,
        workload: Applications,
        probes: Mapping[str, Probe],
    ) -> None:
        self._history = history
        self._chance = chance
        self._control = control
        self._workload = workload
        self._probes = probes
        self._orders = itertools.count(1)
        self._is_exact = True  # Until a forced failover or a rescue.

    def fail_over_and_back(self) -> None:
        self._workload.stop_consumer()
        asked = self._history.now()
        if not self._operate("failover", AWAY, "--timeout", "30s")["promoted"]:
            self._workload.start_consumer("east")
            return
        began, ends = self._history.now(), self._probes["west"].end_offsets()
        self._move_applications("east", "west", asked)
        self._note_promotion("planned", began, ends)
        self._fail_back()

    def force_over_and_back(self, to_east: Link) -> None:
        self._is_exact = False
        with to_east.blocked():
            self._workload.stop_consumer(crashes=True)
            if not self._operate("failover", AWAY, "--force", "--source-alive")["promoted"]:
                self._workload.start_consumer("east")
                return
            began, ends = self._history.now(), self._probes["west"].end_offsets()
            self._workload.start_producers("west")
            self._workload.start_consumer("west")
            self._workload.stop_producers("east")
        self._note_promotion("forced", began, ends)
        self._fail_back()

    def await_zero_lag(self) -> None:
        since = time.monotonic()

        def is_caught_up() -> bool:
            self._rescue_stranded()
            flows = self._control.flows()
            partitions = flows.get(AWAY, {}).get("partitions", [])
            # Stranded records are counted every second.
            settled = time.monotonic() - since - 3
            return (
                len(partitions) == len(PARTITIONS)  # After a hand-over, one lane can report before the other.
                and flows[AWAY]["state"] == "running"
                and all(
                    each["lag_records"] == 0
                    and each["lag_seconds"] is not None
                    and each["lag_seconds"] < settled
                    for each in partitions
                )
            )

        self._wait(is_caught_up, "zero lag")

    def _fail_back(self) -> None:
        self._workload.stop_consumer()
        deadline = time.monotonic() + RECOVERY_SECONDS
        while time.monotonic() < deadline:
            asked = self._history.now()
            if self._operate("failback", AWAY, "--timeout", "30s")["promoted"]:
                return self._move_applications("west", "east", asked)
        raise TimeoutError("a failback to succeed")

    def _move_applications(self, former: str, primary: str, asked: int) -> None:
        fenced_since = self._history.now()
        self._workload.start_producers(primary)
        self._workload.start_consumer(primary, is_exact=self._is_exact)
        time.sleep(1)  # The old producers run into the fence.
        if self._history.now() < asked + FENCE_HOLD_SECONDS * 1_000_000:
            for partition in PARTITIONS:
                self._history.note("fenced", log=log_name(former, partition), began=fenced_since)
        self._workload.stop_producers(former)

    def _note_promotion(self, how: str, began: int, ends: list[int]) -> None:
        """After a stay on west, and before a rescue or a failback lets the mirror write there again."""
        time.sleep(self._chance.uniform(2, 10))
        for partition, end in enumerate(self._probes["west"].end_offsets()):
            self._history.note(
                "promoted",
                copy=log_name("west", partition),
                offset=ends[partition],
                end=end,
                what=how,
                began=began,
            )

    def _operate(self, *command: str) -> Json:
        order = self._order(*command)

        def begin() -> Json:
            if not (begun := self._control.ask(*order)):
                self._rescue_stranded()
            return begun

        return self._await_end(self._wait(begin, f"the start of a {command[0]}"))

    def _order(self, *command: str) -> list[str]:
        """A repeat has the same id, since an attempt that was not answered may yet take effect."""
        return [*command, "--yes", "--no-wait", "--request-id", f"order-{next(self._orders)}"]

    def _await_end(self, begun: Json) -> Json:
        def ended() -> Json:
            report = self._control.ask("operations", "show", begun["id"])
            return report if report.get("done") else {}

        report = self._wait(ended, f"the end of {begun['id']}")
        self._history.note(
            "operation", "" if report["state"] == "succeeded" else "failed", what=report["kind"]
        )
        return report

    def _rescue_stranded(self) -> None:
        flows = self._control.flows()
        for name in flows.keys() & {AWAY, HOMEWARD}:
            if any(topic["stranded_records"] for topic in flows[name]["failover"]["topics"]):
                self._is_exact = False
                if begun := self._control.ask(*self._order("rescue", name, "--stranded", "append")):
                    self._await_end(begun)

    def _wait(self, attempt: Callable[[], T], what: str) -> T:
        deadline = time.monotonic() + RECOVERY_SECONDS
        while not (outcome := attempt()):
            if time.monotonic() > deadline:
                raise TimeoutError(what)
            time.sleep(0.3)
        return outcome
