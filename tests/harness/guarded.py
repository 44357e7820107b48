"""What tests may do with a cluster that has TLS, SASL and ACLs, whichever broker it is made of."""

from abc import abstractmethod
from typing import Any

from confluent_kafka import KafkaException, admin

from harness.certificates import Authority
from harness.client import Client, results
from harness.cluster import Cluster
from harness.kerberos import Kdc
from harness.token_server import TokenServer
from harness.waiting import wait_for

SUPERUSER = "root"
PASSWORD = "correct-horse"  # Of every user.
ALMIGHTY = [f"User:{name}" for name in ("ANONYMOUS", SUPERUSER, f"CN={SUPERUSER}", f"{SUPERUSER}-brief")]


class Guarded(Cluster):
    """Anonymous clients and SUPERUSER may do anything. Other users may do what they are allowed."""

    authority: Authority
    kdc: Kdc
    tokens: TokenServer

    @abstractmethod
    def bootstrap_of(self, listener: str) -> str: ...

    def reach(self, listener: str, **security: object) -> dict[str, Any]:
        """An entry for ferry's `clusters`."""
        return {"bootstrap": [self.bootstrap_of(listener)], **security}

    def reach_as(self, user: str) -> dict[str, Any]:
        """The same for a new user, who has no rights."""
        self.add_user(user)
        return self.reach("SASL", sasl={"mechanism": "scram-sha-512", "username": user, "password": PASSWORD})

    def kill(self) -> None:
        super().kill()
        self.kdc.kill()
        self.tokens.kill()

    def start(self) -> None:
        was_running = self.nodes[0].running
        self.kdc.start()
        self.tokens.start()
        super().start()
        if not was_running:
            self.add_user(SUPERUSER)

    def add_user(self, user: str, password: str = PASSWORD) -> None:
        """For both SCRAM mechanisms. PLAIN knows SUPERUSER only."""
        for mechanism in admin.ScramMechanism.SCRAM_SHA_256, admin.ScramMechanism.SCRAM_SHA_512:
            credential = admin.ScramCredentialInfo(mechanism, 4096)
            change = admin.UserScramCredentialUpsertion(user, credential, password.encode())
            results(self.client.admin.alter_user_scram_credentials([change]))
        login = {
            "security.protocol": "SASL_PLAINTEXT",
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": user,
            "sasl.password": password,
        }
        as_user = Client(self.bootstrap_of("SASL"), login)
        wait_for(lambda: as_user.metadata(seconds=2), f"{user} to log in", retrying=(KafkaException,))

    def allow(self, user: str, resource: str, prefix: str, *operations: str) -> None:
        """For example `allow("ann", "topic", "orders", "read", "describe")`."""
        self._bind(user, resource, prefix, operations, "allow")

    def allow_all(self, user: str, *prefixes: str) -> None:
        for prefix in prefixes:
            for resource in "topic", "group", "transactional_id":
                self.allow(user, resource, prefix, "all")

    def deny(self, user: str, resource: str, prefix: str, *operations: str) -> None:
        self._bind(user, resource, prefix, operations, "deny")

    def lift_denials(self, user: str) -> None:
        results(self.client.admin.delete_acls([_rules_of(user, "deny")]))

    def _bind(
        self, user: str, resource: str, prefix: str, operations: tuple[str, ...], permission: str
    ) -> None:
        rules = [
            admin.AclBinding(resource, prefix, "prefixed", f"User:{user}", "*", operation, permission)
            for operation in operations
        ]
        results(self.client.admin.create_acls(rules))
        wait_for(
            lambda: set(rules) <= set(self.client.admin.describe_acls(_rules_of(user, "any")).result()),
            f"the rights of {user} to change",
        )


def _rules_of(user: str, permission: str) -> admin.AclBindingFilter:
    whatever: Any = None
    return admin.AclBindingFilter("any", whatever, "any", f"User:{user}", whatever, "any", permission)
