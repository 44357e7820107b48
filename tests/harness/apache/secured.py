"""Apache Kafka with TLS, SASL and an authorizer."""

from pathlib import Path
from typing import Any

from confluent_kafka import KafkaException, admin

from harness.apache.cluster import ApacheKafka
from harness.certificates import Authority
from harness.client import Client, results
from harness.kerberos import REALM, Kdc
from harness.ports import HOST
from harness.token_server import AUDIENCE, TokenServer
from harness.waiting import wait_for

SUPERUSER = "root"
PASSWORD = "correct-horse"  # Of every user.

LISTENERS = {
    "TLS": "SSL",
    "MUTUAL_TLS": "SSL",
    "SASL": "SASL_PLAINTEXT",
    "SASL_TLS": "SASL_SSL",
    "SASL_EXPIRING": "SASL_PLAINTEXT",  # Sessions last SESSION_SECONDS.
    "TLS_12": "SSL",
    "TLS_EXPIRED": "SSL",
    "OAUTH": "SASL_PLAINTEXT",  # Sessions last as long as their tokens.
    "KERBEROS": "SASL_PLAINTEXT",  # Sessions last SESSION_SECONDS.
}
SESSION_SECONDS = 3

_ALMIGHTY = ("ANONYMOUS", SUPERUSER, f"CN={SUPERUSER}", f"{SUPERUSER}-brief")
_PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
_SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required;"


class SecuredKafka(ApacheKafka):
    """Anonymous clients and SUPERUSER may do anything. Other users may do what they are allowed."""

    def __init__(self, folder: Path) -> None:
        self.authority = Authority(folder / "certificates")
        self.kdc = Kdc(folder / "kdc")
        self.tokens = TokenServer(self.authority.issue("tokens"))
        expired = self.authority.issue("expired", seconds=-60)
        settings: dict[str, object] = {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": ";".join(f"User:{name}" for name in _ALMIGHTY),
            "num.network.threads": 1,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.authority.issue("broker").key_store,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.authority.certificate,
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.tls_12.ssl.enabled.protocols": "TLSv1.2",
            "listener.name.tls_expired.ssl.keystore.type": "PEM",
            "listener.name.tls_expired.ssl.keystore.location": expired.key_store,
            "listener.name.mutual_tls.ssl.client.auth": "required",
            "listener.name.sasl_expiring.plain.connections.max.reauth.ms": SESSION_SECONDS * 1000,
        }
        for name in (name.lower() for name in LISTENERS if name.startswith("SASL")):
            settings |= {
                f"listener.name.{name}.plain.sasl.jaas.config": f'{_PLAIN} user_{SUPERUSER}="{PASSWORD}";',
                f"listener.name.{name}.scram-sha-256.sasl.jaas.config": _SCRAM,
                f"listener.name.{name}.scram-sha-512.sasl.jaas.config": _SCRAM,
            }
        settings |= self._oauth_settings(folder) | self._kerberos_settings()
        java_options = [
            f"-Djava.security.krb5.conf={self.kdc.config}",
            f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={(folder / 'jwks.json').as_uri()}",
        ]
        super().__init__(folder, settings=settings, listeners=LISTENERS, java_options=java_options)

    def _oauth_settings(self, folder: Path) -> dict[str, object]:
        package = "org.apache.kafka.common.security.oauthbearer"
        own = "listener.name.oauth"
        return {
            f"{own}.sasl.enabled.mechanisms": "OAUTHBEARER",
            f"{own}.oauthbearer.sasl.jaas.config": f"{package}.OAuthBearerLoginModule required;",
            f"{own}.oauthbearer.sasl.server.callback.handler.class": (
                f"{package}.OAuthBearerValidatorCallbackHandler"
            ),
            "sasl.oauthbearer.jwks.endpoint.url": self.tokens.write_jwks(folder / "jwks.json").as_uri(),
            "sasl.oauthbearer.expected.audience": AUDIENCE,
            "sasl.oauthbearer.expected.issuer": self.tokens.issuer,
            "sasl.oauthbearer.clock.skew.seconds": 0,
        }

    def _kerberos_settings(self) -> dict[str, object]:
        service = f"kafka/{HOST}"
        own = "listener.name.kerberos"
        return {
            f"{own}.sasl.enabled.mechanisms": "GSSAPI",
            f"{own}.gssapi.sasl.jaas.config": (
                "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true "
                f'isInitiator=false keyTab="{self.kdc.keytab(service)}" principal="{service}@{REALM}";'
            ),
            f"{own}.gssapi.connections.max.reauth.ms": SESSION_SECONDS * 1000,
            "sasl.kerberos.service.name": "kafka",
        }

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
