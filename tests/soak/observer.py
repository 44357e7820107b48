"""Sets ferry's claims beside what the clusters hold."""

import random
from collections.abc import Mapping
from contextlib import suppress

from confluent_kafka import KafkaException

from soak.control import Control
from soak.history import GROUP, History, log_name
from soak.nemesis import Pauses
from soak.probe import Probe
from soak.worker import Worker

LAG_ROUNDING_MICROSECONDS = 2000


class Observer(Worker):
    def __init__(
        self,
        history: History,
        chance: random.Random,
        control: Control,
        probes: Mapping[str, Probe],
        pauses: Pauses,
    ) -> None:
        super().__init__(chance)
        self._history = history
        self._control = control
        self._probes = probes
        self._pauses = pauses

    def _work(self) -> None:
        while self._goes_on(0.5, 2):
            with suppress(KafkaException, TimeoutError):
                self._sample_lag()
                self._sample_offsets(self.chance.choice(list(self._probes)))

    def _sample_lag(self) -> None:
        asked = self._history.now()
        for name, flow in self._control.flows().items():
            source, target = name.split("-to-")
            ends = self._probes[target].end_offsets()
            if not self._pauses.are_settled_since(asked):
                return
            held = {lane["index"] for lane in flow["lanes"] if lane["here"]}
            for each in flow["partitions"]:
                if each["lag_seconds"] is not None and each["lane"] in held:
                    number = each["partition"]
                    copied_until = asked - int(each["lag_seconds"] * 1e6) - LAG_ROUNDING_MICROSECONDS
                    self._history.note(
                        "lag",
                        log=log_name(source, number),
                        copy=log_name(target, number),
                        end=ends[number],
                        began=max(copied_until, 0),
                    )

    def _sample_offsets(self, region: str) -> None:
        asked = self._history.now()
        offsets = self._probes[region].committed()
        ends = self._probes[region].end_offsets()
        for number, offset in offsets.items():
            self._history.note(
                "offset",
                group=GROUP,
                log=log_name(region, number),
                offset=offset,
                end=ends[number] if self._pauses.are_settled_since(asked) else -1,
                began=asked,
            )
