"""Runs ferry and real brokers under faults, and judges what the clients saw."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from soak.run import BROKERS, Plan, soak

SIZE_WATCH_MINUTES_MIN = 10


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument(
        "--minutes",
        type=float,
        default=30,
        help=f"from {SIZE_WATCH_MINUTES_MIN} on, memory and descriptors are judged too (default: 30)",
    )
    for region in "east", "west":
        parser.add_argument(
            f"--{region}", choices=BROKERS, default="ferry", help="its broker (default: ferry)"
        )
    parser.add_argument(
        "--seed", type=int, default=1, help="picks the faults, but cannot repeat their timing"
    )
    parser.add_argument("--no-faults", action="store_true")
    parser.add_argument("--kill-kafka", action="store_true", help="which can then fail by its own fault")
    options = parser.parse_args()

    folder = Path(tempfile.mkdtemp(prefix="ferry-soak-"))
    print(f"The history and the logs are in {folder}, and stay there after a failure.", flush=True)
    plan = Plan(
        options.minutes * 60,
        options.east,
        options.west,
        options.seed,
        not options.no_faults,
        options.kill_kafka,
        options.minutes >= SIZE_WATCH_MINUTES_MIN,
    )
    report = soak(plan, folder)
    for what, count in sorted(report.counts.items()):
        print(f"{count:9,} {what}")
    print(*report.trends, report.verdict.text, sep="\n", end="")
    if not report.verdict.is_clean or not all(trend.is_flat for trend in report.trends):
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
