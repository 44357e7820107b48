"""The two mirrors. Each copies one topic from `east` to `west`, and starts with no state."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.apache.jars import MIRROR_MAKER
from harness.apache.java import PRODUCTION, java_command
from harness.apache.settings import write_properties
from harness.cluster import Cluster
from harness.daemon import Daemon
from harness.process import Process


@dataclass(frozen=True)
class Job:
    source: Cluster
    target: Cluster
    topic: str
    alias: str  # Of the source. A new one gives a mirror new topics for its copy and its state.
    folder: Path

    @property
    def copy(self) -> str:
        return f"{self.alias}.{self.topic}"


def ferry(job: Job, flow: Mapping[str, object]) -> Process:
    config = {
        "clusters": {
            job.alias: {"bootstrap": [job.source.bootstrap]},
            "west": {"bootstrap": [job.target.bootstrap]},
        },
        "flows": [{"from": job.alias, "to": "west", "topics": [job.topic], **flow}],
    }
    return Daemon(job.folder / job.alias, config)


def mirror_maker(job: Job) -> Process:
    flow = f"{job.alias}->west"
    state_topics = ("offset.storage", "config.storage", "status.storage")
    own_topics = ("heartbeats.topic", "checkpoints.topic", "offset-syncs.topic")
    settings = {
        "clusters": f"{job.alias},west",
        f"{job.alias}.bootstrap.servers": job.source.bootstrap,
        "west.bootstrap.servers": job.target.bootstrap,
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
    file = job.folder / f"{job.alias}.properties"
    write_properties(file, settings)
    command = java_command("mirror-maker", file, version=MIRROR_MAKER, options=PRODUCTION, use_archive=False)
    return Process(command, job.folder / f"{job.alias}.log")
