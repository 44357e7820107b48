"""Child processes that log to a file and never outlive us."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.ports import is_listening
from harness.waiting import DEADLINE_SECONDS, wait_for

Command = Sequence[str | Path]

# The kernel sends the parent-death signal when the *thread* that forked ends, so one lasting thread forks.
_spawner = ThreadPoolExecutor(max_workers=1, thread_name_prefix="spawner")


def _tied_to_us(command: Command) -> list[str]:
    return ["setpriv", "--pdeathsig", "KILL", *map(str, command)]


def run(
    command: Command,
    *,
    check: bool = True,
    seconds: float = 300,
    cwd: Path | None = None,
    stdin: str = "",
    environment: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end. A failure carries the output."""
    done = subprocess.run(
        _tied_to_us(command),
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=seconds,
        cwd=cwd,
        env={**os.environ, **(environment or {})},
    )
    if check and done.returncode != 0:
        shown = " ".join(map(str, command))
        raise RuntimeError(f"`{shown}` ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


class Process:
    """A background command that can be started again after it ends. All its runs share one log."""

    def __init__(self, command: Command, log: Path, environment: Mapping[str, str] | None = None) -> None:
        self.command = command
        self.log = log
        self._environment = {**os.environ, **(environment or {})}
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        assert self._child, "never started"
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start(self) -> None:
        assert not self.running, "already running"
        with self.log.open("ab") as log:
            self._child = _spawner.submit(
                lambda: subprocess.Popen(
                    _tied_to_us(self.command),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=self._environment,
                    start_new_session=True,  # Ctrl-C reaches us alone, and we stop the children in order.
                )
            ).result()

    def wait(self, seconds: float = DEADLINE_SECONDS) -> int:
        """Waits for the end, and returns the exit status."""
        assert self._child, "never started"
        return self._child.wait(seconds)

    def stop(self, seconds: float = DEADLINE_SECONDS) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.send(signal.SIGTERM)
        return self.wait(seconds)

    def kill(self) -> None:
        if self.running:
            self.send(signal.SIGKILL)
            self.wait()

    def freeze(self) -> None:
        self.send(signal.SIGSTOP)

    def thaw(self) -> None:
        self.send(signal.SIGCONT)

    def send(self, number: signal.Signals) -> None:
        assert self._child, "never started"
        self._child.send_signal(number)

    def check_running(self) -> None:
        if not self.running:
            raise RuntimeError(f"{self.log.stem} ended with {self.wait()}:\n{self.log_tail()}")

    def wait_until_listening(self, port: int, seconds: float = DEADLINE_SECONDS) -> None:
        def listening() -> bool:
            self.check_running()
            return is_listening(port)

        wait_for(listening, f"{self.log.stem} to listen on port {port}", seconds=seconds)

    def log_text(self) -> str:
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def log_tail(self, lines: int = 60) -> str:
        return "\n".join(self.log_text().splitlines()[-lines:])

    def cpu_seconds(self) -> float:
        """User and system time of all threads so far."""
        clock = (~self.pid << 3) | 2  # What clock_getcpuclockid gives. /proc counts only hundredths.
        return time.clock_gettime(clock)

    def memory_bytes(self) -> int:
        return self._status_bytes("VmRSS")

    def peak_memory_bytes(self) -> int:
        return self._status_bytes("VmHWM")

    def _status_bytes(self, field: str) -> int:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(f"{field}:"))
