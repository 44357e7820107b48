"""A throwaway certificate authority."""

import datetime
import ipaddress
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness.ports import HOST


@dataclass(frozen=True)
class Identity:
    certificate: Path
    key: Path
    key_store: Path  # Both in one PEM file, for Java.


class Authority:
    def __init__(self, folder: Path, name: str = "authority") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._name = name
        key = ec.generate_private_key(ec.SECP256R1())
        self._secret = key.private_numbers().private_value  # Unlike the key, it can go to another process.
        self.certificate = folder / f"{name}.pem"
        self.certificate.write_bytes(self._sign(name, key, x509.BasicConstraints(True, None)))

    def issue(self, name: str) -> Identity:
        """A certificate for CN=`name`, valid for the loopback address but not for `localhost`."""
        key = ec.generate_private_key(ec.SECP256R1())
        valid_for = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))])
        certificate = self._sign(name, key, valid_for)
        secret = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        identity = Identity(*(self._folder / f"{name}.{ending}" for ending in ("pem", "key", "store.pem")))
        identity.certificate.write_bytes(certificate)
        identity.key.write_bytes(secret)
        identity.key_store.write_bytes(secret + certificate)
        return identity

    def _sign(self, name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
        now = datetime.datetime.now(datetime.UTC)
        return (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(x509.Name.from_rfc4514_string(f"CN={self._name}"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(hours=1))
            .not_valid_after(now + datetime.timedelta(days=1))
            .add_extension(extension, critical=False)
            .sign(ec.derive_private_key(self._secret, ec.SECP256R1()), hashes.SHA256())
            .public_bytes(serialization.Encoding.PEM)
        )
