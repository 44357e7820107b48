"""Measures `ferry broker` beside Apache Kafka, with equal durability. Fails if an aim is missed."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.broker import election, footprint
from bench.broker.load import Batches, Shape, make_batches
from bench.broker.throughput import Contender, Rates, consume, produce
from bench.report import MIB, Row
from harness.apache.cluster import ApacheKafka
from harness.apache.jars import LATEST
from harness.cluster import Cluster
from harness.ferry_broker import FerryBroker

PARTS = ("footprint", "produce", "consume", "cluster")
PLAIN = Shape("16 KiB batches", "none", batch_records=15, requests=4000)
PACKED = Shape("lz4 batches of 128 KB", "lz4", batch_records=128, requests=1000)
# Enough requests for the JVM to compile Kafka's hot paths fully.
WARM_UP = Shape("warm-up", "none", batch_records=1, requests=12_000)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench broker", description=__doc__)
    parser.add_argument("--ferry-only", action="store_true", help="leave out Kafka, for tuning")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=3, metavar="N")
    return parser.parse_args()


def compare(
    label: str, run: Callable[[Contender], Rates], contenders: list[Contender], rounds: int
) -> Iterator[Row]:
    """ferry is the first contender. They take turns, and the first round of each is not counted."""
    turns = [[run(contender) for contender in contenders] for _ in range(rounds + 1)][1:]

    def medians(pick: Callable[[Rates], float]) -> tuple[float, float | None]:
        ours, *theirs = (statistics.median(map(pick, runs)) for runs in zip(*turns, strict=True))
        return ours, theirs[0] if theirs else None

    yield Row(f"{label}: MB per CPU-second", *medians(lambda rates: rates.per_cpu_second), times_at_least=2)
    yield Row(f"{label}: MB per second", *medians(lambda rates: rates.per_second))


def throughput_rows(
    options: argparse.Namespace, unsynced: list[Contender], synced: list[Contender]
) -> Iterator[Row]:
    maker = unsynced[0].cluster
    warm_up, plain, packed = (make_batches(maker, shape) for shape in (WARM_UP, PLAIN, PACKED))
    for kafka in unsynced[1:]:
        consume(kafka, warm_up, keeping_up=True, passes=1)

    if "produce" in options.only:
        for batches in plain, packed:
            label = f"Produce, {batches.shape.label}"
            fewer = Batches(
                replace(batches.shape, requests=batches.shape.requests // 5), batches.by_partition
            )
            yield from compare(f"{label}, synced", partial(produce, batches=fewer), synced, options.rounds)
            yield from compare(
                f"{label}, not synced", partial(produce, batches=batches), unsynced, options.rounds
            )
    if "consume" in options.only:
        for label, keeping_up, passes in ("16 KiB", True, 2), ("1 MiB", False, 8):
            run = partial(consume, batches=plain, keeping_up=keeping_up, passes=passes)
            yield from compare(f"Consume, {label} a partition and fetch", run, unsynced, options.rounds)


def cluster_rows(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    """Three nodes of each, and three replicas. Neither syncs, as Kafka does not by default."""
    with ExitStack() as stack:
        clusters: list[Cluster] = [FerryBroker(scratch / "ferry", nodes=3, arguments=["--no-sync"])]
        if not options.ferry_only:
            settings = {"log.segment.delete.delay.ms": 500}
            clusters.append(ApacheKafka(scratch / "kafka", nodes=3, production=True, settings=settings))
        contenders = [Contender(stack.enter_context(each), {"min.insync.replicas": 2}) for each in clusters]
        with FerryBroker(scratch / "maker") as maker:
            warm_up, plain, packed = (make_batches(maker, shape) for shape in (WARM_UP, PLAIN, PACKED))
        for kafka in contenders[1:]:
            produce(kafka, warm_up)
        for batches in plain, packed:
            label = f"Three nodes, {batches.shape.label}"
            yield from compare(label, partial(produce, batches=batches), contenders, options.rounds)

        # Each node is killed in turn, so one of them was the controller too.
        ours, *theirs = (
            max(election.seconds_to_resume(cluster, node, f"election-{node}") for node in range(3))
            for cluster in clusters
        )
        yield Row(
            "Three nodes: seconds without writes after kill -9", ours, max(theirs, default=None), under=3
        )


def footprint_rows(ferry: Cluster, kafka: Cluster | None, scratch: Path) -> Iterator[Row]:
    """Both brokers are down and empty."""

    def both(measure: Callable[[Cluster], float], unit: float) -> tuple[float, float | None]:
        return measure(ferry) / unit, measure(kafka) / unit if kafka else None

    yield Row("Ready after, ms", *both(footprint.seconds_to_ready, 1e-3), under=200)
    yield Row("Memory when idle, MiB", *both(footprint.idle_memory_bytes, MIB), under=30)

    small = make_batches(ferry, replace(WARM_UP, batch_records=2))
    crowd = FerryBroker(scratch / "crowded")
    try:
        crowded = footprint.with_many_partitions(crowd, small.by_partition[0])
    finally:
        crowd.kill()
    many = f"{footprint.MANY_PARTITIONS:,} partitions"
    yield Row(f"{many}: open files", crowded.open_files, None, under=footprint.OPEN_FILES_LIMIT)
    yield Row(f"{many}: memory when idle, MiB", crowded.memory_bytes / MIB, None)
    yield Row(f"{many}: ready after kill -9, ms", crowded.restart_seconds * 1e3, None)


def main() -> int:
    options = parse_arguments()
    rows: list[Row] = []

    def show(more: Iterable[Row]) -> None:
        for row in more:
            print(row, flush=True)
            rows.append(row)

    print(f"| | Kafka {LATEST} | ferry | Ratio | Aim |\n|---|--:|--:|--:|---|")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ferry-bench-")))
        ferry = FerryBroker(scratch / "ferry")
        stack.callback(ferry.kill)
        kafka = None
        if not options.ferry_only:
            kafka = ApacheKafka(
                scratch / "kafka", production=True, settings={"log.segment.delete.delay.ms": 500}
            )
            stack.callback(kafka.kill)

        if "footprint" in options.only:
            show(footprint_rows(ferry, kafka, scratch))
        if {"produce", "consume"} & set(options.only):
            ferry.start()
            synced = [Contender(ferry)]
            unsynced = [
                Contender(stack.enter_context(FerryBroker(scratch / "no-sync", arguments=["--no-sync"])))
            ]
            if kafka:
                kafka.start()
                synced.append(Contender(kafka, {"flush.messages": 1}))
                unsynced.append(Contender(kafka))
            show(throughput_rows(options, unsynced, synced))
            after = footprint.idle_memory_bytes(unsynced[0].cluster) / MIB
            show([Row("Memory when idle after the load, MiB", after, None, under=30)])

    if "cluster" in options.only:
        with tempfile.TemporaryDirectory(prefix="ferry-bench-") as folder:
            show(cluster_rows(options, Path(folder)))

    return int(any(row.missed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
