"""What could make ferry's memory grow. Each figure is its peak beyond that of copying a few bytes."""

import time
from collections.abc import Iterator, Mapping

from bench.mirror import contenders
from bench.mirror.backlogs import PLAIN
from bench.mirror.figures import Figure
from bench.mirror.measuring import await_copy, digest, follow, remove_copies
from bench.mirror.trial import Trial
from bench.report import MIB
from harness.records import Record

BUDGET_MIB = 64  # The default of `memory`.
_LARGE = {"max.message.bytes": 60_000_000}
_PRODUCER = {"message.max.bytes": 1_000_000_000, "linger.ms": 0}


def memory(trial: Trial) -> Iterator[Figure]:
    large = _topic(trial, _LARGE, "none", 50_000_000, 4)
    expanding = _topic(trial, {}, "gzip", 200_000_000, 1)
    # Append times cannot be passed through.
    to_expand = _topic(trial, {"message.timestamp.type": "LogAppendTime"}, "gzip", 200_000_000, 1)
    base = _peak_until_copied(trial, _topic(trial, {}, "none", 1, 4), 4)

    for label, run in {
        "A target that stalls for 5 s": lambda: _peak_with_stalled_target(trial),
        "A 50 MB record in each of 4 partitions": lambda: _peak_until_copied(trial, large, 4),
        "A batch that expands to 200 MB, passed through": lambda: _peak_until_copied(trial, expanding, 1),
        "The same, to be re-encoded, halts by name": lambda: _peak_until_halted(trial, to_expand),
    }.items():
        growth = [(peak - base) / MIB for peak in trial.repeat("ferry", run)]
        yield Figure(f"{label}: MiB added", growth, under=BUDGET_MIB)


def _topic(trial: Trial, configs: Mapping[str, object], codec: str, size: int, partitions: int) -> str:
    topic, client = trial.arena.new_name("large"), trial.arena.source.client
    client.create_topic(topic, partitions, configs)
    records = (Record(None, bytes(size), number) for number in range(partitions))
    client.produce(topic, records, {**_PRODUCER, "compression.type": codec})
    return topic


def _peak_until_copied(trial: Trial, topic: str, partitions: int) -> int:
    job = trial.job(topic)
    with contenders.ferry(job) as daemon:
        follow(daemon, job, job.copies, 2 * partitions, partitions)  # A record and a marker in each.
        await_copy(job, digest(job.source, job.topics, partitions))
        peak = daemon.peak_memory_bytes()
    remove_copies(job)
    return peak


def _peak_until_halted(trial: Trial, topic: str) -> int:
    with contenders.ferry(trial.job(topic)) as daemon:
        daemon.wait_until_listening(daemon.control_port)
        daemon.wait_for_halt("too_large")
        return daemon.peak_memory_bytes()


def _peak_with_stalled_target(trial: Trial) -> int:
    job = trial.job(PLAIN.topic)
    with contenders.ferry(job) as daemon:
        follow(daemon, job, job.copies, 1)
        job.target.nodes[0].freeze()
        time.sleep(5)
        job.target.nodes[0].thaw()
        follow(daemon, job, job.copies, PLAIN.records)
        await_copy(job, digest(job.source, job.topics))
        peak = daemon.peak_memory_bytes()
    remove_copies(job)
    return peak
