"""`ferry broker` with TLS, every SASL mechanism and ACLs."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from confluent_kafka import admin

from harness.apache import secured
from harness.certificates import Authority
from harness.client import results
from harness.ferry_broker import FerryBroker
from harness.guarded import ALMIGHTY, PASSWORD, SUPERUSER, Guarded
from harness.kerberos import Kdc
from harness.paths import ferry_binary
from harness.ports import HOST, address, free_port
from harness.process import Process
from harness.token_server import AUDIENCE, TokenServer

LISTENERS = {name: kind for name, kind in secured.LISTENERS.items() if name not in ("TLS_12", "TLS_EXPIRED")}
MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512", "oauthbearer", "gssapi"]


class SecuredFerry(FerryBroker, Guarded):
    """Its listeners are named as SecuredKafka's. Those with SASL offer all mechanisms."""

    def __init__(self, folder: Path, **sections: Mapping[str, Any]) -> None:
        """Each of `sections` is laid over that section of the broker's file."""
        super().__init__(folder)
        self.authority = Authority(folder / "certificates")
        self.identity = self.authority.issue("broker")
        self.kdc = Kdc(folder / "kerberos")
        self.keytab = self.kdc.keytab(f"kafka/{HOST}")
        self.tokens = TokenServer()
        self.audit_log = folder / "audit.jsonl"
        self.listener_ports = {"PLAINTEXT": self.ports[0]} | {name: free_port() for name in LISTENERS}
        settings: dict[str, Any] = {
            "data": self.data_folder(),
            "http": {"listen": self.pages},
            "listeners": {name: self._listener(name) for name in self.listener_ports},
            "users": {SUPERUSER: PASSWORD},
            "oauth": {"jwks": self.tokens.jwks_url, "issuer": self.tokens.issuer, "audience": AUDIENCE},
            "kerberos": {"keytab": self.keytab},
            "acls": {"super_users": ALMIGHTY},
            "audit_log": self.audit_log,
        }
        for name, more in sections.items():
            settings[name] = {**settings.get(name, {}), **more}
        self.config = folder / "broker.yaml"
        self.config.write_text(json.dumps(settings, default=str, indent=1))
        command: list[str | Path] = [ferry_binary(), "broker", "--config", self.config]
        self.nodes = [Process(command, folder / "node0.log", self.kdc.environment)]

    def bootstrap_of(self, listener: str) -> str:
        return address(self.listener_ports[listener])

    def audited(self, event: str) -> list[dict[str, Any]]:
        whole_lines = self.audit_log.read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, whole_lines) if entry["event"] == event]

    def broker_configs(self) -> dict[str, str]:
        (entries,) = results(self.client.admin.describe_configs([admin.ConfigResource("broker", "0")]))
        return {name: entry.value for name, entry in entries.items()}

    def _listener(self, name: str) -> dict[str, Any]:
        protocol = LISTENERS.get(name, name)
        listener: dict[str, Any] = {"listen": self.bootstrap_of(name)}
        if protocol.endswith("SSL"):
            listener["tls"] = {"certificate": self.identity.certificate, "key": self.identity.key}
        if protocol.startswith("SASL"):
            listener["sasl"] = {"mechanisms": MECHANISMS}
        if name == "MUTUAL_TLS":
            listener["tls"]["ca"] = self.authority.certificate
        if name in ("SASL_EXPIRING", "KERBEROS"):
            listener["sasl"]["session_lifetime"] = f"{secured.SESSION_SECONDS}s"
        return listener
