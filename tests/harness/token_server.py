"""An OpenID provider on loopback: client credentials in, signed tokens out."""

import base64
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote_plus

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from harness.certificates import Identity
from harness.ports import HOST, address, free_port

AUDIENCE = "kafka"
CLIENT_SECRET = "battery-staple"  # Of every client.
BRIEF_SECONDS = 6  # The life of a token for a client whose id ends in "-brief".

Json = dict[str, object]


def _encoded(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def _encoded_number(number: int) -> str:
    return _encoded(number.to_bytes((number.bit_length() + 7) // 8))


class TokenServer:
    """The client id becomes the token's subject. A copy in another process can still sign."""

    def __init__(self, identity: Identity | None = None) -> None:
        """With an identity it speaks HTTPS."""
        self._port = free_port()
        self._identity = identity
        self.issuer = f"{'https' if identity else 'http'}://{address(self._port)}"
        self.token_url = f"{self.issuer}/token"
        self.jwks_url = f"{self.issuer}/jwks"
        self._keys: list[bytes] = []
        self._server: ThreadingHTTPServer | None = None
        self.rotate_key()

    def rotate_key(self) -> None:
        """Signs with a new key from now on. The old ones stay published."""
        key = rsa.generate_private_key(65537, 2048)
        form = serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        self._keys.append(key.private_bytes(*form))

    def token(self, subject: str, *, seconds: int = 3600, **claims: object) -> str:
        now = int(time.time())
        header = {"alg": "RS256", "typ": "JWT", "kid": f"key{len(self._keys) - 1}"}
        body = {"iss": self.issuer, "aud": AUDIENCE, "sub": subject, "iat": now, "exp": now + seconds}
        signed = ".".join(_encoded(json.dumps(part).encode()) for part in (header, body | claims))
        signature = self._key(-1).sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        return f"{signed}.{_encoded(signature)}"

    def jwks(self) -> Json:
        keys = []
        for index in range(len(self._keys)):
            public = self._key(index).public_key().public_numbers()
            numbers = {"n": _encoded_number(public.n), "e": _encoded_number(public.e)}
            keys.append({"kty": "RSA", "use": "sig", "alg": "RS256", "kid": f"key{index}", **numbers})
        return {"keys": keys}

    def write_jwks(self, file: Path) -> Path:
        file.write_text(json.dumps(self.jwks()))
        return file

    def start(self) -> None:
        if self._server:
            return
        self._server = ThreadingHTTPServer((HOST, self._port), self._handler())
        if self._identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self._identity.certificate, self._identity.key)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def kill(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_server": None}

    def _key(self, index: int) -> rsa.RSAPrivateKey:
        key = serialization.load_der_private_key(self._keys[index], None, unsafe_skip_rsa_key_validation=True)
        assert isinstance(key, rsa.RSAPrivateKey)
        return key

    def _grant(self, authorization: str, form: dict[str, str]) -> tuple[int, Json]:
        basic = base64.b64decode(authorization.removeprefix("Basic ")).decode()
        client, _, secret = map(unquote_plus, basic.partition(":"))
        if form.get("grant_type") != "client_credentials":
            return 400, {"error": "unsupported_grant_type"}
        if secret != CLIENT_SECRET:
            # A careless provider, whose words a client must not repeat.
            return 401, {"error": "invalid_client", "error_description": f"{secret} is not the secret"}
        seconds = BRIEF_SECONDS if client.endswith("-brief") else 3600
        token = self.token(client, seconds=seconds, aud=form.get("audience", AUDIENCE))
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": seconds}

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.answer(*((200, provider.jwks()) if self.path == "/jwks" else (404, {})))

            def do_POST(self) -> None:
                form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
                self.answer(*provider._grant(self.headers.get("Authorization", ""), form))

            def answer(self, status: int, body: Json) -> None:
                text = json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

            def log_message(self, *_: object) -> None:
                pass

        return Handler
