"""librdkafka with each mechanism, also while certificates, keys and tokens change under it."""

import re
import ssl
import time
from pathlib import Path

import pytest
from confluent_kafka import KafkaError, KafkaException

from harness.apache.secured import SESSION_SECONDS
from harness.certificates import Authority
from harness.guarded import PASSWORD, SUPERUSER
from harness.load import Load
from harness.logins import by_password, by_token, client_of
from harness.ports import HOST
from harness.process import run
from harness.records import keys, numbered
from harness.secured_ferry import LISTENERS
from harness.token_server import BRIEF_SECONDS, TokenServer
from harness.waiting import wait_for

PASSWORD_MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]


def by_certificate(identity):
    return {"ssl.certificate.location": str(identity.certificate), "ssl.key.location": str(identity.key)}


def assert_round_trip(client, topic):
    records = numbered(300, size=10_000)  # So that the fetch is sent from the file, in several parts.
    client.produce(topic, records)
    assert [each.value for each in client.read(topic)] == [each.value for each in records]


def first_error(cluster, listener, settings):
    errors = []
    client = client_of(cluster, listener, {**settings, "error_cb": errors.append})
    wait_for(lambda: client.admin.poll(0.05) is None or errors, "the client to be refused")
    return errors[0]


@pytest.mark.parametrize("mechanism", PASSWORD_MECHANISMS)
@pytest.mark.parametrize("listener", ["SASL", "SASL_TLS"])
def test_a_password(ferry_secured, unique, listener, mechanism):
    assert_round_trip(client_of(ferry_secured, listener, by_password(SUPERUSER, mechanism)), unique)
    for wrong in by_password(SUPERUSER, mechanism, "a-wrong-guess"), by_password("nobody", mechanism):
        assert first_error(ferry_secured, listener, wrong).code() == KafkaError._AUTHENTICATION


def test_a_token(ferry_secured, unique, stack):
    ferry_secured.allow_all(unique, unique, "judge")
    assert_round_trip(
        client_of(ferry_secured, "SASL_TLS", by_token(ferry_secured.tokens.token_url, unique)), unique
    )

    forger = TokenServer()
    forger.start()
    stack.callback(forger.kill)
    refusal = first_error(ferry_secured, "SASL_TLS", by_token(forger.token_url, unique))
    assert refusal.code() == KafkaError._AUTHENTICATION


def test_a_certificate(ferry_secured, unique, tmp_path):
    ferry_secured.allow_all(f"CN={unique}", unique, "judge")
    client = client_of(ferry_secured, "MUTUAL_TLS", by_certificate(ferry_secured.authority.issue(unique)))
    assert_round_trip(client, unique)
    with pytest.raises(KafkaException, match="TOPIC_AUTHORIZATION_FAILED"):
        client.create_topic(f"other-{unique}")

    for wrong, reason in (
        ({}, "no certificate"),
        (by_certificate(Authority(tmp_path).issue(unique)), "not trusted"),
    ):
        first_error(ferry_secured, "MUTUAL_TLS", wrong)
        wait_for(lambda why=reason: why in repr(ferry_secured.audited("login_failed")), reason)


def test_a_ticket(start_secured, tmp_path):
    """With kcat, since the librdkafka in confluent-kafka is built without Kerberos."""
    cluster = start_secured()
    cluster.allow("ann", "topic", "orders", "all")
    environment = cluster.kdc.environment | {"KRB5CCNAME": str(tmp_path / "tickets")}
    run(["kinit", "-kt", cluster.kdc.keytab("ann/laptop"), "ann/laptop"], environment=environment)

    def kcat(*arguments, **options):
        settings = ["security.protocol=SASL_PLAINTEXT", "sasl.kerberos.min.time.before.relogin=0"]
        flags = [word for each in settings for word in ("-X", each)]
        return run(
            ["kcat", "-b", cluster.bootstrap_of("SASL"), *flags, *arguments],
            environment=environment,
            **options,
        )

    kcat("-P", "-t", "orders", stdin="one\ntwo\n")
    assert kcat("-C", "-t", "orders", "-e").stdout == "one\ntwo\n"

    cluster.kdc.keytab(
        f"kafka/{HOST}"
    )  # A new key, in the same file. The client's ticket is for the old one.
    assert "Authentication failed" in kcat("-L", "-m", "1", check=False).stderr
    run(["kinit", "-kt", cluster.kdc.keytab("ann/laptop"), "ann/laptop"], environment=environment)
    assert "orders" in kcat("-L").stdout


def test_each_listener_tells_its_own_address(start_secured):
    cluster = start_secured(listeners={"outside": {"listen": f"{HOST}:0", "advertise": "kafka.test:19092"}})
    logins = {"MUTUAL_TLS": by_certificate(cluster.authority.issue(SUPERUSER)), "TLS": {}}
    for listener in LISTENERS:
        (told,) = (
            client_of(cluster, listener, logins.get(listener, by_password(SUPERUSER)))
            .metadata()
            .brokers.values()
        )
        assert f"{told.host}:{told.port}" == cluster.bootstrap_of(listener)
    assert "OUTSIDE://kafka.test:19092" in cluster.broker_configs()["advertised.listeners"]


