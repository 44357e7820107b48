"""Waiting for conditions. Deadlines are generous: they only decide how soon a failure is reported."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

DEADLINE_SECONDS = float(os.environ.get("FERRY_TEST_DEADLINE", "90"))


def wait_for(
    condition: Callable[[], T | None],
    what: str,
    *,
    seconds: float = DEADLINE_SECONDS,
    retrying: tuple[type[Exception], ...] = (),
) -> T:
    """Returns the first true value of `condition`. Exceptions in `retrying` count as "not yet"."""
    deadline = time.monotonic() + seconds
    pause = 0.02
    while True:
        last: object
        try:
            if value := condition():
                return value
            last = value
        except retrying as error:
            last = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:.0f} s for {what}; last seen: {last!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)


def eventually(check: Callable[[], object], *, seconds: float = DEADLINE_SECONDS) -> None:
    """Repeats `check` until its assertions hold."""

    def holds() -> bool:
        check()
        return True

    wait_for(holds, "an assertion to hold", seconds=seconds, retrying=(AssertionError,))
