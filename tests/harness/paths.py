"""Where things are."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ferry"
_BINARY = ROOT / os.environ.get("FERRY_BINARY", "build/release/ferry")


def build_folder() -> Path:
    return _BINARY.parent


def ferry_binary() -> Path:
    if not _BINARY.is_file():
        raise FileNotFoundError(f"{_BINARY} is missing. Build it with scripts/test, or set FERRY_BINARY.")
    return _BINARY


@contextmanager
def cache_entry(name: str) -> Iterator[Path]:
    """A folder in the cache, locked against other test runs while the block lasts."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder
