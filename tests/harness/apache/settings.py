"""Broker settings."""

from collections.abc import Mapping
from pathlib import Path

# Small internal topics, few threads, and background work that comes round within a test's patience.
FOR_TESTS: Mapping[str, object] = {
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.coordinator.threads": 1,
    "num.network.threads": 2,
    "num.io.threads": 2,
    "background.threads": 2,
    "log.index.size.max.bytes": 1 << 16,
    "log.initial.task.delay.ms": 500,
    "log.retention.check.interval.ms": 500,
    "log.cleaner.backoff.ms": 500,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "auto.leader.rebalance.enable": "false",
}

# Added where there are several nodes, so that a dead one is noticed sooner.
FOR_FAILOVER_TESTS: Mapping[str, object] = {
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 5000,
    "unclean.leader.election.interval.ms": 1000,
}


def replication(nodes: int) -> dict[str, object]:
    replicas = min(nodes, 3)
    in_sync = replicas // 2 + 1
    return {
        "default.replication.factor": replicas,
        "min.insync.replicas": in_sync,
        "offsets.topic.replication.factor": replicas,
        "transaction.state.log.replication.factor": replicas,
        "transaction.state.log.min.isr": in_sync,
    }


def write_properties(file: Path, settings: Mapping[str, object]) -> None:
    file.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
