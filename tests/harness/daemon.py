"""A running `ferry run`, as its operators see it."""

import json
import subprocess
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from prometheus_client.parser import text_string_to_metric_families

from harness.paths import ferry_binary
from harness.ports import address, free_port
from harness.process import Process, run
from harness.waiting import DEADLINE_SECONDS, wait_for

T = TypeVar("T")
Json = dict[str, Any]

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Daemon(Process):
    """It keeps its ports over restarts, and so counts as the same instance."""

    def __init__(self, folder: Path, config: Mapping[str, Any], *arguments: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.control_port = free_port()
        self.http_port = free_port()
        self.config_file = folder / "ferry.yaml"
        self.configure(config)
        super().__init__(
            [ferry_binary(), "run", "--config", self.config_file, *arguments], folder / "ferry.log"
        )

    @property
    def pages(self) -> str:
        return address(self.http_port)

    def configure(self, config: Mapping[str, Any]) -> None:
        """For the next start."""
        listeners = {
            "control": {"listen": address(self.control_port), **config.get("control", {})},
            "http": {"listen": address(self.http_port), **config.get("http", {})},
        }
        self.config_file.write_text(json.dumps({**config, **listeners}, indent=2, default=str))

    def start_and_listen(self) -> None:
        self.start()
        self.wait_until_listening(self.control_port)
        self.wait_until_listening(self.http_port)

    def tell(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Runs a command that talks to the daemon."""
        self.check_running()
        return run([ferry_binary(), *arguments, "--server", address(self.control_port)], check=check)

    def check(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return run([ferry_binary(), "check", "--config", self.config_file, *arguments], check=False)

    def status(self) -> Json:
        """Of the first flow."""
        answer = self.tell("status", "--json", check=False)
        assert answer.stdout, answer.stderr
        flow: Json = json.loads(answer.stdout)["flows"][0]
        return flow

    def lanes(self) -> set[int]:
        """Those that this instance holds."""
        return {lane["index"] for lane in self.status()["lanes"] if lane["here"]}

    def wait_for_status(self, pick: Callable[[Json], T | None], what: str) -> T:
        try:
            return wait_for(lambda: pick(self.status()), what)
        except TimeoutError as timeout:
            raise TimeoutError(f"{timeout}\nstatus: {self.status()!r:.6000}") from None

    def wait_for_state(self, state: str) -> Json:
        return self.wait_for_status(lambda flow: flow if flow["state"] == state else None, f"state {state}")

    def wait_for_halt(self, cause: str) -> Json:
        """Gives the first partition that is halted for this cause."""

        def halted(flow: Json) -> Json | None:
            found = (each for each in flow["partitions"] if (each.get("halted") or {}).get("cause") == cause)
            return next(found, None)

        return self.wait_for_status(halted, f"a partition to halt for {cause}")

    def wait_for_incident(self, cause: str) -> Json:
        def incident(flow: Json) -> Json | None:
            return next((each for each in flow["incidents"] if each["cause"] == cause), None)

        return self.wait_for_status(incident, f"the incident {cause}")

    def wait_until_it_says(self, *words: str) -> str:
        """Gives the first text in the status that has all the words."""

        def said(flow: Json) -> str | None:
            return next((text for text in _texts(flow) if all(word in text for word in words)), None)

        return self.wait_for_status(said, f"the status to mention {words}")

    def get(self, path: str) -> tuple[int, str]:
        self.check_running()
        try:
            with _DIRECT.open(f"http://{address(self.http_port)}{path}", timeout=DEADLINE_SECONDS) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    def metric(self, name: str, **labels: str) -> float | None:
        """The sum of the series that have these labels, or None if there is none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def wait_for_metric(self, name: str, value: float, **labels: str) -> None:
        wait_for(lambda: self.metric(name, **labels) == value, f"{name} {labels} to be {value}")


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for element in value for text in _texts(element)]
    return [value] if isinstance(value, str) else []
