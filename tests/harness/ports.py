"""Loopback ports that stay ours while their server is down."""

import random
import socket

HOST = "127.0.0.1"

# Below the kernel's ephemeral range, so that no outgoing connection takes the port of a killed server.
_RANGE = range(15000, 32000)
_claims: list[socket.socket] = []


def free_port() -> int:
    """A port that nothing listens on, and that no test run is given again until this process ends."""
    for port in random.SystemRandom().sample(_RANGE, 200):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0ferry-test-port-{port}")
            with socket.socket() as probe:
                probe.bind((HOST, port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port
    raise OSError(f"found no free port in {_RANGE}")


def address(port: int) -> str:
    return f"{HOST}:{port}"


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
