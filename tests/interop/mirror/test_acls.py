"""The rights that `ferry check` prints, and ACL sync, between two real brokers that both enforce ACLs."""

import shlex

import pytest
from confluent_kafka import KafkaException

from harness import acls
from harness.apache.java import java_command
from harness.apache.secured import PASSWORD, SUPERUSER, SecuredKafka
from harness.client import Client
from harness.lending import borrow
from harness.process import run
from harness.records import numbered
from harness.waiting import eventually, wait_for


@pytest.fixture
def guarded(between, apache_secured):
    """Ferry has a user of its own on each side, who has no rights yet."""
    mirror = between(apache_secured, borrow("apache-secured-west", SecuredKafka))
    mirror.clusters["east"] = mirror.source.reach_as(f"ferry-{mirror.name}")
    mirror.clusters["west"] = mirror.target.reach_as(f"ferry-{mirror.name}")
    return mirror


def printed_acls(mirror, *options):
    printed = mirror.instance().check("--acls", *options)
    assert printed.returncode == 0, printed.stderr
    return printed.stdout


def grant_printed(mirror, *options):
    script = printed_acls(mirror, *options)
    for cluster in mirror.source, mirror.target:
        acls.add(cluster.client, *acls.granted_by(script, cluster.bootstrap_of("SASL")))


def client_of(cluster, user):
    cluster.add_user(user)
    login = {"sasl.mechanism": "SCRAM-SHA-512", "sasl.username": user, "sasl.password": PASSWORD}
    return Client(cluster.bootstrap_of("SASL"), {"security.protocol": "SASL_PLAINTEXT", **login})


def assert_entries(cluster, users, expected):
    def matches():
        assert acls.entries(cluster.client, users) == expected

    eventually(matches)


def test_the_printed_commands_are_enough_to_mirror_and_check_names_what_they_add(guarded, tmp_path):
    mirror, group = guarded, f"{guarded.name}-billing"
    mirror.create(2, {"retention.ms": 86_400_000}, records=10)
    mirror.source.client.commit_offsets(group, mirror.topic, {0: 2})
    ferry = mirror.instance()
    before = ferry.check().stdout
    for lack in "lacks Describe on east", "lacks Read on west":
        assert f"groups {mirror.name}*: ferry {lack}" in before, before

    for alias in mirror.clusters:
        (tmp_path / f"{alias}.properties").write_text(
            "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
            "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'username="{SUPERUSER}" password="{PASSWORD}";\n'
        )
    script = printed_acls(mirror)
    tool = f'kafka-acls() {{ {shlex.join(java_command("acls"))} "$@"; }}\n'
    run(["bash", "-e", "-c", tool + script], cwd=tmp_path)
    for cluster in mirror.source, mirror.target:
        expected = set(acls.granted_by(script, cluster.bootstrap_of("SASL")))
        assert_entries(cluster, f"ferry-{mirror.name}", expected)

    ferry.start_and_listen()
    mirror.assert_copied()
    mirror.source.client.grow_topic(mirror.topic, 3)
    mirror.assert_goes_on()
    wait_for(lambda: mirror.target.client.committed(group, mirror.copy) == {0: 2}, "the group's offset")
    assert mirror.target.client.configs(mirror.copy)["retention.ms"] == "86400000"
    assert ferry.wait_for_state("running")["notices"] == []
    after = ferry.check()
    assert after.returncode == 0 and "lacks" not in after.stdout, after.stdout


def test_reading_rights_are_synced_and_revoked_and_others_stay(guarded):
    mirror, name = guarded, guarded.name
    mirror.flow["sync_acls"] = True
    mirror.create(records=5)
    grant_printed(mirror)
    by_hand = f"allow {name}-bob read topic {mirror.copy}"
    acls.add(mirror.target.client, by_hand)
    reading = [
        f"allow {name}-ann read topic {name}-*",
        f"allow {name}-ann read group {name}-billing",
        f"allow {name}-bob read topic {mirror.topic}",
        f"deny {name}-cat read topic {mirror.topic}",
    ]
    acls.add(mirror.source.client, *reading, f"allow {name}-ann write topic {mirror.topic}")

    ferry = mirror.start()

    records = mirror.assert_copied()
    synced = {line.replace(" topic ", " topic east.") for line in reading}
    assert_entries(mirror.target, name, synced)
    ann = client_of(mirror.target, f"{name}-ann")
    assert ann.end_offsets(mirror.copy)[0] >= len(records)
    with pytest.raises(KafkaException, match="AUTHORIZATION"):
        ann.produce(mirror.copy, numbered(1), {"enable.idempotence": False})

    ferry.kill()
    acls.remove(mirror.source.client, *reading)
    ferry.start_and_listen()
    assert_entries(mirror.target, name, {by_hand})


def test_a_right_that_acl_sync_lacks_is_named_and_copying_goes_on(guarded):
    mirror = guarded
    mirror.create(records=5)
    grant_printed(mirror)

    ferry = mirror.start(sync_acls=True)

    mirror.assert_copied()
    ferry.wait_until_it_says("ACLs are not synced", "lacks Describe on the cluster east")
    for cluster in mirror.source, mirror.target:
        acls.add(cluster.client, f"allow ferry-{mirror.name} describe cluster kafka-cluster")
    report = ferry.check()
    assert report.returncode == 1 and "lacks Alter on the cluster west" in report.stdout, report.stdout


def test_a_right_that_is_synced_both_ways_does_not_come_back(guarded):
    mirror, name = guarded, guarded.name
    mirror.flow |= {"sync_acls": True, "naming": "same"}
    back = mirror.flow | {"name": f"{name}-back", "from": "west", "to": "east"}
    config = {"clusters": mirror.clusters, "flows": [mirror.flow, back]}
    mirror.create(records=5)
    ferry = mirror.instance()
    ferry.configure(config)
    script = ferry.check("--acls").stdout
    for cluster in mirror.source, mirror.target:
        acls.add(cluster.client, *acls.granted_by(script, cluster.bootstrap_of("SASL")))
    easts, wests, later = (f"allow {name}-{user} read group {name}-billing" for user in ("ann", "bob", "cat"))
    acls.add(mirror.source.client, easts)
    acls.add(mirror.target.client, wests)
    ferry.start_and_listen()
    for cluster in mirror.source, mirror.target:
        assert_entries(cluster, name, {easts, wests})

    # With the first flow away, only the flow back sees the revocation's gap.
    ferry.kill()
    acls.remove(mirror.source.client, easts)
    acls.add(mirror.target.client, later)
    ferry.command = [*ferry.command, "--into", "east"]
    ferry.start_and_listen()

    assert_entries(mirror.source, name, {wests, later})
