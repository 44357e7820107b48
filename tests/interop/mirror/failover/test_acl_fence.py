"""Failovers from a source that has ACLs, on both kinds of broker."""

import pytest

from harness import acls
from harness.client import Client
from harness.failover import Operator, findings, is_fenced
from harness.guarded import PASSWORD
from harness.records import numbered
from harness.waiting import wait_for


@pytest.fixture
def guarded(kinds, request):
    return request.getfixturevalue(f"{kinds[0]}_secured")


@pytest.fixture
def mirror(between, guarded, west):
    """Ferry may only read the source. An application may do anything with the test's names."""
    mirror = between(guarded, west)
    mirror.user = f"{mirror.name}-ferry"
    mirror.clusters["east"] = guarded.reach_as(mirror.user)
    guarded.allow(mirror.user, "topic", mirror.name, "read", "describe", "describe_configs")
    guarded.allow(mirror.user, "group", mirror.name, "describe")
    mirror.flow["groups"] = [mirror.name]
    return mirror


@pytest.fixture
def application(mirror, guarded):
    user = f"{mirror.name}-app"
    guarded.add_user(user)
    guarded.allow_all(user, mirror.name, "judge")
    login = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "SCRAM-SHA-512"}
    return Client(guarded.bootstrap_of("SASL"), {**login, "sasl.username": user, "sasl.password": PASSWORD})


def grant_failover(mirror, guarded):
    guarded.allow_all(
        mirror.user, mirror.name, mirror.journal, f"west.{mirror.name}", f"__ferry-drill.{mirror.name}"
    )
    acls.add(guarded.client, f"allow {mirror.user} alter cluster kafka-cluster")


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_an_acl_fence_stops_applications_and_never_ferry(mirror, guarded, application, standby, naming):
    grant_failover(mirror, guarded)
    operator = standby(mirror, naming=naming)
    returned = f"west.{mirror.topic}" if naming == "prefix" else mirror.topic
    drill = operator.run("drill")
    assert any("by ACL" in each["text"] for each in drill["findings"]) == (naming == "same")

    operator.run("failover")
    mirror.target.client.produce(mirror.topic, numbered(4, label="west"))

    operator.wait_for_topic(fence="acl")
    assert is_fenced(application, mirror.topic)
    assert len(application.read(mirror.topic)) >= 20
    wait_for(lambda: b"west3" in [each.key for each in guarded.client.read(returned)], "the reverse flow")

    operator.run("failback", "--producers-stopped")
    wait_for(lambda: not is_fenced(application, mirror.topic), "the fence to go")
    wait_for(lambda: b"probe0" in [each.key for each in mirror.target.client.read(mirror.copy)], "the flow")


def test_a_source_that_cannot_be_fenced_needs_its_producers_stopped(mirror, application, standby):
    operator = standby(mirror)

    status, draft, _ = operator.attempt("failover", "--dry-run")
    blockers = findings(draft, "blocker")
    assert (status, blockers.keys()) == (1, {"no_fence", "reverse_rights"})
    assert "Alter on the cluster" in blockers["no_fence"]
    assert "AlterConfigs" in blockers["no_fence"]
    assert f"Create on the topic {mirror.journal}-reverse" in blockers["reverse_rights"]
    assert operator.attempt("drill")[1]["state"] == "failed"

    operator.run("failover", "--producers-stopped", "--no-reverse")
    operator.wait_for_topic(fence="unfenced", stranded_records=0)
    assert not is_fenced(application, mirror.topic)
    operator.wait_for_topic(stranded_records=1)


def test_a_super_user_that_writes_through_the_fence_stops_the_failover(
    mirror, guarded, application, standby, open_shop
):
    grant_failover(mirror, guarded)
    operator = standby(mirror)
    shop = open_shop(mirror)
    shop.start_producers(guarded.client, transactional=False)
    shop.wait_for_business(20, processed=False)

    _, report, _ = operator.attempt("failover", "--timeout", "4s")

    assert (report["state"], report["promoted"]) == ("failed", False)
    wait_for(lambda: not is_fenced(application, mirror.topic), "the fence to go")


def test_the_dry_run_lists_the_rights_that_applications_lack_on_the_target(
    between, apache_secured, ferry_secured, unique
):
    guarded, other = apache_secured, ferry_secured
    mirror = between(guarded, other)
    user = f"{unique}-app"
    guarded.allow(user, "topic", mirror.topic, "write")
    mirror.create(records=1)
    operator = Operator(mirror.start(), mirror.name)
    operator.wait_until_synced(groups=0)

    status, draft, _ = operator.attempt("failover", "--dry-run")
    assert status == 1
    assert f"Write for User:{user} on {mirror.topic}" in findings(draft, "warning")["application_rights"]

    other.allow(user, "topic", mirror.topic, "write")
    # Other tests' principals have rights on every topic of this cluster, so the warning itself may stay.
    assert f"User:{user} " not in str(findings(operator.attempt("failover", "--dry-run")[1]))
