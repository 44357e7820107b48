"""Ways to log in to a secured broker: with librdkafka, and message by message."""

import socket
from typing import Any

from harness.client import Client
from harness.frames import connect, encode_request, read_reply
from harness.guarded import PASSWORD, Guarded
from harness.secured_ferry import LISTENERS, SecuredFerry
from harness.token_server import CLIENT_SECRET


def client_of(cluster: Guarded, listener: str, settings: dict[str, Any]) -> Client:
    protocol = LISTENERS[listener]
    trust = {"ssl.ca.location": str(cluster.authority.certificate)} if "SSL" in protocol else {}
    return Client(cluster.bootstrap_of(listener), {"security.protocol": protocol, **trust, **settings})


def by_password(user: str, mechanism: str = "SCRAM-SHA-512", password: str = PASSWORD) -> dict[str, Any]:
    return {"sasl.mechanism": mechanism, "sasl.username": user, "sasl.password": password}


def by_token(token_url: str, user: str) -> dict[str, Any]:
    return {
        "sasl.mechanism": "OAUTHBEARER",
        "sasl.oauthbearer.method": "oidc",
        "sasl.oauthbearer.token.endpoint.url": token_url,
        "sasl.oauthbearer.client.id": user,
        "sasl.oauthbearer.client.secret": CLIENT_SECRET,
    }


def plain_message(user: str, password: str = PASSWORD, acting_for: str = "") -> str:
    return f"{acting_for}\0{user}\0{password}"


def bearer_message(token: str, acting_for: str = "") -> str:
    return f"n,{acting_for and 'a=' + acting_for},\1auth=Bearer {token}\1\1"


class SaslConnection:
    def __init__(self, cluster: SecuredFerry, listener: str = "SASL") -> None:
        self.socket: socket.socket = connect(cluster.listener_ports[listener])

    def ask(self, api: str, version: int, **fields: Any) -> Any:
        self.socket.sendall(encode_request(api, version, **fields))
        return read_reply(self.socket, api, version)

    def log_in(self, mechanism: str, message: str) -> Any:
        """The last reply."""
        chosen = self.ask("SaslHandshake", 1, mechanism=mechanism)
        return chosen if chosen.error_code else self.ask("SaslAuthenticate", 2, auth_bytes=message.encode())

    def is_served(self) -> bool:
        try:
            return bool(self.ask("Metadata", 4, topics=[]).brokers)
        except ConnectionError:
            return False

    def close(self) -> None:
        self.socket.close()
