"""Measures start-up, memory and translation on a journal of 7 days at one commit a second.

The flow has 1,000 partitions in one lane, of which 100 are busy. It is paused, since the records that its
journal speaks of do not exist. Fails if an aim is missed.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness.apache.cluster import ApacheKafka
from harness.cluster import Cluster
from harness.daemon import Daemon
from harness.ferry_broker import FerryBroker
from harness.mirror import Mirror
from harness.paths import build_folder
from harness.process import run
from harness.waiting import wait_for

COMMITS = 7 * 86_400
PARTITIONS = 1000
RECORDS_PER_COMMIT = 1000
MARKER_BYTES = 78
MIB = 1 << 20
ROUNDS = 5


def seconds_to_start(ferry: Daemon) -> float:
    began = time.monotonic()
    ferry.start_and_listen()
    end = COMMITS * RECORDS_PER_COMMIT
    ferry.wait_for_status(
        lambda flow: any(each["position"] == end for each in flow["partitions"]), "the positions"
    )
    return time.monotonic() - began


def seconds_to_translate(ferry: Daemon, mirror: Mirror, offset: int) -> float:
    place = ["--topic", mirror.topic, "--partition", "990", "--offset", str(offset)]
    began = time.monotonic()
    answer = json.loads(ferry.tell("translate", mirror.name, *place, "--json").stdout)
    took = time.monotonic() - began
    assert answer["exact"] and answer["offset"] == offset + offset // RECORDS_PER_COMMIT, (offset, answer)
    return took


def measure(target: Cluster, folder: Path, stack: ExitStack) -> list[tuple[str, float, float | None]]:
    source = stack.enter_context(FerryBroker(folder / "east", arguments=["--no-sync"]))
    mirror = Mirror(source, target, "week", folder, stack, lambda _: None)
    mirror.create(PARTITIONS)
    ferry = mirror.start(lanes=1)
    wait_for(lambda: ferry.get("/healthz")[0] == 200, "the target to create the partitions", seconds=900)
    ferry.tell("pause", mirror.name, "--yes")
    ferry.stop()
    aging = run(
        [build_folder() / "tests" / "age_journal", target.bootstrap, mirror.journal, str(COMMITS)],
        seconds=1800,
    )

    starts, translations, peaks = [], [], []
    offsets = random.Random(7)
    for _ in range(ROUNDS):
        starts.append(seconds_to_start(ferry))
        translations += [
            seconds_to_translate(ferry, mirror, offsets.randrange(COMMITS * RECORDS_PER_COMMIT))
            for _ in range(4)
        ]
        peaks.append(ferry.peak_memory_bytes())
        ferry.stop()
    return [
        (
            "Journal, with a batch header and a marker for each commit: MiB",
            (int(aging.stdout) + COMMITS * MARKER_BYTES) / MIB,
            None,
        ),
        (f"Start until status has the positions, slowest of {ROUNDS}: s", max(starts), 2),
        ("Peak memory: MiB", max(peaks) / MIB, 128),
        ("`ferry translate` of a random offset, median: s", statistics.median(translations), None),
        (f"The same, slowest of {len(translations)}: s", max(translations), 1),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench journal", description=__doc__)
    parser.add_argument("--broker", choices=["apache", "ferry"], default="apache", help="the target")
    kind = parser.parse_args().broker
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ferry-bench-")))
        west = folder / "west"
        target = (
            ApacheKafka(west, production=True)
            if kind == "apache"
            else FerryBroker(west, arguments=["--no-sync"])
        )
        rows = measure(stack.enter_context(target), folder, stack)
    print("| Figure | ferry | Aim |\n|---|---|---|")
    for label, value, aim in rows:
        verdict = "" if aim is None else f"under {aim}" + ": missed" * (value >= aim)
        print(f"| {label} | {value:.3g} | {verdict} |")
    return int(any(aim is not None and value >= aim for _, value, aim in rows))


if __name__ == "__main__":
    sys.exit(main())
