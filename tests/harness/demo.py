"""`ferry demo`, as someone at a terminal uses it."""

import json
import os
import re
import subprocess
from pathlib import Path

from harness.client import Client
from harness.paths import cache_entry, ferry_binary
from harness.process import Process, run
from harness.waiting import wait_for


class Demo(Process):
    """It runs in `folder`."""

    def __init__(self, folder: Path, *arguments: str | Path, binary: Path | None = None) -> None:
        self.keyboard = folder / "keyboard"
        os.mkfifo(self.keyboard)
        self._binary = binary or ferry_binary()
        command = [self._binary, "demo", "--data", folder / "data", *arguments]
        script = 'cd "$0" && exec "$@" <> keyboard'
        super().__init__(["sh", "-c", script, folder, *command], folder / "demo.log")

    def start(self) -> None:
        with cache_entry("demo"):  # Demos that start together would race for the usual ports.
            super().start()
            self.find("(Ctrl-C)")

    def find(self, pattern: str) -> str:
        def found() -> re.Match[str] | None:
            self.check_running()
            return re.search(pattern, self.log_text(), re.MULTILINE)

        return wait_for(found, pattern)[1]

    def client(self, region: str) -> Client:
        return Client(self.find(rf"^  {region} +(127\S+)"))

    def type(self, line: str) -> None:
        self.keyboard.write_text(line + "\n")

    def tell(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Runs a command that talks to the daemon."""
        return run([self._binary, *arguments, "--server", self.find(r"status --server (\S+)")], check=check)

    def states(self) -> dict[str, str]:
        status = self.tell("status", "--json", check=False)
        return {flow["name"]: flow["state"] for flow in json.loads(status.stdout)["flows"]}
