"""Logging in, one message at a time: tokens that must not pass, sessions, and what strangers may do."""

import base64
import hmac
import json
import time
from contextlib import closing

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from harness.apache.secured import SESSION_SECONDS
from harness.frames import connect, read_frame
from harness.guarded import SUPERUSER
from harness.logins import SaslConnection, bearer_message, plain_message
from harness.token_server import AUDIENCE
from harness.waiting import wait_for

UNSUPPORTED_MECHANISM, ILLEGAL_STATE, FAILED = 33, 34, 58


@pytest.fixture
def dial(stack):
    return lambda cluster, listener="SASL": stack.enter_context(closing(SaslConnection(cluster, listener)))


@pytest.fixture
def passes(dial):
    def attempt(cluster, token):
        connection = dial(cluster)
        code = connection.log_in("OAUTHBEARER", bearer_message(token)).error_code
        assert code in (0, FAILED)
        assert connection.is_served() == (code == 0)
        return code == 0

    return attempt


def encoded(value):
    if isinstance(value, int):
        value = value.to_bytes((value.bit_length() + 7) // 8)
    raw = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def test_a_token_must_have_the_right_claims(ferry_secured, passes):
    sign, now = ferry_secured.tokens.token, int(time.time())
    for claims in {}, {"aud": ["other", AUDIENCE]}, {"nbf": now}, {"exp": 1e300}, {"exp": now + 60.5}:
        assert passes(ferry_secured, sign("ann", **claims)), claims
    for claims in [
        *({"aud": each} for each in ("other", ["other"], {"a": AUDIENCE}, None)),
        *({"exp": each} for each in (now - 31, None, str(now + 60), -1e300)),
        *({"iss": each} for each in (ferry_secured.tokens.issuer + "/", None)),
        *({"nbf": each} for each in (now + 600, "soon")),
        *({"sub": each} for each in ("", 7)),
    ]:
        assert not passes(ferry_secured, sign("ann", **claims)), claims


class Issuer:
    """Keys of each family, published in a file."""

    def __init__(self, file):
        self.file = file
        self.keys = {
            "rsa": rsa.generate_private_key(65537, 2048),
            "weak": rsa.generate_private_key(65537, 1024),
        }
        self.keys |= {
            "P-256": ec.generate_private_key(ec.SECP256R1()),
            "P-521": ec.generate_private_key(ec.SECP521R1()),
        }
        self.publish(*self.keys)

    def publish(self, *names):
        self.file.write_text(json.dumps({"keys": [{"kid": name, **self._public(name)} for name in names]}))

    def token(self, algorithm, name, **header):
        claims = {"iss": "issuer", "aud": AUDIENCE, "sub": "ann", "exp": time.time() + 600}
        signed = f"{encoded({'alg': algorithm, 'kid': name, **header})}.{encoded(claims)}"
        return f"{signed}.{encoded(self._sign(algorithm, self.keys[name], signed.encode()))}"

    def _public(self, name):
        numbers = self.keys[name].public_key().public_numbers()
        if not name.startswith("P-"):
            return {"kty": "RSA", "n": encoded(numbers.n), "e": encoded(numbers.e)}
        x, y = (encoded(each.to_bytes((numbers.curve.key_size + 7) // 8)) for each in (numbers.x, numbers.y))
        return {"kty": "EC", "crv": name, "x": x, "y": y}

    @staticmethod
    def _sign(algorithm, key, text):
        if algorithm == "none":
            return b""
        digest = getattr(hashes, f"SHA{algorithm[2:]}")()
        if algorithm.startswith("HS"):  # With the public key as the secret.
            form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
            return hmac.digest(key.public_key().public_bytes(*form), text, digest.name)
        if algorithm.startswith("ES"):
            pair = utils.decode_dss_signature(key.sign(text, ec.ECDSA(digest)))
            return b"".join(each.to_bytes((key.curve.key_size + 7) // 8) for each in pair)
        salted = padding.PSS(padding.MGF1(digest), digest.digest_size)
        return key.sign(text, salted if algorithm.startswith("PS") else padding.PKCS1v15(), digest)


@pytest.fixture
def issuing(start_secured, tmp_path):
    issuer = Issuer(tmp_path / "keys.json")
    return issuer, start_secured(oauth={"jwks": issuer.file, "issuer": "issuer", "refresh": "1s"})


def test_a_token_must_be_signed_with_a_published_key(issuing, passes):
    issuer, cluster = issuing
    for way in ("RS256", "rsa"), ("RS512", "rsa"), ("PS384", "rsa"), ("ES256", "P-256"), ("ES512", "P-521"):
        assert passes(cluster, issuer.token(*way)), way

    header, _, signature = issuer.token("RS256", "rsa").split(".")
    promoted = encoded({"iss": "issuer", "aud": AUDIENCE, "sub": SUPERUSER, "exp": time.time() + 600})
    for token in [
        *(
            issuer.token(*way)
            for way in [("none", "rsa"), ("HS256", "rsa"), ("RS256", "weak"), ("ES512", "P-256")]
        ),
        issuer.token("RS256", "rsa", crit=["unknown"]),
        f"{header}.{promoted}.{signature}",
        f"{encoded(b'[' * 20_000)}.{promoted}.{signature}",
        "..",
        "opaque",
    ]:
        assert not passes(cluster, token), token[:200]


def test_keys_are_withdrawn_and_outlast_an_outage(issuing, passes):
    issuer, cluster = issuing
    issuer.publish("P-256")
    wait_for(lambda: not passes(cluster, issuer.token("RS256", "rsa")), "the key to be withdrawn")

    issuer.file.write_text("Bad Gateway")
    wait_for(lambda: "cannot read oauth.jwks" in cluster.nodes[0].log_text(), "the outage to be noticed")
    assert passes(cluster, issuer.token("ES256", "P-256"))


def test_a_new_key_is_good_at_once(start_secured, passes):
    cluster = start_secured()
    assert passes(cluster, cluster.tokens.token("ann"))
    cluster.tokens.rotate_key()
    assert passes(cluster, cluster.tokens.token("ann"))


def test_nobody_acts_for_another(ferry_secured, dial):
    token = ferry_secured.tokens.token("ann")
    assert dial(ferry_secured).log_in("OAUTHBEARER", bearer_message(token, "ann")).error_code == 0
    assert dial(ferry_secured).log_in("OAUTHBEARER", bearer_message(token, SUPERUSER)).error_code == FAILED
    assert (
        dial(ferry_secured).log_in("PLAIN", plain_message(SUPERUSER, acting_for="ann")).error_code == FAILED
    )


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "OAUTHBEARER", "GSSAPI"])
def test_a_message_that_does_not_parse_ends_the_connection(ferry_secured, dial, mechanism):
    for message in "", "n,", "n,,n=,r=", "p=tls-unique,,n=root,r=x", "\0root\0", "\0\0\0\0":
        connection = dial(ferry_secured)
        assert connection.log_in(mechanism, message).error_code == FAILED, message
        assert not connection.is_served()


def test_a_session_ends_with_its_token_or_the_listeners_limit(ferry_secured, dial):
    token = bearer_message(ferry_secured.tokens.token("ann", seconds=1000))
    assert 900_000 < dial(ferry_secured).log_in("OAUTHBEARER", token).session_lifetime_ms <= 1_030_000
    assert dial(ferry_secured).log_in("PLAIN", plain_message(SUPERUSER)).session_lifetime_ms == 0

    idle, lapsed = dial(ferry_secured, "SASL_EXPIRING"), dial(ferry_secured, "SASL_EXPIRING")
    for connection in idle, lapsed:
        assert connection.log_in("OAUTHBEARER", token).session_lifetime_ms == SESSION_SECONDS * 1000
    wait_for(lambda: not lapsed.is_served(), "the session to end")
    assert idle.log_in("OAUTHBEARER", token).error_code == 0
    assert idle.is_served()


def test_a_session_keeps_its_user_and_its_mechanism(ferry_secured, dial):
    for mechanism, message, code in [
        ("OAUTHBEARER", bearer_message(ferry_secured.tokens.token(SUPERUSER)), FAILED),
        ("PLAIN", plain_message(SUPERUSER), ILLEGAL_STATE),
    ]:
        connection = dial(ferry_secured)
        assert (
            connection.log_in("OAUTHBEARER", bearer_message(ferry_secured.tokens.token("ann"))).error_code
            == 0
        )
        assert connection.log_in(mechanism, message).error_code == code
        assert not connection.is_served()


def test_nothing_is_served_before_the_login_is_complete(ferry_secured, dial):
    assert not dial(ferry_secured).is_served()

    halfway = dial(ferry_secured)
    assert halfway.log_in("SCRAM-SHA-256", "n,,n=root,r=abc").auth_bytes.startswith(b"r=abc")
    assert not halfway.is_served()

    refusal = dial(ferry_secured).log_in("DIGEST-MD5", "")
    assert (refusal.error_code, len(refusal.mechanisms)) == (UNSUPPORTED_MECHANISM, 5)


def test_a_stranger_gets_few_bytes_and_little_time(start_secured, dial):
    cluster = start_secured(configs={"connection.authentication.timeout.ms": 1000})
    known = dial(cluster)
    known.log_in("PLAIN", plain_message(SUPERUSER))
    large = dial(cluster).socket
    large.sendall((64 * 1024 + 1).to_bytes(4))
    with connect(cluster.listener_ports["TLS"]) as silent:
        for stranger in large, silent, dial(cluster).socket:
            with pytest.raises(ConnectionError):
                read_frame(stranger)

    assert known.is_served()
    cluster.nodes[0].stop()
    assert {(each["listener"], each["detail"]) for each in cluster.audited("login_failed")} == {
        ("SASL", "it is not logged in, and sent more than 65536 bytes"),
        ("SASL", "it did not finish logging in in time"),
        ("TLS", "it did not finish logging in in time"),
    }
