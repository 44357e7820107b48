"""One run: two clusters, two instances of ferry, the applications, and faults."""

import itertools
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.apache.cluster import ApacheKafka
from harness.client import Client
from harness.cluster import Cluster
from harness.daemon import Daemon
from harness.ferry_broker import FerryBroker
from soak.applications import Applications
from soak.control import Control
from soak.footprint import Footprint, Trend
from soak.history import PARTITIONS, TOPIC, History, Verdict
from soak.link import Link
from soak.nemesis import Nemesis, Pauses
from soak.observer import Observer
from soak.on_call import FENCE_HOLD_SECONDS, OnCall
from soak.probe import Probe
from soak.worker import Worker

# With 50 partitions, each new transactional id would open further files for most of the run.
_FEW_PARTITIONS = ["--set", "transaction.state.log.num.partitions=2"]
BROKERS: dict[str, Callable[[Path], Cluster]] = {
    "ferry": partial(FerryBroker, arguments=_FEW_PARTITIONS),
    "ferry-cluster": partial(
        FerryBroker, nodes=3, arguments=[*_FEW_PARTITIONS, "--set", "min.insync.replicas=2"]
    ),
    "apache": ApacheKafka,
}


@dataclass(frozen=True)
class Plan:
    seconds: float
    east: str = "ferry"
    west: str = "ferry"
    seed: int = 1
    has_faults: bool = True
    kills_kafka: bool = False  # It can then lose the markers of the applications' transactions.
    watches_size: bool = False  # One instance, and west if it is our broker, are then never killed.


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    counts: Counter[str]
    trends: list[Trend]


def soak(plan: Plan, folder: Path) -> Report:
    with ExitStack() as stack:
        return _Run(plan, folder, stack).play()


class _Run:
    def __init__(self, plan: Plan, folder: Path, stack: ExitStack) -> None:
        self._plan = plan
        self._stack = stack
        self._chance = random.Random(plan.seed)
        self._history = History(folder / "history")
        self._clusters: dict[str, Cluster] = {
            region: stack.enter_context(BROKERS[kind](folder / region))
            for region, kind in (("east", plan.east), ("west", plan.west))
        }
        self._clients = {region: Client(each.bootstrap) for region, each in self._clusters.items()}
        self._probes = {
            region: stack.enter_context(closing(Probe(each))) for region, each in self._clients.items()
        }
        self._links = {
            region: stack.enter_context(Link(each.ports)) for region, each in self._clusters.items()
        }
        self._instances = {name: self._new_instance(folder / name) for name in ("ferry1", "ferry2")}
        self._control = Control(list(self._instances.values()))
        self._workload = Applications(self._history, self._chance, self._clients)
        self._on_call = OnCall(self._history, self._chance, self._control, self._workload, self._probes)
        stack.callback(self._workload.abandon)

    def play(self) -> Report:
        self._set_up()
        brokers = {
            f"{region}{number or ''}": node
            for region, cluster in self._clusters.items()
            for number, node in enumerate(cluster.nodes)
        }
        spared = {"ferry1": self._instances["ferry1"]} | (
            {"west": brokers["west"]} if self._plan.west != "apache" else {}
        )
        footprint = Footprint(self._chance, spared if self._plan.watches_size else {})
        is_replicated = len(brokers) > len(self._clusters)
        pauses = Pauses(self._history, brokers if is_replicated else ())
        workers: list[Worker] = [
            footprint,
            Observer(self._history, self._chance, self._control, self._probes, pauses),
        ]
        never_killed = set(spared) if self._plan.watches_size else set()
        if not self._plan.kills_kafka:
            never_killed |= {name for name, each in self._clusters.items() if isinstance(each, ApacheKafka)}
        for victims in (brokers, self._instances) if self._plan.has_faults else ():
            workers.append(Nemesis(self._history, self._chance, victims, self._links, never_killed, pauses))
        for worker in workers:
            self._stack.callback(worker.abandon)
            worker.start()
        try:
            self._fail_over_until_the_end()
            for worker in reversed(workers):
                worker.stop()
            self._workload.stop_producers("east")
            self._on_call.await_zero_lag()
        except TimeoutError as awaited:
            self._history.note("await", "failed", what="-".join(str(awaited).split()[:12]) or "a-client")
        self._wind_down(workers)
        return Report(self._history.judge(), self._history.counts, footprint.trends())

    def _new_instance(self, folder: Path) -> Daemon:
        timeouts = {"connect_timeout": "2s", "request_timeout": "5s"}
        daemon = Daemon(
            folder,
            {
                "clusters": {
                    region: {"bootstrap": [link.bootstrap], **timeouts}
                    for region, link in self._links.items()
                },
                "flows": [
                    {"from": "east", "to": "west", "naming": "same", "fence_hold": f"{FENCE_HOLD_SECONDS}s"}
                ],
            },
        )
        self._stack.callback(daemon.kill)
        return daemon

    def _set_up(self) -> None:
        self._clients["east"].create_topic(TOPIC, len(PARTITIONS))
        for instance in self._instances.values():
            instance.start_and_listen()
        self._workload.note_route("east", "west")
        self._workload.note_route("west", "east")
        self._on_call.await_zero_lag()
        self._workload.start_producers("east")
        self._workload.start_consumer("east")

    def _fail_over_until_the_end(self) -> None:
        end = time.monotonic() + self._plan.seconds
        for number in itertools.count():
            time.sleep(self._chance.uniform(3, 8) + min(self._plan.seconds / 60, 20))
            # No offset is exact after a forced one, so those come in the second half.
            if number % 2 == 1 and end - time.monotonic() < self._plan.seconds / 2:
                self._on_call.force_over_and_back(self._links["east"])
            else:
                self._on_call.fail_over_and_back()
            if time.monotonic() >= end and number > 0:
                return

    def _wind_down(self, workers: list[Worker]) -> None:
        for worker in reversed(workers):
            worker.stop()
        for region in self._clusters:
            self._workload.stop_producers(region)
        self._workload.stop_consumer()
        for instance in self._instances.values():
            instance.check_running()
        for region, cluster in self._clusters.items():
            cluster.start()
            self._workload.read_everything(region)
