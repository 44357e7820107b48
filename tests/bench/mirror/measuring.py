"""Watches a mirror from outside: how fast its copy grows, how late records are, and whether it is right."""

import functools
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from bench.mirror.arena import Arena, running, tool
from bench.mirror.backlogs import PARTITIONS, Backlog
from bench.mirror.contenders import Contender, Job
from harness.client import results
from harness.cluster import Cluster
from harness.frames import MESSAGES, connect, encode_request, read_reply
from harness.process import Process, run
from harness.waiting import wait_for

# The shares of the backlog between which rates are taken. Before is the start; after, partitions run dry.
WINDOW = (0.25, 0.95)
_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    brokers_cpu_seconds: float
    offsets: int  # Committed on the target. Transaction markers add less than one in a thousand.


@dataclass(frozen=True)
class Copying:
    records_per_cpu_second: float
    records_per_second: float
    brokers_cpu_seconds: float  # For the whole backlog, at the window's rate.
    peak_bytes: int
    start_seconds: float


def copy_backlog(contender: Contender, job: Job, backlog: Backlog, *, is_altered: bool = False) -> Copying:
    with contender(job) as mirror:
        samples = follow(mirror, job, job.copies, backlog.records)
        peak_bytes = mirror.peak_memory_bytes()
        expected = _digest_of_backlog(job.source, backlog.topic)
        await_copy(job, expected, counts_only=is_altered)
    remove_copies(job)

    low, high = (share * backlog.records for share in WINDOW)
    # Progress comes in steps, so both ends are samples at which a step was first seen.
    steps = list({each.offsets: each for each in reversed(samples) if low <= each.offsets <= high}.values())
    if len(steps) < 2:
        raise RuntimeError("the copy went too fast to be measured. Make the backlog larger")
    last, first = steps[0], steps[-1]
    records = last.offsets - first.offsets
    return Copying(
        records_per_cpu_second=records / (last.cpu_seconds - first.cpu_seconds),
        records_per_second=records / (last.seconds - first.seconds),
        brokers_cpu_seconds=(last.brokers_cpu_seconds - first.brokers_cpu_seconds)
        * backlog.records
        / records,
        peak_bytes=peak_bytes,
        start_seconds=next(sample.seconds for sample in samples if sample.offsets > 0),
    )


def follow(
    mirror: Process, job: Job, copies: Sequence[str], records: int, partitions: int = PARTITIONS
) -> list[Sample]:
    """Until the first `partitions` of the copies have so many committed offsets."""
    topic = MESSAGES["ListOffsetsRequest"].ListOffsetsTopic
    ends = [topic.ListOffsetsPartition(partition_index=number, timestamp=-1) for number in range(partitions)]
    wanted = [topic(name=copy, partitions=ends) for copy in copies]
    request = encode_request("ListOffsets", 2, replica_id=-1, isolation_level=1, topics=wanted)
    pause = max(0.02, len(copies) * partitions / 5000)

    began, samples = time.monotonic(), [Sample(0, 0, 0, 0)]
    with connect(job.target.ports[0]) as broker:
        while samples[-1].offsets < records:
            mirror.check_running()
            if samples[-1].seconds > _PATIENCE_SECONDS:
                raise TimeoutError(f"only {samples[-1].offsets} records were copied:\n{mirror.log_tail()}")
            time.sleep(pause)
            broker.sendall(request)
            answers = read_reply(broker, "ListOffsets", 2).topics
            offsets = sum(max(each.offset, 0) for answer in answers for each in answer.partitions)
            cpu = mirror.cpu_seconds(), job.arena.brokers_cpu_seconds()
            samples.append(Sample(time.monotonic() - began, *cpu, offsets))
    return samples


def digest(cluster: Cluster, topics: Sequence[str], partitions: int = PARTITIONS) -> list[list[str]]:
    """For each partition, the count of its committed records and a hash of their values and times."""
    command = [tool("stock_client"), "digest", cluster.bootstrap, "read_committed", str(partitions)]
    return [line.split() for line in run([*map(str, command), *topics]).stdout.splitlines()]


@functools.cache
def _digest_of_backlog(source: Cluster, topic: str) -> list[list[str]]:
    return digest(source, [topic])


def await_copy(job: Job, expected: list[list[str]], *, counts_only: bool = False) -> None:
    columns = slice(1 if counts_only else 2)

    def is_equal() -> bool:
        found = digest(job.target, job.copies, len(expected) // len(job.copies))
        return [line[columns] for line in found] == [line[columns] for line in expected]

    wait_for(is_equal, "the copy to equal its source")


def remove_copies(job: Job) -> None:
    results(job.target.client.admin.delete_topics(job.copies))


@contextmanager
def live_load(
    arena: Arena, source: Cluster, topics: Sequence[str], partitions: int, rate: int
) -> Iterator[None]:
    with running(arena.process("stock_client", "load", source.bootstrap, rate, partitions, *topics)) as load:
        yield
        if load.stop() != 0:
            load.check_running()


class Probe:
    """A reader of the copies of a live load. It notes how long after its writing each record came."""

    def __init__(self, job: Job, copies: Sequence[str], isolation: str, partitions: int = PARTITIONS) -> None:
        self.process = job.arena.process(
            "stock_client", "probe", job.target.bootstrap, isolation, partitions, *copies
        )

    def milliseconds(self, since: float, until: float) -> list[float]:
        """Of the records that were written between those times of time.monotonic(). It ends the reader."""
        self.process.stop()
        lines = (line.split() for line in self.process.log_text().splitlines())
        times = [(int(line[0]) / 1e9, int(line[1]) / 1e9) for line in lines if line[0].isdigit()]
        if not times or times[-1][0] < until:
            raise RuntimeError("the reader had not caught up")
        return [(read - written) * 1000 for written, read in times if since <= written <= until]


def percentile(values: Sequence[float], share: int) -> float:
    return statistics.quantiles(values, n=100)[share - 1]
