"""Measures how soon another instance copies the lanes of one that is stopped or killed.

Fails if an aim is missed.
"""

import argparse
import itertools
import signal
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from confluent_kafka import OFFSET_END, Consumer, TopicPartition

from harness.apache.cluster import ApacheKafka
from harness.daemon import Daemon
from harness.load import Load
from harness.mirror import Mirror
from harness.records import now
from harness.waiting import wait_for

PARTITIONS = 12
LANES = 6
AIMS = {signal.SIGTERM: 1, signal.SIGKILL: 10}


def await_every_partition(consumer: Consumer, written_after: int) -> None:
    """Reads until each partition has brought a record that was written to the source after that moment."""
    waiting = set(range(PARTITIONS))
    while waiting:
        if now() - written_after > 60_000:
            raise TimeoutError(f"partitions {waiting} have not moved for a minute")
        for message in consumer.consume(1000, 0.005):
            if message.error() is None and message.timestamp()[1] > written_after:
                waiting.discard(message.partition() or 0)


def measure(crew: list[Daemon], victim: Daemon, how: signal.Signals, consumer: Consumer) -> float:
    wait_for(lambda: all(len(each.lanes()) == LANES // len(crew) for each in crew), "even shares")
    await_every_partition(consumer, now() + 1000)
    began = time.monotonic()
    victim.send(how)
    victim.wait()
    # Only a successor can have copied what was written after the exit.
    await_every_partition(consumer, now())
    taken = time.monotonic() - began
    victim.start_and_listen()
    return taken


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench handover", description=__doc__)
    parser.add_argument("--rounds", type=int, default=6, help="of each kind")
    rounds = parser.parse_args().rounds
    missed = False
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ferry-bench-")))
        east, west = (
            stack.enter_context(ApacheKafka(folder / name, production=True)) for name in ("east", "west")
        )
        mirror = Mirror(east, west, "bench", folder, stack, lambda _: None)
        mirror.create(PARTITIONS, records=PARTITIONS)
        crew = [mirror.start(lanes=LANES) for _ in range(3)]
        mirror.assert_copied()
        consumer = stack.enter_context(closing(west.client.consumer({"isolation.level": "read_committed"})))
        consumer.assign([TopicPartition(mirror.copy, number, OFFSET_END) for number in range(PARTITIONS)])

        print("| Signal | Median, s | Slowest | Aim |")
        print("|---|--:|--:|---|")
        with Load(east.client) as load:
            load.plain(mirror.topic)
            victims = itertools.cycle(crew)
            measure(crew, next(victims), signal.SIGTERM, consumer)  # The brokers' JVMs warm up.
            for how, aim in AIMS.items():
                times = [measure(crew, next(victims), how, consumer) for _ in range(rounds)]
                missed = missed or max(times) >= aim
                print(
                    f"| {how.name} | {statistics.median(times):.2f} | {max(times):.2f} | under {aim} |",
                    flush=True,
                )
        mirror.assert_copied()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