def assert_nothing_lost(cluster, topic):
    written = keys(cluster.client.read(topic))
    assert written == keys(numbered(len(written), label="load"))


def wait_for_writes(cluster, topic):
    (before,) = cluster.client.end_offsets(topic)
    wait_for(lambda: cluster.client.end_offsets(topic)[0] > before, "more records")


def test_certificates_rotate_under_load(start_secured, tmp_path):
    cluster = start_secured()
    cluster.client.create_topic("orders")
    successor = Authority(tmp_path, "successor")
    renewed = successor.issue("broker")
    served = ("127.0.0.1", cluster.listener_ports["TLS"])
    former = ssl.get_server_certificate(served)

    with Load(client_of(cluster, "MUTUAL_TLS", by_certificate(cluster.authority.issue(SUPERUSER)))) as load:
        load.plain("orders")
        wait_for_writes(cluster, "orders")
        cluster.identity.certificate.write_bytes(renewed.certificate.read_bytes())
        wait_for(lambda: "stay in use" in cluster.nodes[0].log_text(), "the missing key to be noticed")
        assert ssl.get_server_certificate(served) == former

        cluster.identity.key.write_bytes(renewed.key.read_bytes())
        cluster.authority.certificate.write_bytes(successor.certificate.read_bytes())
        newcomer = client_of(cluster, "MUTUAL_TLS", by_certificate(successor.issue(SUPERUSER)))
        assert "orders" in newcomer.topics()
        first_error(cluster, "MUTUAL_TLS", by_certificate(cluster.authority.issue("late")))
        wait_for_writes(cluster, "orders")

    assert_nothing_lost(cluster, "orders")


def test_tokens_and_sessions_expire_and_keys_rotate_under_load(start_secured):
    cluster = start_secured(oauth={"clock_skew": "0s"})
    cluster.allow("ann-brief", "topic", "tokens", "write")
    writers = {
        "tokens": client_of(cluster, "SASL_TLS", by_token(cluster.tokens.token_url, "ann-brief")),
        "sessions": client_of(cluster, "SASL_EXPIRING", by_password(SUPERUSER)),
    }
    with Load(writers["tokens"]) as by_tokens, Load(writers["sessions"]) as by_sessions:
        for topic, load in ("tokens", by_tokens), ("sessions", by_sessions):
            cluster.client.create_topic(topic)
            load.plain(topic)
        cluster.tokens.rotate_key()
        time.sleep(max(BRIEF_SECONDS, 2 * SESSION_SECONDS) + 1)  # Time itself is what is tested.
        for topic in writers:
            wait_for_writes(cluster, topic)

    for topic in writers:
        assert_nothing_lost(cluster, topic)


def test_no_secret_is_logged_or_described(start_secured):
    cluster = start_secured()
    token = cluster.tokens.token("ann", aud="elsewhere")
    attempts = [by_password(SUPERUSER, each, "a-wrong-guess") for each in PASSWORD_MECHANISMS]
    attempts += [by_password(PASSWORD, each, SUPERUSER) for each in PASSWORD_MECHANISMS]  # Fields swapped.
    attempts += [{"sasl.mechanism": "OAUTHBEARER", "oauth_cb": lambda _: (token, time.time() + 600)}]
    errors = [first_error(cluster, "SASL", each) for each in attempts]
    described = cluster.broker_configs()
    cluster.nodes[0].stop()

    assert len({each["detail"] for each in cluster.audited("login_failed")}) >= len(attempts)
    told = repr([errors, described, cluster.nodes[0].log_text(), cluster.audit_log.read_text()]).encode()
    stored = b"".join(file.read_bytes() for file in (cluster.data_folder() / "metadata").iterdir())
    assert SUPERUSER.encode() in stored
    for secret in PASSWORD, "a-wrong-guess", *token.split(".")[1:]:
        assert secret.encode() not in told + stored


def test_without_tls_records_still_go_from_the_file_to_the_socket(start_secured):
    cluster = start_secured()
    cluster.client.produce("orders", numbered(300, size=10_000))

    def spliced_by(listener):
        """Linux counts sendfile among a process's writes, but not send."""
        counters = Path(f"/proc/{cluster.nodes[0].pid}/io")
        before = int(re.search(r"wchar: (\d+)", counters.read_text())[1])
        assert len(client_of(cluster, listener, by_password(SUPERUSER)).read("orders")) == 300
        return int(re.search(r"wchar: (\d+)", counters.read_text())[1]) - before

    assert spliced_by("SASL") > 2_900_000 > spliced_by("SASL_TLS")
