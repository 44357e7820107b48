"""An operator of one flow's failovers."""

import json
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from harness.client import Client
from harness.daemon import Daemon, Json
from harness.records import numbered
from harness.waiting import DEADLINE_SECONDS, wait_for


class Operator:
    """Gives its commands to `daemon`, which may be replaced."""

    def __init__(self, daemon: Daemon, flow: str) -> None:
        self.daemon = daemon
        self.flow = flow

    def attempt(self, command: str, *arguments: str) -> tuple[int, Json, str]:
        """The exit status, the JSON if there is any, and the errors."""
        has_timeout = command in ("rescue", "verify", "unfence") or "--timeout" in arguments
        patience = [] if has_timeout else ["--timeout", f"{DEADLINE_SECONDS:.0f}s"]
        consent = [] if command == "verify" else ["--yes"]
        done = self.daemon.tell(command, self.flow, *arguments, *patience, *consent, "--json", check=False)
        return done.returncode, json.loads(done.stdout or "{}"), done.stderr

    def run(self, command: str, *arguments: str) -> Json:
        status, answer, errors = self.attempt(command, *arguments)
        assert status == 0, errors or json.dumps(answer, indent=1)[:5000]
        return answer

    def refusal(self, command: str, *arguments: str) -> str:
        status, answer, errors = self.attempt(command, *arguments)
        assert status != 0, answer
        assert not answer, answer
        return errors

    def begin(self, command: str, *arguments: str) -> str:
        """Gives the operation's id."""
        return str(self.run(command, *arguments, "--no-wait")["id"])

    def show(self, operation: str) -> Json:
        report: Json = json.loads(self.daemon.tell("operations", "show", operation, "--json").stdout)
        return report

    def wait_for_step(self, operation: str, step: str, state: str = "running") -> Json:
        def reached() -> Json | None:
            report = self.show(operation)
            if steps(report).get(step) == state:
                return report
            assert report["promoted"] or not report["done"], json.dumps(report, indent=1)[:5000]
            return None

        return wait_for(reached, f"{step} to be {state}")

    def end_of(self, operation: str, state: str = "succeeded") -> Json:
        report = wait_for(
            lambda: now if (now := self.show(operation))["done"] else None, f"{operation} to end"
        )
        assert report["state"] == state, json.dumps(report, indent=1)[:5000]
        return report

    def status(self, flow: str | None = None) -> Json:
        """Empty if the daemon has no such flow."""
        flows = json.loads(self.daemon.tell("status", "--json", check=False).stdout)["flows"]
        return next((each for each in flows if each["name"] == (flow or self.flow)), {})

    def wait_for_state(self, state: str, flow: str | None = None) -> None:
        wait_for(lambda: self.status(flow).get("state") == state, f"{flow or self.flow} to be {state}")

    def wait_for_topic(self, **facts: Any) -> None:
        """Until the status says these things of the first topic that is failed over or fenced."""

        def topics() -> list[Json]:
            return list(self.status()["failover"]["topics"])

        try:
            wait_for(lambda: any(facts.items() <= topic.items() for topic in topics()[:1]), str(facts))
        except TimeoutError as timeout:
            raise TimeoutError(f"{timeout}\n{self.status()!r:.4000}") from None

    def wait_until_synced(self, groups: int = 1) -> None:
        """Until all is copied, and every group's offsets are translated."""

        def is_synced() -> bool:
            flow = self.status()
            current = [
                each
                for each in flow["groups"]
                if each["state"] == "synced" and each["target_lag_records"] is not None
            ]
            return bool(flow["partitions"]) and flow["lag_records"] == 0 and len(current) == groups

        wait_for(is_synced, "the flow to catch up")


def steps(report: Json) -> dict[str, str]:
    return {step["name"]: step["state"] for step in report["steps"]}


def findings(report: Json, *severities: str) -> dict[str, str]:
    """Their texts by code."""
    return {
        each["code"]: each["text"]
        for each in report["findings"]
        if not severities or each["severity"] in severities
    }


def is_fenced(client: Client, topic: str) -> bool:
    """Writes a record unless it is."""
    try:
        client.produce(topic, numbered(1, label="probe"))
    except KafkaException as refusal:
        if refusal.args[0].code() not in (
            KafkaError.MSG_SIZE_TOO_LARGE,
            KafkaError.TOPIC_AUTHORIZATION_FAILED,
        ):
            raise
        return True
    return False


def unread(client: Client, group: str, *topics: str) -> list[bytes]:
    """The keys that the group would read, in sorted order."""
    keys = []
    for topic in topics:
        committed = client.committed(group, topic)
        keys += [
            each.key or b"" for each in client.read(topic) if each.offset >= committed.get(each.partition, 0)
        ]
    return sorted(keys)


def held(client: Client, *topics: str) -> list[bytes]:
    """Every key, in sorted order."""
    return sorted(each.key or b"" for topic in topics for each in client.read(topic))
