"""Times one mirror over one backlog, by watching the target from outside."""

import time
from dataclasses import dataclass
from itertools import pairwise

from bench.mirror.contenders import Job
from bench.mirror.workloads import PARTITIONS, Workload
from harness.frames import MESSAGES, connect, encode_request, read_reply, stored_batches
from harness.process import Process
from harness.waiting import wait_for

# The shares of the backlog between which rates are taken. Before is warm-up; after, partitions run dry.
WINDOW = (0.45, 0.95)

_SAMPLE_SECONDS = 0.025
_PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class Figures:
    records_per_cpu_second: float
    records_per_second: float
    peak_bytes: int
    start_seconds: float


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    offsets: int  # Committed on the target. Transaction markers add less than one in a thousand.


def measure(mirror: Process, job: Job, workload: Workload) -> Figures:
    try:
        samples = _follow(mirror, job, workload.records)
        wait_for(lambda: _count_copies(job) == workload.records, "the copy to have each record once")
        peak_bytes = mirror.peak_memory_bytes()
    finally:
        mirror.kill()

    low, high = (share * workload.records for share in WINDOW)
    inside = [sample for sample in samples if low <= sample.offsets <= high]
    # Progress comes in steps, so both ends are samples at which a step was first seen.
    steps = [later for earlier, later in pairwise(inside) if later.offsets > earlier.offsets]
    if len(steps) < 2:
        raise RuntimeError("the copy went too fast to be measured. Make the backlog larger")
    first, last = steps[0], steps[-1]
    return Figures(
        records_per_cpu_second=(last.offsets - first.offsets) / (last.cpu_seconds - first.cpu_seconds),
        records_per_second=(last.offsets - first.offsets) / (last.seconds - first.seconds),
        peak_bytes=peak_bytes,
        start_seconds=next(sample.seconds for sample in samples if sample.offsets > 0),
    )


def _follow(mirror: Process, job: Job, records: int) -> list[Sample]:
    topic = MESSAGES["ListOffsetsRequest"].ListOffsetsTopic
    ends = [topic.ListOffsetsPartition(partition_index=number, timestamp=-1) for number in range(PARTITIONS)]
    wanted = [topic(name=job.copy, partitions=ends)]
    request = encode_request("ListOffsets", 2, replica_id=-1, isolation_level=1, topics=wanted)

    samples = [Sample(0, 0, 0)]
    with connect(job.target.ports[0]) as broker:
        began = time.monotonic()
        mirror.start()
        while samples[-1].offsets < records:
            mirror.check_running()
            if samples[-1].seconds > _PATIENCE_SECONDS:
                raise TimeoutError(f"only {samples[-1].offsets} records were copied:\n{mirror.log_tail()}")
            time.sleep(_SAMPLE_SECONDS)
            broker.sendall(request)
            partitions = read_reply(broker, "ListOffsets", 2).topics[0].partitions
            offsets = sum(max(partition.offset, 0) for partition in partitions)
            samples.append(Sample(time.monotonic() - began, mirror.cpu_seconds(), offsets))
    return samples


def _count_copies(job: Job) -> int:
    """Only those in lz4, so that a mirror cannot gain by leaving out the compression."""
    return sum(
        batch.count
        for number in range(PARTITIONS)
        for batch in stored_batches(job.target, job.copy, number)
        if batch.codec == "lz4"
    )
