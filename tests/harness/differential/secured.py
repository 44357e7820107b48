"""A conversation in which several users speak."""

import socket
import ssl
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from harness.differential.conversation import Conversation, error_codes
from harness.frames import connect
from harness.guarded import Guarded
from harness.ports import HOST

ANY = 1
TOPIC, GROUP, CLUSTER, TRANSACTION = range(2, 6)
MATCH, LITERAL, PREFIXED = range(2, 5)
DENY, ALLOW = 2, 3
ALL, READ, WRITE, CREATE, DELETE, ALTER, DESCRIBE = range(2, 9)
CLUSTER_ACTION, DESCRIBE_CONFIGS, ALTER_CONFIGS, IDEMPOTENT_WRITE = range(9, 13)


class Right(NamedTuple):
    operation: int
    resource: int
    name: str | None = None  # By default, all that starts with the scenario's name.
    pattern: int = PREFIXED
    permission: int = ALLOW
    host: str = "*"


def acl_filter(**fields: Any) -> dict[str, Any]:
    kinds = dict.fromkeys(
        ("resource_type_filter", "pattern_type_filter", "operation", "permission_type"), ANY
    )
    return kinds | dict.fromkeys(("resource_name_filter", "principal_filter", "host_filter")) | fields


class SecuredConversation(Conversation):
    """A super user speaks, except inside `with broker.user(...)`."""

    def __init__(self, cluster: Guarded, versions: Mapping[int, range], name: str) -> None:
        super().__init__(cluster.ports[0], versions, name)
        self._cluster = cluster
        self._users = 0
        self._tls: ssl.SSLContext | None = None

    def dial(self) -> socket.socket:
        if not self._tls:
            return super().dial()
        port = int(self._cluster.bootstrap_of("MUTUAL_TLS").rpartition(":")[2])
        return self._tls.wrap_socket(connect(port), server_hostname=HOST)

    def creation(self, principal: str, right: Right) -> dict[str, Any]:
        of_cluster = right.resource == CLUSTER and right.name is None
        name = self.name if right.name is None else right.name
        return {
            "resource_type": right.resource,
            "resource_name": "kafka-cluster" if of_cluster else name,
            "resource_pattern_type": LITERAL if of_cluster else right.pattern,
            "principal": principal,
            "host": right.host,
            "operation": right.operation,
            "permission_type": right.permission,
        }

    def grant(self, principal: str, rights: Iterable[Right]) -> None:
        """To a principal that has none yet. Waits until they are in force."""
        creations = [self.creation(principal, right) for right in rights]
        assert not error_codes(self.peek("CreateAcls", creations=creations))
        self.peek(
            "DescribeAcls",
            **acl_filter(principal_filter=principal),
            until=lambda reply: sum(len(each.acls) for each in reply.resources) == len(creations),
        )

    @contextmanager
    def user(self, *rights: Right) -> Iterator[None]:
        """A new one with just these rights, who is known by a certificate."""
        self._users += 1
        name = f"{self.name}-{self._users}"
        self.grant(f"User:CN={name}", rights)
        self._tls = ssl.create_default_context(cafile=self._cluster.authority.certificate)
        self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._tls.load_cert_chain(self._cluster.authority.issue(name).key_store)
        yield
        self._tls = None
