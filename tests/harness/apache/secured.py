"""Apache Kafka with TLS, SASL and an authorizer."""

from pathlib import Path
from typing import Any

from confluent_kafka import KafkaException, admin

from harness.apache.cluster import ApacheKafka
from harness.certificates import Authority
from harness.client import Client, results
from harness.waiting import wait_for

SUPERUSER = "root"
PASSWORD = "correct-horse"  # Of every user.

LISTENERS = {
    "TLS": "SSL",
    "MUTUAL_TLS": "SSL",
    "SASL": "SASL_PLAINTEXT",
    "SASL_TLS": "SASL_SSL",
    "SASL_EXPIRING": "SASL_PLAINTEXT",  # Sessions last SESSION_SECONDS.
}
SESSION_SECONDS = 3

_PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
_SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required;"


class SecuredKafka(ApacheKafka):
    """Anonymous clients and SUPERUSER may do anything. Other users may do what they are allowed."""

    def __init__(self, folder: Path) -> None:
        self.authority = Authority(folder / "certificates")
        settings: dict[str, object] = {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{SUPERUSER};User:CN={SUPERUSER}",
            "num.network.threads": 1,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.authority.issue("broker").key_store,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.authority.certificate,
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.mutual_tls.ssl.client.auth": "required",
            "listener.name.sasl_expiring.plain.connections.max.reauth.ms": SESSION_SECONDS * 1000,
        }
        for name in (name.lower() for name in LISTENERS if name.startswith("SASL")):
            settings |= {
                f"listener.name.{name}.plain.sasl.jaas.config": f'{_PLAIN} user_{SUPERUSER}="{PASSWORD}";',
                f"listener.name.{name}.scram-sha-256.sasl.jaas.config": _SCRAM,
                f"listener.name.{name}.scram-sha-512.sasl.jaas.config": _SCRAM,
            }
        super().__init__(folder, settings=settings, listeners=LISTENERS)

    def start(self) -> None:
        was_running = self.nodes[0].running
        super().start()
        if not was_running:
            self.add_user(SUPERUSER)

    def add_user(self, user: str) -> None:
        """For both SCRAM mechanisms. PLAIN knows SUPERUSER only."""
        for mechanism in admin.ScramMechanism.SCRAM_SHA_256, admin.ScramMechanism.SCRAM_SHA_512:
            credential = admin.ScramCredentialInfo(mechanism, 4096)
            change = admin.UserScramCredentialUpsertion(user, credential, PASSWORD.encode())
            results(self.client.admin.alter_user_scram_credentials([change]))
        login = {
            "security.protocol": "SASL_PLAINTEXT",
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": user,
            "sasl.password": PASSWORD,
        }
        as_user = Client(self.bootstrap_of("SASL"), login)
        wait_for(lambda: as_user.metadata(seconds=2), f"{user} to log in", retrying=(KafkaException,))

    def allow(self, user: str, resource: str, prefix: str, *operations: str) -> None:
        """For example `allow("ann", "topic", "orders", "read", "describe")`."""
        self._bind(user, resource, prefix, operations, "allow")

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
