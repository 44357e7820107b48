"""A throwaway certificate authority."""

import datetime
import ipaddress
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness.ports import HOST
from harness.process import run

_DAY = 86_400


@dataclass(frozen=True)
class Identity:
    certificate: Path
    key: Path
    key_store: Path  # Both in one PEM file, for Java.

    def encrypted_key(self, password: str) -> Path:
        file = self.key.with_suffix(".encrypted.key")
        key = serialization.load_pem_private_key(self.key.read_bytes(), None)
        locking = serialization.BestAvailableEncryption(password.encode())
        file.write_bytes(
            key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locking)
        )
        return file

    def pkcs12(self, password: str, *options: str) -> Path:
        file = self.key.with_suffix(".p12")
        export = [
            "pkcs12",
            "-export",
            "-name",
            "own",
            "-in",
            str(self.key_store),
            "-out",
            str(file),
            *options,
        ]
        run(["openssl", *export, "-passout", f"pass:{password}"])
        return file

    def jks(self, password: str, key_password: str | None = None) -> Path:
        file = self.key.with_suffix(".jks")
        file.unlink(missing_ok=True)
        source = ["-srckeystore", str(self.pkcs12(password)), "-srcstorepass", password, "-srcalias", "own"]
        _keytool("-importkeystore", *source, "-destkeystore", file, "-deststoretype", "jks",
                 "-deststorepass", password, "-destkeypass", key_password or password)  # fmt: skip
        return file


def _keytool(*arguments: str | Path) -> None:
    run(["keytool", "-J-XX:TieredStopAtLevel=1", "-noprompt", *arguments])


class Authority:
    def __init__(self, folder: Path, name: str = "authority") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._name = name
        key = ec.generate_private_key(ec.SECP256R1())
        self._secret = key.private_numbers().private_value  # Unlike the key, it can go to another process.
        self.certificate = folder / f"{name}.pem"
        self.certificate.write_bytes(self._sign(name, key, x509.BasicConstraints(True, None)))

    def trust_store(self, kind: str, password: str) -> Path:
        """As Java writes it. `kind` is "jks" or "pkcs12"."""
        file = self._folder / f"trusted-{secrets.token_hex(4)}.{kind}"
        _keytool("-importcert", "-file", self.certificate, "-keystore", file, "-storetype", kind,
                 "-storepass", password)  # fmt: skip
        return file

    def issue(self, name: str, *, seconds: int = _DAY, names: Sequence[str] = ()) -> Identity:
        """A certificate for CN=`name`, valid for the loopback address and `names`.

        With negative `seconds` it has expired.
        """
        key = ec.generate_private_key(ec.SECP256R1())
        valid_for = x509.SubjectAlternativeName(
            [x509.IPAddress(ipaddress.ip_address(HOST)), *map(x509.DNSName, names)]
        )
        certificate = self._sign(name, key, valid_for, seconds)
        secret = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        identity = Identity(*(self._folder / f"{name}.{ending}" for ending in ("pem", "key", "store.pem")))
        identity.certificate.write_bytes(certificate)
        identity.key.write_bytes(secret)
        identity.key_store.write_bytes(secret + certificate)
        return identity

    def _sign(
        self, name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType, seconds: int = _DAY
    ) -> bytes:
        now = datetime.datetime.now(datetime.UTC)
        return (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(x509.Name.from_rfc4514_string(f"CN={self._name}"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(hours=1))
            .not_valid_after(now + datetime.timedelta(seconds=seconds))
            .add_extension(extension, critical=False)
            .sign(ec.derive_private_key(self._secret, ec.SECP256R1()), hashes.SHA256())
            .public_bytes(serialization.Encoding.PEM)
        )
