"""The two mirrors. Each copies one topic from `east` to `west`, and starts with no state."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.apache.cluster import ApacheKafka
from harness.apache.jars import MIRROR_MAKER
from harness.apache.java import PRODUCTION, java_command
from harness.apache.settings import write_properties
from harness.daemon import Daemon
from harness.process import Process


@dataclass(frozen=True)
class Job:
    source: ApacheKafka
    target: ApacheKafka
    topic: str
    alias: str  # Of the source. A new one gives a mirror new topics for its copy and its state.
    folder: Path
    ca: Path | None  # With one, the mirror uses the TLS listeners.

    @property
    def copy(self) -> str:
        return f"{self.alias}.{self.topic}"

    @property
    def addresses(self) -> dict[str, str]:
        """By alias."""
        listener = "TLS" if self.ca else "PLAINTEXT"
        return {self.alias: self.source.bootstrap_of(listener), "west": self.target.bootstrap_of(listener)}


def ferry(job: Job, flow: Mapping[str, object]) -> Process:
    tls = {"ca": job.ca} if job.ca else False
    config = {
        "clusters": {alias: {"bootstrap": [where], "tls": tls} for alias, where in job.addresses.items()},
        "flows": [{"from": job.alias, "to": "west", "topics": [job.topic], **flow}],
    }
    return Daemon(job.folder / job.alias, config)


def mirror_maker(job: Job) -> Process:
    flow = f"{job.alias}->west"
    state_topics = ("offset.storage", "config.storage", "status.storage")
    own_topics = ("heartbeats.topic", "checkpoints.topic", "offset-syncs.topic")
    settings = {
        "clusters": f"{job.alias},west",
        **{f"{alias}.bootstrap.servers": where for alias, where in job.addresses.items()},
        f"{flow}.enabled": "true",
        f"{flow}.topics": job.topic,
        f"{flow}.producer.override.compression.type": "lz4",
        f"{flow}.producer.override.batch.size": 512 * 1024,
        f"{flow}.producer.override.linger.ms": 20,
        "tasks.max": 2,  # As many as ferry has lanes.
        f"west->{job.alias}.emit.heartbeats.enabled": "false",  # It would start a second worker.
        "replication.factor": 1,
        **{f"{topic}.replication.factor": 1 for topic in state_topics + own_topics},
    }
    if job.ca:
        tls = {"security.protocol": "SSL", "ssl.truststore.type": "PEM", "ssl.truststore.location": job.ca}
        settings |= {f"{alias}.{key}": value for alias in job.addresses for key, value in tls.items()}
    file = job.folder / f"{job.alias}.properties"
    write_properties(file, settings)
    command = java_command("mirror-maker", file, version=MIRROR_MAKER, options=PRODUCTION, use_archive=False)
    return Process(command, job.folder / f"{job.alias}.log")
