"""What a broker costs when it does little: time to start, memory and file descriptors."""

import time
from dataclasses import dataclass
from pathlib import Path

from bench.broker.load import exchange, produce_request
from harness.cluster import START_SECONDS, Cluster
from harness.frames import ask
from harness.process import run

MANY_PARTITIONS = 10_000
OPEN_FILES_LIMIT = 1024  # The usual soft limit.


@dataclass(frozen=True)
class Crowded:
    open_files: int
    memory_bytes: int
    restart_seconds: float


def seconds_to_ready(cluster: Cluster) -> float:
    """From the start of the process until Metadata lists the broker."""
    began = time.monotonic()
    cluster.launch()
    while time.monotonic() - began < START_SECONDS:
        try:
            if ask(cluster.ports[0], "Metadata", 4, topics=[]).brokers:
                return time.monotonic() - began
        except ConnectionError:
            cluster.nodes[0].check_running()
        time.sleep(0.002)
    raise TimeoutError("the broker did not start")


def idle_memory_bytes(cluster: Cluster) -> int:
    time.sleep(12)
    return cluster.nodes[0].memory_bytes()


def with_many_partitions(cluster: Cluster, batch: bytes, records: int) -> Crowded:
    """Writes a batch to every partition, kills the broker, and starts it again. Only for ferry."""
    broker = cluster.nodes[0]
    broker.command = ["prlimit", f"--nofile={OPEN_FILES_LIMIT}", *broker.command]
    cluster.start()
    if str(OPEN_FILES_LIMIT) not in run(["prlimit", "--nofile", f"--pid={broker.pid}"]).stdout:
        raise RuntimeError("the limit on open files is not in force")
    cluster.client.create_topic("many", MANY_PARTITIONS)
    exchange(cluster, [produce_request("many", [batch] * MANY_PARTITIONS)], 1)
    open_files = len(list(Path(f"/proc/{broker.pid}/fd").iterdir()))

    cluster.kill()
    restart_seconds = seconds_to_ready(cluster)
    if len(cluster.client.read("many")) != MANY_PARTITIONS * records:
        raise RuntimeError("not every partition has its batch")
    return Crowded(open_files, idle_memory_bytes(cluster), restart_seconds)
