"""Runs on this machine what a manifest would run in ferry's image."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.paths import ferry_binary
from harness.process import Process, run


def replace_all(text: str, replacements: Mapping[str, str]) -> str:
    """In one pass, so that nothing is replaced twice."""
    return re.sub("|".join(map(re.escape, replacements)), lambda found: replacements[found[0]], text)


class Container(Process):
    """Only places change: its paths move under `folder`, and its `addresses` to the loopback ones given."""

    def __init__(
        self,
        folder: Path,
        arguments: Sequence[str],
        files: Mapping[str, str],
        addresses: Mapping[str, str],
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._places = {path: f"{folder}{path}" for path in ("/etc/ferry", "/var/lib/ferry")} | {**addresses}
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            file = folder / path.lstrip("/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(self.local(text))
        variables = {name: self.local(value) for name, value in (environment or {}).items()}
        super().__init__([ferry_binary(), *map(self.local, arguments)], folder / "ferry.log", variables)

    def local(self, text: str) -> str:
        return replace_all(text, self._places)

    def execute(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        """Another ferry command in the same container."""
        environment = self._environment | {name: self.local(value) for name, value in variables.items()}
        return run([ferry_binary(), *map(self.local, arguments)], check=False, environment=environment)
