"""Thousands of partitions, of which a tenth get a record each second."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from confluent_kafka.admin import NewTopic

from bench.mirror import contenders
from bench.mirror.arena import running
from bench.mirror.contenders import Contender, Job
from bench.mirror.crowd_load import crowd_load
from bench.mirror.figures import MIRROR_MAKER, Figure
from bench.mirror.measuring import Probe, await_copy, digest, follow, remove_copies
from bench.mirror.trial import Trial
from bench.report import MIB
from harness.client import results
from harness.cluster import Cluster
from harness.ferry_broker import FerryBroker

_PER_TOPIC = 50
_ACTIVE_PER_TOPIC = 5
_LOAD_SECONDS = 5
_IDLE_SECONDS = 30  # The period of nearly all regular work, with the most partitions.


@dataclass(frozen=True)
class Crowd:
    start_seconds: float  # Until the copies exist and have a record in each active partition.
    peak_mib: float
    idle_percent: float
    lag_seconds: float


def partitions(trial: Trial) -> Iterator[Figure]:
    small, large = (
        trial.repeat(f"ferry, {count}", lambda count=count: _on_our_broker(trial, count))  # type: ignore[misc]
        for count in (2000, 20_000)
    )
    yield from _figures("20,000 partitions on ferry's broker", large, "ferry with 2,000", small, growth=10)

    topics = _create(trial.arena.source, trial.arena.new_name("many"), 2000)

    def run(contender: Contender) -> Crowd:
        job = trial.job(*topics, codec="none")
        crowd = _follow_crowd(contender, job)
        remove_copies(job)
        return crowd

    ours, theirs = trial.both(run)
    yield from _figures("2,000 partitions on Kafka", ours, MIRROR_MAKER, theirs)
    results(trial.arena.source.client.admin.delete_topics(topics))


def _figures(
    name: str, ours: list[Crowd], yardstick: str, theirs: list[Crowd], growth: float | None = None
) -> Iterator[Figure]:
    for label, field, ratio, under in [
        ("seconds until all are copied", "start_seconds", growth, None),
        ("peak memory, MiB", "peak_mib", growth, 256),
        ("percent of a core when idle", "idle_percent", None, 2),
        ("longest lag, s", "lag_seconds", None, 2),
    ]:
        values = ([getattr(run, field) for run in runs] for runs in (ours, theirs))
        yield Figure(
            f"{name}: {label}", next(values), yardstick, next(values), ratio_at_most=ratio, under=under
        )


def _on_our_broker(trial: Trial, count: int) -> Crowd:
    with ExitStack() as stack:
        source, target = (
            stack.enter_context(
                FerryBroker(trial.arena.scratch / trial.arena.new_name(side), arguments=["--no-sync"])
            )
            for side in ("east", "west")
        )
        return _follow_crowd(
            contenders.ferry, trial.job(*_create(source, "many", count), clusters=(source, target))
        )


def _create(source: Cluster, stem: str, count: int) -> list[str]:
    topics = [f"{stem}-{number}" for number in range(count // _PER_TOPIC)]
    results(source.client.admin.create_topics([NewTopic(topic, _PER_TOPIC) for topic in topics]))
    source.client.wait_for_topic(topics[-1], _PER_TOPIC)
    producer = source.client.producer()
    producer.list_topics()
    for topic in topics:
        for number in range(_ACTIVE_PER_TOPIC):
            producer.produce(topic, bytes(8), partition=number)
    producer.flush()
    return topics


def _follow_crowd(contender: Contender, job: Job) -> Crowd:
    waiting = sum(int(count) for count, _ in digest(job.source, job.topics, _ACTIVE_PER_TOPIC))
    with contender(job) as mirror:
        start_seconds = follow(mirror, job, job.copies, waiting, _ACTIVE_PER_TOPIC)[-1].seconds
        probe = Probe(job, job.copies, "read_committed", _ACTIVE_PER_TOPIC)
        with running(probe.process):
            with crowd_load(job.source, job.topics, _ACTIVE_PER_TOPIC):
                time.sleep(_LOAD_SECONDS)  # The reader looks up its topics.
                since = time.monotonic()
                time.sleep(_LOAD_SECONDS)
                until = time.monotonic()
                time.sleep(1)
            await_copy(job, digest(job.source, job.topics, _ACTIVE_PER_TOPIC))
            lag_seconds = max(probe.milliseconds(since, until)) / 1000
        before = mirror.cpu_seconds()
        seconds = _IDLE_SECONDS * min(len(job.topics) / 100, 1)  # With fewer, its rounds are shorter.
        time.sleep(seconds)
        idle_percent = (mirror.cpu_seconds() - before) / seconds * 100
        return Crowd(start_seconds, mirror.peak_memory_bytes() / MIB, idle_percent, lag_seconds)
