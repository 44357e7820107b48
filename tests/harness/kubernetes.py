"""A real Kubernetes API server. It has no nodes, so it checks and stores objects but runs nothing."""

import json
import secrets
import subprocess
from pathlib import Path
from typing import Self

from harness.certificates import Authority, Identity
from harness.ports import HOST, address, free_port
from harness.process import Process, run
from harness.tools import tool
from harness.waiting import wait_for

START_SECONDS = 240.0


def _etcd(folder: Path, url: str) -> Process:
    flags = [
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls=http://{address(free_port())}",
    ]
    return Process([tool("etcd"), *flags], folder / "etcd.log")


def _api_server(folder: Path, port: int, etcd_url: str, identity: Identity, token: str) -> Process:
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    flags = [
        f"--etcd-servers={etcd_url}",
        f"--bind-address={HOST}",
        f"--advertise-address={HOST}",
        f"--secure-port={port}",
        f"--tls-cert-file={identity.certificate}",
        f"--tls-private-key-file={identity.key}",
        f"--service-account-key-file={identity.certificate}",
        f"--service-account-signing-key-file={identity.key}",
        "--service-account-issuer=https://localhost",
        f"--token-auth-file={folder / 'tokens.csv'}",
        "--authorization-mode=RBAC",
        "--endpoint-reconciler-type=none",
    ]
    return Process([tool("kube-apiserver"), *flags], folder / "kube-apiserver.log")


class ApiServer:
    def __init__(self, folder: Path) -> None:
        port, etcd_url, token = free_port(), f"http://{address(free_port())}", secrets.token_hex()
        authority = Authority(folder)
        self._processes = [
            _etcd(folder, etcd_url),
            _api_server(folder, port, etcd_url, authority.issue("api"), token),
        ]
        cluster = {"server": f"https://{address(port)}", "certificate-authority": str(authority.certificate)}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "kafka"}}
            ],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(json.dumps(config))
        self._environment = {"KUBECONFIG": str(folder / "kubeconfig"), "KUBECACHEDIR": str(folder / "cache")}

    def run(
        self, program: str, *arguments: str | Path, stdin: str = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        """kubectl or helm, in the namespace `kafka`."""
        return run([tool(program), *arguments], stdin=stdin, check=check, environment=self._environment)

    def __enter__(self) -> Self:
        def ready() -> bool:
            for process in self._processes:
                process.check_running()
            return self.run("kubectl", "get", "--raw=/readyz", check=False).returncode == 0

        try:
            for process in self._processes:
                process.start()
            wait_for(ready, "the API server", seconds=START_SECONDS)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
