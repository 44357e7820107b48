"""Key stores, tokens and Kerberos against a real broker, and credentials that change while ferry runs."""

import time
from collections import Counter

import pytest

from harness.apache.secured import PASSWORD, SESSION_SECONDS, SUPERUSER
from harness.certificates import Authority
from harness.load import Load
from harness.ports import address, free_port
from harness.process import run
from harness.relay import Relay
from harness.token_server import BRIEF_SECONDS, CLIENT_SECRET
from harness.waiting import wait_for

STORE_PASSWORD = "open-sesame"


def replace(file, content):
    fresh = file.with_suffix(".new")
    fresh.write_text(content)
    fresh.replace(file)


def client_credentials(broker, client=SUPERUSER, **changes):
    return {
        "mechanism": "oauthbearer",
        "token_url": broker.tokens.token_url,
        "token_ca": broker.authority.certificate,
        "client_id": client,
        "client_secret": CLIENT_SECRET,
    } | changes


def verdict_on(mirror, source):
    """What `ferry check` says of the source, which it logs in to."""
    mirror.clusters["east"] = source
    report = mirror.instance().check("--log-level", "debug")
    return report.returncode, report.stdout + report.stderr


@pytest.fixture
def kerberos(apache_secured, monkeypatch):
    monkeypatch.setenv("KRB5_CONFIG", str(apache_secured.kdc.config))
    return apache_secured.kdc


@pytest.mark.parametrize("form", ["encrypted", "pem-store", "pkcs12", "legacy-pkcs12", "jks"])
def test_each_form_of_key_opens_with_its_password_only(outward, apache_secured, form):
    identity = apache_secured.authority.issue(outward.name)
    tls, password_key = {"ca": apache_secured.authority.certificate}, "keystore_password"
    if form == "encrypted":
        tls |= {"certificate": identity.certificate, "key": identity.encrypted_key(STORE_PASSWORD)}
        password_key = "key_password"
    elif form == "pem-store":
        key = identity.encrypted_key(STORE_PASSWORD)
        identity.key_store.write_text(key.read_text() + identity.certificate.read_text())
        tls["keystore"] = identity.key_store
    elif form == "legacy-pkcs12":
        tls["keystore"] = identity.pkcs12(STORE_PASSWORD, "-legacy")
    else:
        tls |= {"ca": apache_secured.authority.trust_store(form, "trust-me"), "ca_password": "trust-me"}
    if form == "jks":
        tls |= {"keystore": identity.jks(STORE_PASSWORD, "for-the-key"), "key_password": "for-the-key"}
    elif form == "pkcs12":
        tls["keystore"] = identity.pkcs12(STORE_PASSWORD)
    apache_secured.allow(f"CN={outward.name}", "topic", outward.name, "read")
    outward.create(records=3)

    wrong = apache_secured.reach("MUTUAL_TLS", tls=tls | {password_key: "wrong-secret"})
    status, said = verdict_on(outward, wrong)
    assert status == 1 and f"Check tls.{password_key}" in said and "wrong-secret" not in said

    outward.clusters["east"] = apache_secured.reach("MUTUAL_TLS", tls=tls | {password_key: STORE_PASSWORD})
    outward.start()
    outward.assert_copied()


def test_the_systems_trust_store_is_the_default(outward, apache_secured, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(apache_secured.authority.certificate))

    assert verdict_on(outward, apache_secured.reach("TLS", tls=True))[0] == 0


def test_a_wrong_token_or_client_is_named_and_not_repeated(outward, apache_secured, tmp_path):
    tokens = apache_secured.tokens
    stale, foreign = tokens.token(SUPERUSER, seconds=-60), tokens.token(SUPERUSER, aud="elsewhere")
    stranger = Authority(tmp_path, "other").certificate
    mistakes = [
        ({"mechanism": "oauthbearer", "token": stale}, "invalid_token"),
        ({"mechanism": "oauthbearer", "token": foreign}, "audience"),
        (client_credentials(apache_secured, client_secret="wrong-secret"), "invalid_client"),
        (client_credentials(apache_secured, audience="elsewhere"), "invalid_token"),
        (
            client_credentials(apache_secured, token_ca=stranger),
            "unknown CA. Check sasl.token_url and sasl.token_ca",
        ),
        (client_credentials(apache_secured, token_url=f"http://{address(free_port())}"), "sasl.token_url"),
    ]
    for sasl, hint in mistakes:
        status, said = verdict_on(outward, apache_secured.reach("OAUTH", sasl=sasl))

        assert status == 1 and hint in said, said
        assert not any(secret in said for secret in (stale, foreign, "wrong-secret", CLIENT_SECRET))


