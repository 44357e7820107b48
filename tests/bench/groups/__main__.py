"""Measures how soon a commit and a record reach the target, with one group and with 5,000.

Fails if an aim is missed.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from confluent_kafka import TopicPartition

from harness.apache.cluster import ApacheKafka
from harness.client import send
from harness.frames import MESSAGES, connect, encode_request, read_reply
from harness.mirror import Mirror
from harness.records import numbered
from harness.waiting import wait_for

GROUPS = 5000
RECORDS = 1000
SAMPLES = 15
COMMIT_SECONDS_AIM = 2


def seconds_until(arrived: Callable[[], bool]) -> float:
    began = time.monotonic()
    while not arrived():
        if time.monotonic() - began > 120:
            raise TimeoutError("nothing has reached the target for two minutes")
        time.sleep(0.01)
    return time.monotonic() - began


def commit_delays(mirror: Mirror, chance: random.Random) -> list[float]:
    copies = mirror.target.client.read(mirror.copy)

    def follows(offset: int) -> bool:
        return mirror.target.client.committed(mirror.name, mirror.copy) == {0: copies[offset].offset}

    delays = []
    for offset in chance.sample(range(RECORDS), SAMPLES):
        time.sleep(chance.random() / 2)  # Else every commit would come just after a round.
        mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: offset})
        delays.append(seconds_until(partial(follows, offset)))
    return delays


def record_delays(mirror: Mirror, chance: random.Random) -> list[float]:
    producer = mirror.source.client.producer({"linger.ms": 0})
    delays = []
    with closing(mirror.target.client.consumer({"isolation.level": "read_committed"})) as consumer:
        consumer.assign([TopicPartition(mirror.copy, 0, mirror.target.client.end_offsets(mirror.copy)[0])])
        for _ in range(1 + 2 * SAMPLES):
            time.sleep(chance.random() / 3)
            send(producer, mirror.topic, numbered(1))
            delays.append(seconds_until(lambda: consumer.poll(0.005) is not None))
    return delays[1:]


def add_groups(mirror: Mirror) -> None:
    topic = MESSAGES["OffsetCommitRequest"].OffsetCommitRequestTopic
    with ExitStack() as stack:
        brokers = [stack.enter_context(connect(mirror.source.ports[0])) for _ in range(20)]
        for first in range(1, GROUPS, len(brokers)):
            share = list(zip(range(first, GROUPS), brokers, strict=False))
            for number, broker in share:
                place = topic.OffsetCommitRequestPartition(
                    partition_index=0, committed_offset=number % RECORDS
                )
                topics = [topic(name=mirror.topic, partitions=[place])]
                broker.sendall(
                    encode_request("OffsetCommit", 8, group_id=f"{mirror.name}-{number}", topics=topics)
                )
            for _, broker in share:
                read_reply(broker, "OffsetCommit", 8)


def main() -> int:
    argparse.ArgumentParser(prog="scripts/bench groups", description=__doc__).parse_args()
    chance = random.Random(1)
    slowest = 0.0
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ferry-bench-")))
        east, west = (
            stack.enter_context(ApacheKafka(folder / name, production=True)) for name in ("east", "west")
        )
        mirror = Mirror(east, west, "bench", folder, stack, lambda _: None)
        mirror.create(records=RECORDS)
        mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 0})
        ferry = mirror.start()

        print("| Groups | A commit: median, s | Slowest | A record: median, s | Slowest |")
        print("|--:|--:|--:|--:|--:|")
        for count in 1, GROUPS:
            if count > 1:
                add_groups(mirror)
            wait_for(
                partial(lambda n: ferry.metric("ferry_groups", state="synced") == n, count),
                "the groups",
                seconds=300,
            )
            commits, records = commit_delays(mirror, chance), record_delays(mirror, chance)
            figures = [pick(delays) for delays in (commits, records) for pick in (statistics.median, max)]
            print(f"| {count:,} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)
            slowest = max(slowest, *commits)
    return int(slowest >= COMMIT_SECONDS_AIM)


if __name__ == "__main__":
    sys.exit(main())
