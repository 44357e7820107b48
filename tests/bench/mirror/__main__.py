"""Measures ferry beside MirrorMaker 2, between two real Kafka brokers. Fails if an aim is missed."""

import argparse
import json
import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.mirror import contenders, report
from bench.mirror.measuring import Figures, measure
from bench.mirror.workloads import WORKLOADS, Workload, fill
from harness.apache.cluster import ApacheKafka
from harness.certificates import Authority
from harness.process import Process

# A deleted copy soon leaves the page cache, and does not slow the next run down. With 0, Kafka spins.
BROKER_SETTINGS = {"log.segment.delete.delay.ms": 500}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench mirror", description=__doc__)
    parser.add_argument("--ferry-only", action="store_true", help="leave out MirrorMaker 2, for tuning")
    parser.add_argument("--workload", choices=WORKLOADS, help="only this one")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=3, metavar="N", help="of ferry")
    parser.add_argument("--flow", type=json.loads, default={}, metavar="JSON", help="keys for ferry's flow")
    parser.add_argument("--data", type=Path, help="keep the source's backlogs in this folder for later runs")
    return parser.parse_args()


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run_once(
    make: Callable[[contenders.Job], Process],
    workload: Workload,
    source: ApacheKafka,
    target: ApacheKafka,
    ca: Path,
) -> Figures:
    alias = f"east-{secrets.token_hex(3)}"
    job = contenders.Job(source, target, workload.topic, alias, target.folder, ca if workload.tls else None)
    figures = measure(make(job), job, workload)
    target.client.delete_topic(job.copy)
    note(
        f"  {figures.records_per_cpu_second:,.0f} records per CPU-second, "
        f"{figures.records_per_second:,.0f} per second, "
        f"{figures.peak_bytes / report.MIB:,.0f} MiB, first after {figures.start_seconds:.2f} s"
    )
    return figures


def main() -> int:
    options = parse_arguments()
    ours: dict[str, list[Figures]] = {}
    theirs: dict[str, list[Figures]] = {}
    stored_bytes: dict[str, float] = {}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ferry-bench-")))
        authority = Authority(scratch / "certificates")
        identity = {"ssl.keystore.type": "PEM", "ssl.keystore.location": authority.issue("broker").key_store}
        kafka = partial(ApacheKafka, production=True, listeners={"TLS": "SSL"})
        source = kafka((options.data or scratch).resolve() / "east", settings=identity)
        target = kafka(scratch / "west", settings={**identity, **BROKER_SETTINGS})
        stack.callback(target.kill)
        target.launch()
        stack.enter_context(source)
        target.start()

        for name in [options.workload] if options.workload else WORKLOADS:
            workload = WORKLOADS[name]
            stored_bytes[name] = fill(source, workload)
            note(f"{name}: {workload.records:,} records of {stored_bytes[name]:.0f} stored bytes")
            if not options.ferry_only:
                note(" MirrorMaker 2")
                theirs[name] = [
                    run_once(contenders.mirror_maker, workload, source, target, authority.certificate)
                ]
            note(" ferry")
            ours[name] = [
                run_once(
                    lambda job: contenders.ferry(job, options.flow),
                    workload,
                    source,
                    target,
                    authority.certificate,
                )
                for _ in range(options.rounds)
            ]
        if options.data:
            source.nodes[0].stop()  # Or the next start checks every segment.

    rows = list(report.rows(ours, theirs, stored_bytes))
    print(report.table(rows))
    return int(any(row.missed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
