"""Bytes for each second of the brokers' CPU, user and system time of all their threads."""

import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from bench.broker.load import PARTITIONS, Batches, exchange, fetch_requests, produce_request
from harness.cluster import Cluster
from harness.waiting import wait_for

PRODUCES_IN_FLIGHT = 5
# Kafka takes one request of a connection at a time, and would mostly wait for its followers.
CONNECTIONS_TO_A_CLUSTER = 16
CONSUMER_FETCH_BYTES = 1 << 20  # Of one partition: the clients' default.

_topic_numbers = itertools.count()


@dataclass(frozen=True)
class Contender:
    cluster: Cluster
    topic_configs: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Rates:
    """In MB of batches."""

    per_cpu_second: float
    per_second: float


def produce(contender: Contender, batches: Batches) -> Rates:
    with _filled_topic(contender, batches) as (_, rates):
        return rates


def consume(contender: Contender, batches: Batches, *, keeping_up: bool, passes: int) -> Rates:
    """A consumer that keeps up gets one batch of each partition at a time; one that catches up gets 1 MiB."""
    batches_each = 1 if keeping_up else CONSUMER_FETCH_BYTES // max(map(len, batches.by_partition))
    with _filled_topic(contender, batches) as (topic, _):
        requests = fetch_requests(contender.cluster, topic, batches, batches_each) * passes
        wanted = passes * batches.shape.requests * batches.request_bytes
        rates, received = _measure(contender.cluster, requests, 1, wanted)
        if received < wanted:
            raise RuntimeError(f"{received} bytes of {wanted} were fetched")
        return rates


@contextmanager
def _filled_topic(contender: Contender, batches: Batches) -> Iterator[tuple[str, Rates]]:
    cluster, shape = contender.cluster, batches.shape
    topic = f"bench-{next(_topic_numbers)}"
    on_every_node = [range(len(cluster.nodes))] * PARTITIONS  # Node 0 leads them all.
    cluster.client.create_topic(topic, configs=contender.topic_configs, replicas=on_every_node)
    requests = [produce_request(topic, batches.by_partition)] * shape.requests
    rates, _ = _measure(cluster, requests, PRODUCES_IN_FLIGHT, shape.requests * batches.request_bytes)
    if cluster.client.end_offsets(topic) != [shape.requests * shape.batch_records] * PARTITIONS:
        raise RuntimeError(f"not every batch was appended to {topic}")
    yield topic, rates
    cluster.client.delete_topic(topic)
    wait_for(lambda: not any(cluster.data_folder().glob(f"{topic}-*")), f"the files of {topic} to go")


def _measure(cluster: Cluster, requests: Sequence[bytes], in_flight: int, payload: int) -> tuple[Rates, int]:
    def cpu_seconds() -> float:
        return sum(node.cpu_seconds() for node in cluster.nodes)

    def at_rest() -> bool:
        before = cpu_seconds()
        time.sleep(0.1)
        return cpu_seconds() - before < 0.005 * len(cluster.nodes)

    wait_for(at_rest, "the broker to finish compiling and deleting")
    cpu_before, began = cpu_seconds(), time.monotonic()
    connections = CONNECTIONS_TO_A_CLUSTER if len(cluster.nodes) > 1 else 1
    with ThreadPoolExecutor(connections) as clients:
        shares = (requests[number::connections] for number in range(connections))
        received = sum(clients.map(lambda share: exchange(cluster, share, in_flight), shares))
    cpu, seconds = cpu_seconds() - cpu_before, time.monotonic() - began
    return Rates(payload / 1e6 / cpu, payload / 1e6 / seconds), received
