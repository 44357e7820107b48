"""Apache Kafka with TLS, SASL and an authorizer."""

from pathlib import Path

from harness.apache.cluster import ApacheKafka
from harness.certificates import Authority
from harness.guarded import ALMIGHTY, PASSWORD, SUPERUSER, Guarded
from harness.kerberos import REALM, Kdc
from harness.ports import HOST
from harness.token_server import AUDIENCE, TokenServer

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

_PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
_SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required;"


class SecuredKafka(ApacheKafka, Guarded):
    def __init__(self, folder: Path) -> None:
        self.authority = Authority(folder / "certificates")
        self.kdc = Kdc(folder / "kdc")
        self.tokens = TokenServer(self.authority.issue("tokens"))
        expired = self.authority.issue("expired", seconds=-60)
        settings: dict[str, object] = {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": ";".join(ALMIGHTY),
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
