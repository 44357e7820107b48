"""Ferry's commands, through any instance, as behind a load balancer."""

import json
import random
import subprocess
from collections.abc import Sequence

from harness.daemon import Daemon, Json
from harness.paths import ferry_binary
from harness.ports import address
from harness.process import run

AWAY = "east-to-west"
HOMEWARD = "west-to-east"


class Control:
    def __init__(self, instances: Sequence[Daemon]) -> None:
        self._instances = instances

    def ask(self, *arguments: str) -> Json:
        """Empty if it is refused or not answered."""
        server = address(random.choice(self._instances).control_port)
        try:
            done = run([ferry_binary(), *arguments, "--json", "--server", server], check=False, seconds=15)
        except subprocess.TimeoutExpired:
            return {}
        answer: Json = json.loads(done.stdout or "{}")
        return answer

    def flows(self) -> dict[str, Json]:
        return {flow["name"]: flow for flow in self.ask("status").get("flows", [])}
