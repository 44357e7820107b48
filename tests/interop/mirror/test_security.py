"""TLS, SASL and ACLs, on a real broker."""

import time

import pytest

from harness.apache.secured import PASSWORD, SESSION_SECONDS, SUPERUSER
from harness.certificates import Authority
from harness.mirror import JOURNAL_PARTITIONS


def login(mechanism="scram-sha-512", user=SUPERUSER, password=PASSWORD):
    return {"mechanism": mechanism, "username": user, "password": password}


def reach(cluster, listener, **security):
    return {"bootstrap": [cluster.bootstrap_of(listener)], **security}


@pytest.fixture
def inward(between, apache_kafka, apache_secured):
    return between(apache_kafka, apache_secured, "-in")


@pytest.fixture
def outward(between, apache_kafka, apache_secured):
    return between(apache_secured, apache_kafka, "-out")


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [
        ("TLS", None),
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
    inward.clusters["west"] = outward.clusters["east"] = reach(apache_secured, listener, **security)

    for mirror in inward, outward:
        mirror.create(2)
        mirror.write(3000, size=1000)
        mirror.start()
        mirror.assert_copied()


def test_each_wrong_setting_is_named(outward, apache_secured, tmp_path):
    trusted = {"ca": apache_secured.authority.certificate}
    mistakes = [
        (reach(apache_secured, "TLS"), "TLS"),
        (reach(apache_secured, "PLAINTEXT", tls=trusted), "not speaking TLS"),
        (reach(apache_secured, "TLS", tls={"ca": Authority(tmp_path, "other").certificate}), "tls.ca"),
        (reach(apache_secured, "MUTUAL_TLS", tls=trusted), "client certificate"),
        (reach(apache_secured, "SASL"), "sasl"),
        (reach(apache_secured, "SASL", sasl=login(password="wrong-secret")), "password"),
    ]
    for cluster, hint in mistakes:
        outward.clusters["east"] = cluster
        ferry = outward.start()

        problem = ferry.wait_for_status(lambda flow: flow["source"].get("problem"), "a problem")
        assert hint.lower() in problem.lower()
        assert ferry.get("/readyz")[0] == 503
        assert "wrong-secret" not in ferry.log_text() + problem
        ferry.kill()


def test_sessions_are_renewed_every_time(inward, apache_secured):
    inward.clusters["west"] = reach(apache_secured, "SASL_EXPIRING", sasl=login("plain"))
    inward.create(2, records=10)
    inward.start()
    inward.assert_copied()

    until = time.monotonic() + 3 * SESSION_SECONDS
    while time.monotonic() < until:
        inward.assert_goes_on()

    # A session that ran out would have cut a connection, and aborted what was under way.
    assert inward.target.client.read(inward.copy, committed=False) == inward.originals()


def test_the_source_need_grant_only_read_and_describe(outward, apache_secured):
    user = outward.name
    apache_secured.add_user(user)
    apache_secured.allow(user, "topic", outward.name, "read", "describe")
    outward.clusters["east"] = reach(apache_secured, "SASL", sasl=login(user=user))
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
    inward.clusters["west"] = reach(apache_secured, "SASL", sasl=login(user=user))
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
    for prefix in mirror.name, f"east.{mirror.name}", mirror.journal:
        for resource in "topic", "group", "transactional_id":
            apache_secured.allow(user, resource, prefix, "all")
    mirror.clusters[alias] = reach(apache_secured, "SASL", sasl=login(user=user))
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
