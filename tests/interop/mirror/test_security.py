"""TLS, SASL and ACLs, on a real broker."""

import pytest

from harness.apache.secured import PASSWORD, SUPERUSER
from harness.certificates import Authority
from harness.mirror import JOURNAL_PARTITIONS
from harness.ports import HOST
from harness.proxy import hang_up


def login(mechanism="scram-sha-512", user=SUPERUSER, password=PASSWORD):
    return {"mechanism": mechanism, "username": user, "password": password}


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [
        ("TLS", None),
        ("TLS_12", None),
        ("MUTUAL_TLS", None),
        ("SASL", "scram-sha-256"),
        ("SASL_TLS", "plain"),
        ("SASL_TLS", "scram-sha-512"),
    ],
)
def test_a_secured_cluster_is_read_and_written(inward, outward, apache_secured, listener, mechanism):
    security = {"sasl": login(mechanism)} if mechanism else {}
    if "TLS" in listener:
        security["tls"] = {"ca": apache_secured.authority.certificate}
    if listener == "MUTUAL_TLS":
        identity = apache_secured.authority.issue(SUPERUSER)
        security["tls"] |= {"certificate": identity.certificate, "key": identity.key}
    inward.clusters["west"] = outward.clusters["east"] = apache_secured.reach(listener, **security)

    for mirror in inward, outward:
        mirror.create(2)
        mirror.write(3000, size=1000)
        mirror.start()
        mirror.assert_copied()


def test_each_wrong_setting_is_named(outward, apache_secured, tmp_path):
    trusted = {"ca": apache_secured.authority.certificate}
    by_name = apache_secured.bootstrap_of("TLS").replace(HOST, "localhost")
    mistakes = [
        (apache_secured.reach("TLS"), "TLS"),
        (apache_secured.reach("PLAINTEXT", tls=trusted), "not speaking TLS"),
        (apache_secured.reach("TLS", tls={"ca": Authority(tmp_path, "other").certificate}), "tls.ca"),
        (apache_secured.reach("MUTUAL_TLS", tls=trusted), "client certificate"),
        (apache_secured.reach("TLS_EXPIRED", tls=trusted), "has expired"),
        (apache_secured.reach("TLS", tls=True), "unknown CA"),
        ({"bootstrap": by_name, "tls": trusted}, "not for the host localhost"),
        (apache_secured.reach("OAUTH", sasl=login()), "offers [OAUTHBEARER]"),
        (apache_secured.reach("PLAINTEXT", sasl=login()), "does not use SASL"),
        (apache_secured.reach("SASL", sasl=login("plain", password="wrong-secret")), "password"),
        (apache_secured.reach("SASL"), "sasl"),
        (apache_secured.reach("SASL", sasl=login(password="wrong-secret")), "password"),
    ]
    for cluster, hint in mistakes:
        outward.clusters["east"] = cluster
        ferry = outward.start()

        problem = ferry.wait_for_status(lambda flow: flow["source"].get("problem"), "a problem")
        assert hint.lower() in problem.lower()
        assert ferry.get("/readyz")[0] == 503
        shown = [
            ferry.log_text(),
            str(ferry.status()),
            *(ferry.get(path)[1] for path in ("/", "/metrics", "/readyz")),
        ]
        assert not any(secret in text for secret in ("wrong-secret", PASSWORD) for text in shown)
        ferry.kill()


def test_the_source_need_grant_only_read_and_describe(outward, apache_secured):
    user = outward.name
    apache_secured.add_user(user)
    apache_secured.allow(user, "topic", outward.name, "read", "describe")
    outward.clusters["east"] = apache_secured.reach("SASL", sasl=login(user=user))
    outward.create(2, records=10)

    ferry = outward.start()

    outward.assert_copied()
    ferry.wait_until_it_says("DescribeConfigs")


def test_topics_made_in_advance_are_named_and_then_used(inward, apache_secured):
    user = inward.name
    apache_secured.add_user(user)
    apache_secured.allow(user, "topic", inward.copy, "write", "describe")
    apache_secured.allow(user, "topic", inward.journal, "read", "write", "describe", "describe_configs")
    apache_secured.allow(user, "transactional_id", inward.journal, "write", "describe")
    apache_secured.allow(user, "group", inward.journal, "read")
    inward.clusters["west"] = apache_secured.reach("SASL", sasl=login(user=user))
    inward.create(2, records=10)

    ferry = inward.start()

    report = ferry.check()
    assert report.returncode == 1
    assert all(word in report.stdout for word in (inward.journal, inward.copy, "Create")), report.stdout
    ferry.wait_until_it_says(inward.journal, f"{JOURNAL_PARTITIONS} partitions")
    inward.target.client.create_topic(inward.journal, JOURNAL_PARTITIONS, {"retention.ms": -1})
    ferry.wait_until_it_says(inward.copy, "2 partitions")
    inward.target.client.create_topic(inward.copy, 2)
    inward.assert_copied()
    ferry.kill()
    ferry.start()
    inward.assert_goes_on()


@pytest.mark.parametrize("side", ["source", "target"])
def test_a_right_that_is_withdrawn_halts_one_topic_until_it_returns(inward, outward, apache_secured, side):
    mirror, alias = (outward, "east") if side == "source" else (inward, "west")
    user, other = mirror.name, f"{mirror.name}-other"
    apache_secured.add_user(user)
    apache_secured.allow_all(user, mirror.name, f"east.{mirror.name}", mirror.journal)
    mirror.clusters[alias] = apache_secured.reach("SASL", sasl=login(user=user))
    mirror.create(records=5)
    mirror.source.client.create_topic(other)
    ferry = mirror.start(lanes=1)
    mirror.assert_copied()

    apache_secured.deny(
        user, "topic", *((mirror.topic, "read") if side == "source" else (mirror.copy, "write"))
    )
    mirror.write(5)

    assert ferry.wait_for_halt(f"{side}_denied")["topic"] == mirror.topic
    mirror.write(5, other)
    mirror.assert_copied(other)
    apache_secured.lift_denials(user)
    mirror.assert_goes_on()


def test_a_cluster_that_has_answered_is_not_suspected_of_needing_tls(between, apache_kafka):
    mirror = between(apache_kafka, apache_kafka)
    proxy = mirror.proxy("east")
    mirror.create(records=3)
    ferry = mirror.start()
    mirror.assert_copied()

    proxy.before |= {"ApiVersions": hang_up, "Metadata": hang_up}

    assert "tls" not in ferry.wait_for_status(lambda flow: flow["source"].get("problem"), "a problem")
