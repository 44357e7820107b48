"""The rights that `ferry check` prints, and ACL sync, between two real brokers that both enforce ACLs."""

import shlex

import pytest
from confluent_kafka import KafkaException

from harness import acls
from harness.apache.java import java_command
from harness.apache.secured import PASSWORD, SUPERUSER, SecuredKafka
from harness.client import Client
from harness.failover import Operator, findings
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


def writes(client, topic):
    try:
        client.produce(topic, numbered(3, label="application"), {"enable.idempotence": False})
    except KafkaException as refusal:
        assert "AUTHORIZATION" in str(refusal) or "MSG_SIZE_TOO_LARGE" in str(refusal)
        return False
    return True


@pytest.mark.parametrize(("naming", "fence"), [("prefix", "acl"), ("same", "acl"), ("same", "size")])
def test_the_printed_rights_are_enough_to_drill_fail_over_and_fail_back(guarded, naming, fence):
    mirror, name, topic = guarded, guarded.name, guarded.topic
    # With a size fence and no ACL sync, ferry gets no right on either cluster as a whole.
    mirror.flow |= {"naming": naming, "fence": fence, "sync_acls": fence == "acl", "topics": [topic]}
    copy, copy_back = (f"{alias}.{topic}" if naming == "prefix" else topic for alias in ("east", "west"))
    mirror.create(2, records=10)
    mirror.source.client.commit_offsets(f"{name}-billing", topic, {0: 2})
    grant_printed(mirror, "--for-failover")
    writing = f"allow {name}-ann write topic {topic}"
    acls.add(mirror.source.client, writing, f"allow {name}-bob read topic {topic}")
    reading = {f"allow {name}-bob read topic {copy}"}
    if fence == "size":
        acls.add(mirror.target.client, writing, *reading)
    in_east, in_west = (client_of(cluster, f"{name}-ann") for cluster in (mirror.source, mirror.target))
    operator = Operator(mirror.start(), name)
    mirror.assert_copied(copy=copy)
    operator.wait_until_synced()
    assert_entries(mirror.target, name, reading if fence == "acl" else reading | {writing})

    def rehearses_without_a_lack():
        rehearsal = findings(operator.run("failover", "--dry-run"))
        assert not [
            text for code, text in rehearsal.items() if code.endswith("_rights") and f"User:{name}" in text
        ]

    eventually(rehearses_without_a_lack)
    assert operator.run("drill")["state"] == "succeeded"
    report = operator.run("failover", "--producers-stopped")

    assert report["state"] == "succeeded", report
    assert (
        not {"reverse_rights", "target_rights", "no_fence", "settings_not_restored"} & findings(report).keys()
    )
    assert mirror.target.client.committed(f"{name}-billing", copy) == {0: 2}
    wait_for(lambda: writes(in_west, topic), "the application to write on the target")
    assert fence == "size" or not writes(in_east, topic)
    assert not any(line.startswith("deny") for line in acls.entries(mirror.target.client, name))
    mirror.source.client.wait_for_topic(copy_back)
    assert mirror.source.client.read(copy_back, at_least=3 if naming == "prefix" else 13)

    assert operator.run("failback", "--producers-stopped")["state"] == "succeeded"
    wait_for(lambda: writes(in_east, topic), "the application to write on the source again")
    if fence == "acl":
        wait_for(
            lambda: writing not in acls.entries(mirror.target.client, name), "the right to be taken away"
        )


def test_a_forced_failover_grants_the_held_rights_without_the_source_and_can_rescue(guarded):
    mirror, name = guarded, guarded.name
    mirror.flow["sync_acls"] = True
    mirror.create(records=5)
    grant_printed(mirror, "--for-failover")
    rights = {
        f"allow {name}-ann all topic {name}-*",
        f"allow {name}-ann write transactional_id {name}-ann",
        f"deny {name}-bob write topic {mirror.topic}",
    }
    acls.add(mirror.source.client, *rights)
    link = mirror.proxy("east", [int(mirror.source.bootstrap_of("SASL").rpartition(":")[2])])
    ferry = mirror.start()
    mirror.assert_copied()
    reading = {
        f"allow {name}-ann {what} topic east.{name}-*" for what in ("read", "describe", "describe_configs")
    }
    assert_entries(mirror.target, name, reading)
    ferry.kill()
    link.close()
    mirror.write(4)
    ferry.start_and_listen()
    operator = Operator(ferry, name)
    operator.wait_for_state("stalled")

    operator.run("failover", "--force")

    assert_entries(mirror.target, name, reading | rights)
    assert writes(client_of(mirror.target, f"{name}-ann"), mirror.topic)

    link.open()
    operator.wait_for_topic(stranded_records=4)
    assert operator.run("rescue", "--stranded", "side-topic")["state"] == "succeeded"
    assert len(mirror.target.client.read(f"{mirror.copy}.stranded", at_least=4)) == 4


def test_ferrys_fence_is_not_synced(guarded):
    mirror, name = guarded, guarded.name
    mirror.flow["sync_acls"] = True
    mirror.create(records=5)
    grant_printed(mirror, "--for-failover")
    writing, marker = (
        f"allow {name}-ann write topic {mirror.topic}",
        f"allow {name}-bob read group {name}-late",
    )
    acls.add(mirror.source.client, writing)
    # The failover waits for this consumer, with its fence up.
    mirror.source.client.commit_offsets(f"{name}-billing", mirror.topic, {0: 2})
    consumer = mirror.source.client.consumer({"group.id": f"{name}-billing"})
    consumer.subscribe([mirror.topic])
    wait_for(lambda: consumer.poll(0.1), "the consumer to join")
    operator = Operator(mirror.start(), name)
    mirror.assert_copied()
    operator.wait_until_synced()

    operation = operator.begin("failover")
    wait_for(
        lambda: any(
            line.startswith("deny")
            for line in acls.entries(mirror.source.client, "")
            if line.endswith(mirror.topic)
        ),
        "the fence",
    )
    acls.add(mirror.source.client, marker)
    assert_entries(mirror.target, name, {marker})
    consumer.close()
    operator.end_of(operation)

    assert_entries(mirror.target, name, {marker, writing})
    assert writes(client_of(mirror.target, f"{name}-ann"), mirror.topic)
