"""Measures ferry beside MirrorMaker 2, between two real Kafka brokers. Fails if an aim is missed."""

import argparse
import json
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from bench.mirror.arena import Arena
from bench.mirror.backlogs import LZ4, PLAIN, SINGLES, TENS, TRANSACTIONS, ZSTD, Backlog, fill
from bench.mirror.cases import bulk, live, memory, partitions
from bench.mirror.figures import HEADING, Figure
from bench.mirror.plot import plot
from bench.mirror.trial import Trial

# With the backlogs that each needs besides LZ4.
CASES: dict[str, tuple[Callable[[Trial], Iterator[Figure]], list[Backlog]]] = {
    "lz4": (bulk.lz4, []),
    "zstd": (bulk.zstd, [ZSTD]),
    "plain": (bulk.plain, [PLAIN]),
    "masking": (bulk.masking, []),
    "tls": (bulk.tls, []),
    "tens": (bulk.tens, [TENS]),
    "singles": (bulk.singles, [SINGLES]),
    "transactions": (bulk.transactions, [TRANSACTIONS]),
    "live": (live.live, []),
    "wan": (bulk.wan, []),
    "backlog": (live.backlog_beside_live, []),
    "threads": (bulk.threads, [TENS]),
    "memory": (memory.memory, [PLAIN]),
    "partitions": (partitions.partitions, []),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench mirror", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=CASES, default=CASES, metavar="CASE", help=", ".join(CASES)
    )
    parser.add_argument("--ferry-only", action="store_true", help="leave out the other mirrors, for tuning")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=3, metavar="N")
    parser.add_argument("--flow", type=json.loads, default={}, metavar="JSON", help="keys for ferry's flow")
    parser.add_argument("--data", type=Path, help="keep the source's backlogs in this folder for later runs")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw the bulk cases")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    figures: list[Figure] = []
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ferry-bench-")))
        trial = Trial(Arena(stack, scratch, options.data, options.flow), options.rounds, options.ferry_only)
        fill(trial.arena.source, [LZ4, *(backlog for name in options.only for backlog in CASES[name][1])])
        bulk.warm_up(trial)
        print(HEADING, flush=True)
        for name in options.only:
            for figure in CASES[name][0](trial):
                figures.append(figure)
                print(figure, flush=True)
        if options.data:
            trial.arena.source.nodes[0].stop()  # Or the next start checks every segment.
    if options.plot:
        options.plot.write_text(plot(figures))
    return int(any(figure.missed for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
