"""The programs that copy. Each starts with no state, and gives the process whose CPU time counts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from bench.mirror.arena import Arena, running
from bench.mirror.backlogs import PARTITIONS
from harness.cluster import Cluster
from harness.connect import rest
from harness.daemon import Daemon
from harness.process import Process
from harness.waiting import wait_for


@dataclass(frozen=True)
class Job:
    arena: Arena
    topics: Sequence[str]
    alias: str  # Of the source. A new one gives a mirror new topics for its copies and its state.
    codec: str = "lz4"
    listener: str = "PLAINTEXT"  # Of the source. With TLS, of the target too.
    flow: Mapping[str, object] = field(default_factory=dict)
    connector: Mapping[str, object] = field(default_factory=dict)
    clusters: tuple[Cluster, Cluster] | None = None  # In place of the arena's.

    @property
    def source(self) -> Cluster:
        return self.clusters[0] if self.clusters else self.arena.source

    @property
    def target(self) -> Cluster:
        return self.clusters[1] if self.clusters else self.arena.target

    @property
    def copies(self) -> list[str]:
        return [f"{self.alias}.{topic}" for topic in self.topics]

    @property
    def addresses(self) -> tuple[str, str]:
        if self.clusters:
            return self.source.bootstrap, self.target.bootstrap
        on_target = "TLS" if self.listener == "TLS" else "PLAINTEXT"
        return self.arena.source.bootstrap_of(self.listener), self.arena.target.bootstrap_of(on_target)


Contender = Callable[[Job], AbstractContextManager[Process]]


@contextmanager
def ferry(job: Job) -> Iterator[Daemon]:
    tls = {"ca": job.arena.authority.certificate} if job.listener == "TLS" else False
    clusters = zip((job.alias, "west"), job.addresses, strict=True)
    config = {
        "clusters": {alias: {"bootstrap": [where], "tls": tls} for alias, where in clusters},
        "flows": [{"from": job.alias, "to": "west", "topics": job.topics, **job.flow, **job.arena.flow}],
    }
    daemon = Daemon(job.arena.scratch / job.alias, config)
    with running(daemon):
        yield daemon
        daemon.stop()


@contextmanager
def mirror_maker(job: Job) -> Iterator[Process]:
    source, target = job.addresses
    settings: dict[str, object] = {
        "connector.class": "org.apache.kafka.connect.mirror.MirrorSourceConnector",
        "source.cluster.alias": job.alias,
        "source.cluster.bootstrap.servers": source,
        "target.cluster.alias": "west",
        "target.cluster.bootstrap.servers": target,
        "topics": ",".join(job.topics),
        "tasks.max": 2,  # As many as ferry has lanes.
        "replication.factor": 1,
        "offset-syncs.topic.replication.factor": 1,
        "sync.topic.acls.enabled": "false",
        "source.consumer.isolation.level": "read_committed",
        "source.consumer.max.poll.records": 5000,
        "source.consumer.receive.buffer.bytes": -1,
        "producer.override.bootstrap.servers": target,
        "producer.override.compression.type": job.codec,
        "producer.override.batch.size": 512 * 1024,
        "producer.override.linger.ms": 20,
        "producer.override.send.buffer.bytes": -1,
        **job.connector,
    }
    if job.listener == "TLS":
        ca = str(job.arena.authority.certificate)
        tls = {"security.protocol": "SSL", "ssl.truststore.type": "PEM", "ssl.truststore.location": ca}
        for client in ("source.cluster", "target.cluster", "producer.override"):
            settings |= {f"{client}.{key}": value for key, value in tls.items()}
    worker, port, path = job.arena.worker, job.arena.worker_port, f"connectors/{job.alias}"
    wait_for(lambda: rest(port, f"{path}/config", settings), "the connector", retrying=(OSError,))
    yield worker
    wait_for(lambda: rest(port, path, method="DELETE") is None, "the connector's end", retrying=(OSError,))


def librdkafka(job: Job) -> AbstractContextManager[Process]:
    (copy,) = job.copies
    job.target.client.create_topic(copy, PARTITIONS)
    option = f"{job.codec},{job.target.bootstrap},{copy}"
    return running(
        job.arena.process("stock_client", "copy", job.source.bootstrap, option, PARTITIONS, *job.topics)
    )
