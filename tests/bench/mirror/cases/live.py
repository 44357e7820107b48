"""Following a steady load, alone and beside a backlog."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass, replace

from bench.mirror import contenders
from bench.mirror.arena import running
from bench.mirror.backlogs import LZ4, PARTITIONS
from bench.mirror.cases.bulk import ROUND_TRIP_MS, WINDOW_BYTES
from bench.mirror.contenders import Contender
from bench.mirror.figures import MIRROR_MAKER, Figure
from bench.mirror.measuring import Probe, await_copy, digest, follow, live_load, percentile, remove_copies
from bench.mirror.trial import Trial

RATE = 2000
_SECONDS = 8
_SETTLING_SECONDS = 3
_PROMPT = {"producer.override.linger.ms": 5}  # Kafka's default.


@dataclass(frozen=True)
class Following:
    median_ms: float
    p99_ms: float
    committed_p99_ms: float
    cores: float
    brokers_cores: float


def live(trial: Trial) -> Iterator[Figure]:
    for contender in 3 * ([contenders.ferry] + [contenders.mirror_maker] * (not trial.ferry_only)):
        _follow_load(trial, contender, 0)  # Small requests take other paths through the JVMs.
    alone = _brokers_cores_without_mirror(trial)

    def run(contender: Contender) -> Following:
        return _follow_load(trial, contender, alone)

    ours, theirs = trial.both(run)
    rows: list[tuple[str, float | None, float | None]] = [
        ("p50 for default readers, ms", 1, None),
        ("p99 for default readers, ms", 1, None),
        ("p99 for `read_committed`, ms", None, 250),
        ("cores", 0.1, None),
        ("the brokers' cores, beyond the load's", 1.25, None),
    ]
    for column, (label, ratio, under) in enumerate(rows):
        values = ([astuple(each)[column] for each in runs] for runs in (ours, theirs))
        yield Figure(
            f"Live: {label}", next(values), MIRROR_MAKER, next(values), ratio_at_most=ratio, under=under
        )


def backlog_beside_live(trial: Trial) -> Iterator[Figure]:
    def longest_lags(listener: str) -> tuple[list[float], str, list[float]]:
        def run(contender: Contender) -> float:
            return _longest_lag_beside_backlog(trial, contender, listener)

        return trial.ours(run), MIRROR_MAKER, trial.theirs(run) if listener == "PLAINTEXT" else []

    label = "Beside a backlog: a live topic's longest lag, s"
    yield Figure(label, *longest_lags("PLAINTEXT"), under=1)
    with trial.arena.relay(ROUND_TRIP_MS, WINDOW_BYTES):
        yield Figure(f"The same, {ROUND_TRIP_MS} ms from the source", *longest_lags("RELAYED"), under=1)


@contextmanager
def _new_topic(trial: Trial) -> Iterator[str]:
    topic = trial.arena.new_name("live")
    trial.arena.source.client.create_topic(topic, PARTITIONS)
    yield topic
    trial.arena.source.client.delete_topic(topic)


def _brokers_cores_without_mirror(trial: Trial) -> float:
    with _new_topic(trial) as topic, live_load(trial.arena, trial.arena.source, [topic], PARTITIONS, RATE):
        time.sleep(_SETTLING_SECONDS)
        before = trial.arena.brokers_cpu_seconds()
        time.sleep(_SECONDS)
        return (trial.arena.brokers_cpu_seconds() - before) / _SECONDS


def _follow_load(trial: Trial, contender: Contender, brokers_cores_alone: float) -> Following:
    arena = trial.arena
    with _new_topic(trial) as topic, ExitStack() as stack:
        job = trial.job(topic, codec="none", connector=_PROMPT)
        mirror = stack.enter_context(contender(job))
        job.target.client.wait_for_topic(job.copies[0], PARTITIONS)
        probes = [Probe(job, job.copies, level) for level in ("read_uncommitted", "read_committed")]
        for probe in probes:
            stack.enter_context(running(probe.process))
        with live_load(arena, job.source, [topic], PARTITIONS, RATE):
            follow(mirror, job, job.copies, RATE * _SETTLING_SECONDS)
            since, cpu, brokers_cpu = time.monotonic(), mirror.cpu_seconds(), arena.brokers_cpu_seconds()
            time.sleep(_SECONDS)
            until = time.monotonic()
            cores = (mirror.cpu_seconds() - cpu) / (until - since)
            brokers_cores = (arena.brokers_cpu_seconds() - brokers_cpu) / (until - since)
            time.sleep(0.5)
        await_copy(job, digest(job.source, job.topics))
        default, committed = (probe.milliseconds(since, until) for probe in probes)
    remove_copies(job)
    latencies = percentile(default, 50), percentile(default, 99), percentile(committed, 99)
    return Following(*latencies, cores, brokers_cores - brokers_cores_alone)


def _longest_lag_beside_backlog(trial: Trial, contender: Contender, listener: str) -> float:
    """For `read_committed`, from the backlog's first tenth until its end."""
    with _new_topic(trial) as topic, ExitStack() as stack:
        job = trial.job(topic, LZ4.topic, listener=listener, connector=_PROMPT)
        live_copy, backlog_copy = job.copies
        job.target.client.create_topic(live_copy, PARTITIONS)
        probe = Probe(job, [live_copy], "read_committed")
        stack.enter_context(running(probe.process))
        with live_load(trial.arena, job.source, [topic], PARTITIONS, RATE // 4):
            time.sleep(_SETTLING_SECONDS / 2)
            mirror = stack.enter_context(contender(job))
            follow(mirror, job, [backlog_copy], LZ4.records // 10)
            since = time.monotonic()
            follow(mirror, job, [backlog_copy], LZ4.records)
            until = time.monotonic()
            time.sleep(0.5)
        await_copy(replace(job, topics=[topic]), digest(job.source, [topic]))
        lag = max(probe.milliseconds(since, until)) / 1000
    remove_copies(job)
    return lag
