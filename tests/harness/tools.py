"""Other people's programs, as scripts/test installs them.

Every run has prometheus and promtool. A test that uses any other takes the mark `tools`: buf, grpcurl, helm,
kubectl, kube-apiserver, etcd, docker-compose, chromium, zsh, fish and systemd-analyze.
"""

import os
import shutil
from pathlib import Path

from harness.paths import CACHE

_FOLDERS = [CACHE / "tools" / "bin", CACHE / "prometheus" / "bin"]


def tool(name: str) -> Path:
    """The pinned one in the cache, or else the one on the PATH."""
    found = shutil.which(name, path=os.pathsep.join([*map(str, _FOLDERS), *os.get_exec_path()]))
    if found is None:
        raise FileNotFoundError(f"{name} is missing. scripts/test --all installs it.")
    return Path(found)