def test_kerberos_takes_a_ticket_cache_and_names_what_is_wrong(
    outward, apache_secured, kerberos, monkeypatch, tmp_path
):
    user = outward.name
    voided = tmp_path / "voided.keytab"
    voided.write_bytes(kerberos.keytab(user).read_bytes())
    keytab = kerberos.keytab(user)
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{tmp_path}/tickets")

    def verdict(**sasl):
        return verdict_on(outward, apache_secured.reach("KERBEROS", sasl={"mechanism": "gssapi", **sasl}))

    for sasl, hint in [
        ({}, "klist"),
        ({"keytab": voided, "principal": user}, "Preauthentication failed"),
        ({"keytab": keytab, "service_name": "other"}, "sasl.service_name"),
    ]:
        status, said = verdict(**sasl)
        assert status == 1 and hint in said, said
    run(["kinit", "-k", "-t", keytab, user])
    assert verdict()[0] == 0


@pytest.mark.parametrize("mechanism", ["plain", "gssapi", "oidc", "token-file"])
def test_sessions_are_renewed_under_load_without_a_break(
    between, apache_secured, kerberos, tmp_path, mechanism
):
    mirror = between(apache_secured, apache_secured)
    token_file = tmp_path / "token"
    listener, seconds = "OAUTH", 1.5 * BRIEF_SECONDS
    if mechanism == "plain":
        listener, sasl = "SASL_EXPIRING", {"mechanism": "plain", "username": SUPERUSER, "password": PASSWORD}
        seconds = 2.5 * SESSION_SECONDS
    elif mechanism == "gssapi":  # The tickets run out too.
        keytab = kerberos.keytab(mirror.name, ticket_seconds=BRIEF_SECONDS)
        listener, sasl = "KERBEROS", {"mechanism": "gssapi", "keytab": keytab}
        apache_secured.allow_all(mirror.name, mirror.name, mirror.copy, mirror.journal)
    elif mechanism == "oidc":
        sasl = client_credentials(apache_secured, f"{SUPERUSER}-brief")
    else:
        sasl = {"mechanism": "oauthbearer", "token": f"${{file:{token_file}}}"}
    mirror.create(4, records=10)
    proxy = mirror.proxy("west", [int(apache_secured.bootstrap_of(listener).rpartition(":")[2])])
    mirror.clusters["east"] = apache_secured.reach(listener, sasl=sasl)
    mirror.clusters["west"]["sasl"] = sasl
    replace(token_file, apache_secured.tokens.token(SUPERUSER, seconds=BRIEF_SECONDS))
    ferry = mirror.start()

    def all_have_expired():
        replace(token_file, apache_secured.tokens.token(SUPERUSER, seconds=BRIEF_SECONDS))
        written = proxy.seen("Produce")
        return written and written[-1].arrived > written[0].arrived + seconds

    with Load(mirror.source.client) as load:
        load.plain(mirror.topic)
        wait_for(all_have_expired, "the first sessions to be long over")
    replace(token_file, apache_secured.tokens.token(SUPERUSER))

    records = mirror.assert_copied()
    # A session that ran out would have cut a connection, and aborted what was under way.
    assert mirror.target.client.read(mirror.copy, committed=False) == records
    logins = Counter(call.connection for call in proxy.seen("SaslHandshake"))
    assert logins[proxy.seen("Produce")[-1].connection] > 1
    assert "keeps trying" not in ferry.log_text()


def test_a_certificate_and_a_password_are_replaced_under_load(between, apache_secured, stack, tmp_path):
    mirror = between(apache_secured, apache_secured)
    user, authority = mirror.name, apache_secured.authority
    apache_secured.add_user(user)
    apache_secured.allow(user, "topic", mirror.name, "read")
    apache_secured.allow_all(f"CN={user}", mirror.copy, mirror.journal)
    password = tmp_path / "password"
    replace(password, PASSWORD + "\n")
    mirror.create(4, records=10)
    identity = authority.issue(user, seconds=BRIEF_SECONDS)
    expires = time.time() + BRIEF_SECONDS
    trusted = {"ca": authority.certificate}
    mirror.clusters["east"] = apache_secured.reach(
        "SASL_TLS",
        tls=trusted,
        sasl={"mechanism": "scram-sha-256", "username": user, "password": f"${{file:{password}}}"},
    )
    mirror.clusters["west"] = apache_secured.reach(
        "MUTUAL_TLS", tls=trusted | {"certificate": identity.certificate, "key": identity.key}
    )
    relays = []
    for cluster in mirror.clusters.values():
        (advertised,) = cluster["bootstrap"]
        relays.append(stack.enter_context(Relay(advertised)))
        cluster |= {"bootstrap": relays[-1].address, "address_map": {advertised: relays[-1].address}}
    ferry = mirror.start()

    with Load(mirror.source.client) as load:
        load.transactional(mirror.topic)
        wait_for(
            lambda: ferry.metric("ferry_copied_records_total") or time.time() > expires, "the first copies"
        )
        authority.issue(user)
        apache_secured.add_user(user, "second-password")
        replace(password, "second-password\n")
        wait_for(lambda: time.time() > expires + 1, "the first certificate to expire")
        for relay in relays:
            relay.cut()

    mirror.assert_goes_on()
    assert "configuration has changed" not in ferry.log_text()
