"""How long writes stop when a partition's leader is killed."""

import time

from confluent_kafka import KafkaException

from harness.client import send
from harness.cluster import Cluster
from harness.records import numbered
from harness.waiting import wait_for

# So that the client's own pauses add little.
_EAGER = {
    "linger.ms": 0,
    "retry.backoff.ms": 20,
    "retry.backoff.max.ms": 50,
    "topic.metadata.refresh.interval.ms": 100,
}


def seconds_to_resume(cluster: Cluster, victim: int, topic: str) -> float:
    """From kill -9 to the acknowledgement of a record that is sent right after it."""
    nodes = len(cluster.nodes)
    replicas = [(victim + step) % nodes for step in range(nodes)]
    cluster.client.create_topic(topic, configs={"min.insync.replicas": 2}, replicas=[replicas])
    producer = cluster.client.producer(_EAGER)
    send(producer, topic, numbered(1))

    killed = time.monotonic()
    cluster.nodes[victim].kill()
    send(producer, topic, numbered(1, first=1))
    seconds = time.monotonic() - killed

    cluster.start()
    wait_for(
        lambda: len(cluster.client.partitions(topic)[0].isrs) == nodes,
        "the broker to be in sync again",
        retrying=(KafkaException,),
    )
    return seconds
