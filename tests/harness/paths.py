"""Where things are."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ferry"


def ferry_binary() -> Path:
    binary = ROOT / os.environ.get("FERRY_BINARY", "build/release/ferry")
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} is missing. Build it with scripts/test, or set FERRY_BINARY.")
    return binary


@contextmanager
def cache_entry(name: str) -> Iterator[Path]:
    """A folder in the cache, locked against other test runs while the block lasts."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder
