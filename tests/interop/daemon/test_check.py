"""`ferry check`."""

import re

from harness.apache.secured import PASSWORD
from harness.paths import ROOT
from harness.ports import address, free_port


def lines_with(report, *words):
    return [line for line in report.stdout.splitlines() if all(word in line for word in words)]


def log_in_as(mirror, user):
    mirror.target.add_user(user)
    mirror.clusters["west"] = {
        "bootstrap": [mirror.target.bootstrap_of("SASL")],
        "sasl": {"mechanism": "scram-sha-512", "username": user, "password": PASSWORD},
    }


def test_the_manuals_example_is_valid_and_its_secret_stays_hidden(ferry, tmp_path):
    example = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S)[0]
    (tmp_path / "ferry.yaml").write_text(example)
    command = ["check", "--offline", "--config", tmp_path / "ferry.yaml"]

    report = ferry(*command, environment={"EAST_PASSWORD": "s3cret"})

    assert report.returncode == 0, report.stderr
    assert lines_with(report, "journal_topic: __ferry.east-to-west")
    assert "s3cret" not in report.stdout + report.stderr
    assert "EAST_PASSWORD is not set" in ferry(*command).stderr


def test_a_file_that_is_no_certificate_is_found_offline(stranded, tmp_path):
    (tmp_path / "ca.pem").write_text("not a certificate")
    clusters = {alias: {"bootstrap": address(free_port()), "tls": {"ca": "ca.pem"}} for alias in "ab"}
    stranded.configure({"clusters": clusters, "flows": [{"from": "a", "to": "b"}]})

    report = stranded.check("--offline")

    assert report.returncode == 1
    assert lines_with(report, "PROBLEM", "clusters.a.tls", str(tmp_path / "ca.pem"))


def test_every_cluster_that_does_not_answer_is_a_problem(stranded):
    assert stranded.check("--offline").returncode == 0

    report = stranded.check()

    assert report.returncode == 1
    assert len(lines_with(report, "PROBLEM", "refused")) == 3


def test_a_sound_flow_passes_with_its_plan_and_its_weak_durability(mirror):
    mirror.create(3)
    mirror.source.client.create_topic(f"{mirror.name}-scratch")

    report = mirror.instance(exclude_topics=[".*-scratch"]).check()

    assert report.returncode == 0, report.stdout
    assert lines_with(report, "copy", mirror.topic, mirror.copy, "3 partitions")
    assert lines_with(report, "skip", f"{mirror.name}-scratch", "exclude_topics")
    assert lines_with(report, "warning", mirror.copy, "one replica")
    assert not {mirror.copy, mirror.journal} & mirror.target.client.topics()


def test_a_broker_that_cannot_be_reached_at_its_advertised_address_is_named(mirror):
    vacant = address(free_port())
    mirror.clusters["east"]["bootstrap"] = [mirror.proxy("east", advertise=False).bootstrap]
    mirror.clusters["east"]["address_map"] = {mirror.source.bootstrap: vacant}

    report = mirror.instance().check()

    assert report.returncode == 1
    assert lines_with(report, "PROBLEM", mirror.source.bootstrap, vacant)


def test_topics_made_by_hand_are_judged(mirror):
    mirror.create()
    mirror.target.client.create_topic(mirror.journal, 4)
    mirror.target.client.create_topic(mirror.copy, 1, {"compression.type": "gzip"})

    report = mirror.instance().check()

    assert report.returncode == 1
    assert lines_with(report, "PROBLEM", mirror.journal, "retention.ms=604800000")
    assert lines_with(report, "PROBLEM", mirror.copy, "compression.type=gzip")


def test_each_missing_right_is_named_and_the_manuals_rights_are_enough(mirror):
    user, target = mirror.name, mirror.target
    mirror.create(records=3)
    log_in_as(mirror, user)
    ferry = mirror.instance()

    report = ferry.check()
    assert report.returncode == 1
    assert lines_with(report, "PROBLEM", mirror.journal, "Grant ferry Create", "5 partitions")
    assert lines_with(report, "PROBLEM", "group", "lacks Read")
    assert lines_with(report, "PROBLEM", "transactional id", "lacks Write")

    target.allow(user, "group", mirror.journal, "read")
    target.allow(user, "transactional_id", mirror.journal, "write")
    target.allow(user, "topic", mirror.journal, "create", "read", "write", "delete", "describe_configs")
    target.allow(user, "topic", mirror.copy, "create", "read", "alter", "describe_configs", "alter_configs")
    (problem,) = lines_with(ferry.check(), "PROBLEM")
    assert mirror.copy in problem and "lacks Write" in problem

    target.allow(user, "topic", mirror.copy, "write")
    assert ferry.check().returncode == 0
    ferry.start_and_listen()
    mirror.assert_copied()
    assert ferry.wait_for_state("running")["notices"] == []


def test_checking_does_not_disturb_a_running_flow(mirror, running):
    before = running.log_text()

    report = running.check()

    assert report.returncode == 0, report.stdout
    mirror.assert_goes_on()
    assert " warning " not in running.log_text().removeprefix(before)
