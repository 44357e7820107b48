"""Times planned and forced failovers of 1,000 partitions and 100 groups. Fails if an aim is missed."""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from harness.apache.cluster import ApacheKafka
from harness.client import Client
from harness.daemon import Json
from harness.failover import Operator, findings, unread
from harness.mirror import Mirror
from harness.records import numbered
from harness.waiting import wait_for

TOPICS = 10
PARTITIONS_EACH = 100
GROUPS = 100
ROUNDS = 3
PLANNED_SECONDS_AIM = 5
FORCED_SECONDS_AIM = 3


def work(client: Client, mirror: Mirror, turn: int) -> None:
    """New records in every partition, and new offsets for every group in all of one topic."""
    for topic in range(TOPICS):
        client.produce(
            f"{mirror.name}-{topic}",
            numbered(2 * PARTITIONS_EACH, partitions=PARTITIONS_EACH, label=f"t{turn}-"),
        )
    ends = [client.end_offsets(f"{mirror.name}-{topic}") for topic in range(TOPICS)]
    for group in range(GROUPS):
        offsets = {number: end - group % 3 for number, end in enumerate(ends[group % TOPICS])}
        client.commit_offsets(f"{mirror.name}-{group}", f"{mirror.name}-{group % TOPICS}", offsets)


def fence_to_promotion(report: Json) -> float:
    by_name = {step["name"]: step for step in report["steps"]}
    fence, promote = (datetime.fromisoformat(by_name[name]["began"]) for name in ("fence", "promote"))
    return float((promote - fence).total_seconds() + by_name["promote"]["seconds"])


def check_a_group(mirror: Mirror) -> None:
    group, topic = f"{mirror.name}-1", f"{mirror.name}-1"
    assert unread(mirror.source.client, group, topic) == unread(mirror.target.client, group, topic) != []


def wait_until_ready(operator: Operator, command: str) -> None:
    """A broker takes a while to make a thousand partitions, and a failover is refused until it has."""

    def is_ready() -> bool:
        return not findings(operator.attempt(command, "--producers-stopped", "--dry-run")[1], "blocker")

    wait_for(is_ready, f"the {command} to be possible")


def planned_times(mirror: Mirror, operator: Operator) -> list[float]:
    times = []
    for turn, (command, cluster) in enumerate(
        [("failover", mirror.source), ("failback", mirror.target)] * ROUNDS
    ):
        work(cluster.client, mirror, turn)
        wait_until_ready(operator, command)
        report = operator.run(command, "--producers-stopped")
        assert len(report["partitions"]) == TOPICS * PARTITIONS_EACH
        assert len(report["groups"]) == GROUPS
        check_a_group(mirror)
        times.append(fence_to_promotion(report))
    return times


def main() -> int:
    argparse.ArgumentParser(prog="scripts/bench failover", description=__doc__).parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ferry-bench-")))
        east, west = (
            stack.enter_context(ApacheKafka(folder / name, production=True)) for name in ("east", "west")
        )
        mirror = Mirror(east, west, "bench", folder, stack, lambda _: None)
        for topic in range(TOPICS):
            east.client.create_topic(f"{mirror.name}-{topic}", PARTITIONS_EACH)
        operator = Operator(mirror.start(naming="same"), mirror.name)
        operator.wait_for_state("running")
        planned = planned_times(mirror, operator)

        forced = []
        for turn in range(ROUNDS):
            work(east.client, mirror, 2 * ROUNDS + turn)
            operator.wait_until_synced(GROUPS)
            time.sleep(2)  # For a round of group sync that has seen the last commit.
            operator.daemon.kill()
            east.kill()
            operator.daemon = mirror.instance(naming="same")
            began = time.monotonic()
            operator.daemon.start_and_listen()
            report = operator.run("failover", "--force", "--no-reverse")
            forced.append(time.monotonic() - began)
            east.start()
            operator.wait_for_step(report["id"], "count_stranded", "done")
            check_a_group(mirror)
            operator.run("failover", "--undo")
            wait_for(lambda: operator.status()["state"] == "running", "the flow to run again")

    print("| Failover | Runs | Median, s | Slowest | Aim |")
    print("|---|--:|--:|--:|--:|")
    rows = [
        ("Planned, from the fence to the promotion", planned, PLANNED_SECONDS_AIM),
        ("Forced, from starting ferry to the command's end", forced, FORCED_SECONDS_AIM),
    ]
    for name, times, aim in rows:
        print(f"| {name} | {len(times)} | {statistics.median(times):.2f} | {max(times):.2f} | {aim} |")
    return int(any(max(times) >= aim for _, times, aim in rows))


if __name__ == "__main__":
    sys.exit(main())
