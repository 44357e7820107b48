"""What a broker costs when it does little: time to start, memory and file descriptors."""

import time
from dataclasses import dataclass
from pathlib import Path

from bench.broker.load import exchange, produce_request
from harness.cluster import START_SECONDS, Cluster
from harness.frames import MESSAGES, ask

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


def with_many_partitions(cluster: Cluster, batch: bytes) -> Crowded:
    """Writes a batch to every partition, kills the broker, and starts it again. Only for ferry."""
    broker = cluster.nodes[0]
    broker.command = ["prlimit", f"--nofile={OPEN_FILES_LIMIT}", *broker.command]
    cluster.start()
    # Bare requests, because librdkafka takes minutes over a topic this wide.
    new = MESSAGES["CreateTopicsRequest"].CreatableTopic
    topics = [new(name="many", num_partitions=MANY_PARTITIONS, replication_factor=1)]
    ask(cluster.ports[0], "CreateTopics", 5, topics=topics)
    exchange(cluster, [produce_request("many", [batch] * MANY_PARTITIONS)], 1)
    open_files = len(list(Path(f"/proc/{broker.pid}/fd").iterdir()))

    cluster.kill()
    restart_seconds = seconds_to_ready(cluster)
    fetched = MESSAGES["FetchRequest"].FetchTopic
    wanted = [
        fetched.FetchPartition(partition=n, partition_max_bytes=1 << 20) for n in range(MANY_PARTITIONS)
    ]
    reply = ask(cluster.ports[0], "Fetch", 12, topics=[fetched(topic="many", partitions=wanted)])
    if [bytes(each.records) for each in reply.responses[0].partitions] != [batch] * MANY_PARTITIONS:
        raise RuntimeError("not every partition has its batch")
    return Crowded(open_files, idle_memory_bytes(cluster), restart_seconds)
