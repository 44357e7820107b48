"""The workload: producers in either region, and the group's consumer in one."""

import itertools
import random
from collections.abc import Mapping

from harness.client import Client
from soak.consumer import Reader
from soak.history import PARTITIONS, TOPIC, History, identity_of, log_name
from soak.producer import Writer


class Applications:
    def __init__(self, history: History, chance: random.Random, clients: Mapping[str, Client]) -> None:
        self._history = history
        self._chance = chance
        self._clients = clients
        self._writers: dict[str, list[Writer]] = {region: [] for region in clients}
        self._reader: Reader | None = None
        self._numbers = itertools.count(1)

    def start_producers(self, region: str) -> None:
        for transactional in False, True:
            name = f"p{next(self._numbers)}"
            writer = Writer(
                self._history,
                self._chance,
                self._clients[region],
                region=region,
                name=name,
                transactional=transactional,
            )
            self._writers[region].append(writer)
            writer.start()

    def stop_producers(self, region: str) -> None:
        while self._writers[region]:
            self._writers[region].pop().stop()

    def start_consumer(self, region: str, *, is_exact: bool = False) -> None:
        self._reader = Reader(
            self._history, self._chance, self._clients[region], region=region, is_exact=is_exact
        )
        self._reader.start()

    def stop_consumer(self, *, crashes: bool = False) -> None:
        if self._reader:
            if crashes:
                self._reader.abandon()
            self._reader.stop()

    def abandon(self) -> None:
        for worker in itertools.chain([self._reader], *self._writers.values()):
            if worker:
                worker.abandon()

    def note_route(self, source: str, target: str, copy: str = TOPIC) -> None:
        for partition in PARTITIONS:
            self._history.note(
                "route", log=log_name(source, partition), copy=log_name(target, partition, copy)
            )

    def read_everything(self, region: str, topic: str = TOPIC) -> None:
        for record in self._clients[region].read(topic):
            self._history.note(
                "stored",
                log=log_name(region, record.partition, topic),
                offset=record.offset,
                **identity_of(record),
            )
