"""Copying a backlog as fast as it goes."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

from bench.mirror import contenders
from bench.mirror.backlogs import LZ4, PARTITIONS, PLAIN, SINGLES, TENS, TRANSACTIONS, ZSTD, Backlog
from bench.mirror.contenders import Contender
from bench.mirror.figures import MIRROR_MAKER, Figure
from bench.mirror.measuring import Copying, copy_backlog
from bench.mirror.plot import UNIT
from bench.mirror.trial import Trial
from bench.report import MIB
from harness.frames import MESSAGES, connect, encode_request

# What a socket with Kafka's default send buffer of 100 KiB held unacknowledged here. Linux doubles the
# figure, and counts its own overhead against that.
WINDOW_BYTES = 150_000
ROUND_TRIP_MS = 80


def copier(trial: Trial, backlog: Backlog, **details: Any) -> Callable[[Contender], Copying]:
    return lambda contender: copy_backlog(
        contender, trial.job(backlog.topic, codec=backlog.codec, **details), backlog
    )


def megabytes(trial: Trial, backlog: Backlog, runs: list[Copying], *, by_clock: bool = False) -> list[float]:
    each = backlog.stored_bytes(trial.arena.source) / backlog.records / 1e6
    return [each * (run.records_per_second if by_clock else run.records_per_cpu_second) for run in runs]


def warm_up(trial: Trial) -> None:
    """For the compilers of the three JVMs."""
    copier(trial, LZ4)(contenders.ferry)
    if not trial.ferry_only:
        copier(trial, LZ4)(contenders.mirror_maker)


def lz4(trial: Trial) -> Iterator[Figure]:
    ours, theirs = yield from _large_batches(trial, "lz4", LZ4, times=50)
    rates = (megabytes(trial, LZ4, runs, by_clock=True) for runs in (ours, theirs))
    yield Figure("lz4: MB per second", next(rates), MIRROR_MAKER, next(rates), ratio_at_least=2)
    yield Figure("lz4: peak memory, MiB", [run.peak_bytes / MIB for run in ours], under=128)
    yield Figure("lz4: seconds to the first committed record", [run.start_seconds for run in ours], under=1)


def zstd(trial: Trial) -> Iterator[Figure]:
    yield from _large_batches(trial, "zstd", ZSTD)


def plain(trial: Trial) -> Iterator[Figure]:
    yield from _large_batches(trial, "Uncompressed", PLAIN)


def masking(trial: Trial) -> Iterator[Figure]:
    mask = {"transforms": [{"mask": {"fields": ["id"]}}]}
    ours = trial.ours(
        lambda contender: copy_backlog(contender, trial.job(LZ4.topic, flow=mask), LZ4, is_altered=True)
    )
    rates = (
        [each.records_per_cpu_second / 1000 for each in runs]
        for runs in (ours, trial.theirs(copier(trial, LZ4)))
    )
    label = "Masking one field: thousand records per CPU-second"
    yield Figure(label, next(rates), f"{MIRROR_MAKER}, only copying", next(rates), ratio_at_least=3)


def tls(trial: Trial) -> Iterator[Figure]:
    run = copier(trial, LZ4, listener="TLS")
    ours, theirs = (megabytes(trial, LZ4, runs) for runs in trial.both(run))
    yield Figure(f"lz4 with TLS: {UNIT}", ours, MIRROR_MAKER, theirs, ratio_at_least=15)


def tens(trial: Trial) -> Iterator[Figure]:
    return _small_batches(trial, "10 records a batch", TENS, times=15)


def singles(trial: Trial) -> Iterator[Figure]:
    return _small_batches(trial, "1 record a batch", SINGLES, times=15)


def transactions(trial: Trial) -> Iterator[Figure]:
    return _small_batches(trial, "Small transactions", TRANSACTIONS, times=10)


def wan(trial: Trial) -> Iterator[Figure]:
    # A task has one connection, so MirrorMaker 2 gets one for each partition.
    run = copier(trial, LZ4, listener="RELAYED", connector={"tasks.max": PARTITIONS})

    def through(*link: int) -> Copying:
        with trial.arena.relay(*link):
            return run(contenders.ferry)

    pairs = trial.repeat("ferry", lambda: (through(), through(ROUND_TRIP_MS, WINDOW_BYTES)))
    near, far = (megabytes(trial, LZ4, list(runs), by_clock=True) for runs in zip(*pairs, strict=True))
    with trial.arena.relay(ROUND_TRIP_MS, WINDOW_BYTES):
        theirs = megabytes(trial, LZ4, trial.theirs(run), by_clock=True)
    label = f"{ROUND_TRIP_MS} ms to the source: MB per second"
    yield Figure(label, far, "ferry without delay", near, ratio_at_least=0.8)
    yield Figure(label, far, MIRROR_MAKER, theirs)


def threads(trial: Trial) -> Iterator[Figure]:
    for name, backlog in ("lz4", LZ4), ("10 records a batch", TENS):
        one, two = (
            megabytes(
                trial, backlog, trial.ours(copier(trial, backlog, flow={"lanes": lanes})), by_clock=True
            )
            for lanes in (1, 2)
        )
        yield Figure(f"Two threads, {name}: MB per second", two, "one thread", one)


def _large_batches(
    trial: Trial, name: str, backlog: Backlog, times: float | None = None
) -> Generator[Figure, None, tuple[list[Copying], list[Copying]]]:
    run = copier(trial, backlog)
    (ours, theirs), loop = trial.both(run), trial.theirs(run, contenders.librdkafka)
    label, rates = f"{name}: {UNIT}", megabytes(trial, backlog, ours)
    relayed = trial.repeat("relay", lambda: _relay(trial, backlog))
    yield Figure(label, rates, MIRROR_MAKER, megabytes(trial, backlog, theirs), ratio_at_least=times)
    yield Figure(label, rates, "a TCP relay", relayed, ratio_at_least=0.5)
    yield Figure(label, rates, "librdkafka", megabytes(trial, backlog, loop))
    yield _brokers_cpu(name, ours, theirs)
    return ours, theirs


def _small_batches(trial: Trial, name: str, backlog: Backlog, times: float) -> Iterator[Figure]:
    run = copier(trial, backlog)
    ours, theirs = trial.both(run)
    rates = ([each.records_per_cpu_second / 1000 for each in runs] for runs in (ours, theirs))
    label = f"{name}: thousand records per CPU-second"
    yield Figure(label, next(rates), MIRROR_MAKER, next(rates), ratio_at_least=times)
    yield _brokers_cpu(name, ours, theirs)


def _brokers_cpu(name: str, ours: list[Copying], theirs: list[Copying]) -> Figure:
    seconds = ([run.brokers_cpu_seconds for run in runs] for runs in (ours, theirs))
    return Figure(
        f"{name}: the brokers' CPU-seconds", next(seconds), MIRROR_MAKER, next(seconds), ratio_at_most=1.25
    )


def _relay(trial: Trial, backlog: Backlog) -> float:
    """Megabytes per CPU-second, from the source to a reader that throws them away."""
    topic = MESSAGES["FetchRequest"].FetchTopic
    requests = [
        encode_request(
            "Fetch", 11, topics=[topic(topic=backlog.topic, partitions=[whole])], max_bytes=1 << 30
        )
        for number in range(PARTITIONS)
        for whole in [topic.FetchPartition(partition=number, fetch_offset=0, partition_max_bytes=1 << 30)]
    ]
    relayed, bin_ = 0, bytearray(MIB)
    with trial.arena.relay() as relay, connect(trial.arena.relay_port) as broker:
        began = relay.cpu_seconds()
        for request in requests * 2:
            broker.sendall(request)
            left = int.from_bytes(broker.recv(4))
            relayed += left
            while left:
                left -= broker.recv_into(bin_, min(left, MIB))
        return relayed / 1e6 / (relay.cpu_seconds() - began)
