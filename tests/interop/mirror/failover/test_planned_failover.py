"""Planned failover and failback."""

import pytest

from harness.daemon import Daemon
from harness.failover import Operator, findings, held, is_fenced, steps, unread
from harness.records import numbered
from harness.waiting import wait_for


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_five_round_trips_process_every_acknowledged_record_once(mirror, open_shop, naming):
    mirror.create(3)
    operator = Operator(mirror.start(naming=naming, fence_hold="0s"), mirror.name)
    operator.wait_for_state("running")
    shop = open_shop(mirror)
    own = [mirror.topic]
    east = mirror.source.client, own + [f"west.{mirror.topic}"] * (naming == "prefix")
    west = mirror.target.client, own + [f"east.{mirror.topic}"] * (naming == "prefix")

    for command, (client, topics) in [("failover", east), ("failback", west)] * 5:
        shop.start_producers(client)
        shop.start_consumers(client, [topic for topic in topics if client.partitions(topic)])
        shop.wait_for_business()
        operation = operator.begin(command)
        operator.wait_for_step(operation, "await_groups")
        shop.stop()
        report = operator.end_of(operation)
        assert not findings(report, "warning", "blocker")
        assert [group["left_alone"] for group in report["groups"]] == [None]

    assert shop.refusals >= 10
    for client, topics in east, west:
        assert held(client, *topics) == sorted(shop.acknowledged)
    shop.start_consumers(*east)
    shop.wait_until_processed()
    shop.stop()
    assert not unread(east[0], shop.group, *east[1])
    shop.assert_processed_once()
    for flow in mirror.name, f"{mirror.name}-reverse":
        assert Operator(operator.daemon, flow).run("verify")["equal_records"] > 0


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_a_group_that_is_behind_at_each_move_keeps_its_place(mirror, standby, naming):
    operator = standby(mirror, naming=naming)
    source, target = mirror.source.client, mirror.target.client
    in_east = {mirror.topic, f"west.{mirror.topic}" if naming == "prefix" else mirror.topic}
    in_west = {mirror.topic, mirror.copy}
    expected = unread(source, mirror.name, mirror.topic)

    operator.run("failover", "--producers-stopped")
    assert unread(target, mirror.name, *in_west) == expected

    first_unread = next(each for each in target.read(mirror.copy) if each.key == b"r8")
    target.commit_offsets(mirror.name, mirror.copy, {0: first_unread.offset + 1})
    target.produce(mirror.topic, numbered(4, label="west", partitions=2))
    expected = unread(target, mirror.name, *in_west)
    operator.run("failback", "--producers-stopped")
    assert unread(source, mirror.name, *in_east) == expected

    mirror.write(4)
    expected = unread(source, mirror.name, *in_east)
    operator.run("failover", "--producers-stopped")
    assert unread(target, mirror.name, *in_west) == expected


def test_the_report_says_who_asked_and_where_everything_stood(mirror, standby):
    operator = standby(mirror)

    operation = operator.run("failover")["id"]
    operator.daemon.kill()
    operator.daemon = mirror.start()

    report = operator.show(operation)
    assert "127.0.0.1" in report["caller"]
    assert report["source"]["cluster_id"] == mirror.source.client.metadata().cluster_id
    assert all(step["seconds"] is not None for step in report["steps"])
    assert [each["position"] for each in report["partitions"]] == mirror.source.client.end_offsets(
        mirror.topic
    )
    offsets = report["groups"][0]["offsets"]
    assert [each["source_offset"] for each in offsets] == [4, 6]
    assert {each["partition"]: each["target_offset"] for each in offsets} == mirror.target.client.committed(
        mirror.name, mirror.copy
    )
    assert report["stranded_records"] == 0
    text = operator.daemon.tell("operations", "show", operation).stdout
    assert f"They write {mirror.topic} and read both {mirror.copy} and {mirror.topic}" in text
    assert f"ferry failback {mirror.name}" in text
    assert operation in operator.daemon.tell("operations", "list").stdout
    operator.wait_for_state("running", f"{mirror.name}-reverse")


def test_a_dry_run_changes_nothing_and_no_command_acts_unasked(mirror, standby):
    operator = standby(mirror)

    draft = operator.run("failover", "--dry-run")
    unasked = operator.daemon.tell("failover", mirror.name, check=False)

    assert draft["state"] == "ready"
    assert "MESSAGE_TOO_LARGE" in findings(draft)["fence"]
    assert unasked.returncode == 2
    assert "Fence east against writes" in unasked.stderr
    assert not operator.status()["failover"]["operations"]
    mirror.assert_goes_on()


def test_a_one_way_migration_keeps_its_fence_and_never_copies_again(mirror, standby):
    operator = standby(mirror, naming="same", fence_hold="0s")
    source = mirror.source.client
    before = source.configs(mirror.topic)

    operator.run("failover", "--no-reverse")
    operator.daemon.stop()
    operator.daemon.start_and_listen()

    operator.wait_for_state("failed_over")
    assert is_fenced(source, mirror.topic)
    assert not is_fenced(mirror.target.client, mirror.topic)
    assert "failback" in operator.refusal("resume")
    assert operator.run("unfence")["topics"] == [mirror.topic]
    wait_for(lambda: source.configs(mirror.topic) == before, "the settings to be back")
    mirror.write(3)
    operator.wait_for_topic(fence="unfenced", stranded_records=3)
    assert len(mirror.target.client.read(mirror.topic)) == 21
    assert not [topic for topic in source.topics() if topic.startswith(mirror.journal)]
    assert "reverse flow" in operator.refusal("failback")


def test_a_size_fence_is_held_before_the_reverse_flow_writes_and_later_writes_are_stranded(mirror, standby):
    operator = standby(mirror, naming="same")
    source, target = mirror.source.client, mirror.target.client

    report = operator.run("failover")
    target.produce(mirror.topic, numbered(5, label="west"))

    assert steps(report)["reverse"] == "pending"
    assert f"ferry unfence {mirror.name}" in report["next_steps"][-1]
    assert operator.daemon.metric("ferry_source_fenced") == 1
    assert is_fenced(source, mirror.topic)
    assert mirror.name in operator.refusal("failback")

    operator.daemon.stop()
    operator.daemon = mirror.start(fence_hold="1s")
    operator.wait_for_topic(fence="unfenced", stranded_records=0)
    assert len(source.read(mirror.topic, at_least=25)) == 25
    mirror.write(2)
    operator.daemon.wait_for_metric("ferry_stranded_records", 2)
    assert 0 < operator.daemon.metric("ferry_stranded_headroom_seconds") < 8 * 86400
    assert "ferry rescue" in operator.refusal("failback")


def test_some_topics_fail_over_and_back_while_the_others_are_copied(mirror, standby):
    operator = standby(mirror)
    source = mirror.source.client
    second, other = f"{mirror.name}-second", f"{mirror.name}-other"
    for topic in second, other:
        source.create_topic(topic)
        mirror.write(3, topic)
        mirror.assert_copied(topic)
    source.commit_offsets(mirror.name, second, {0: 1})

    assert f"also uses {second}" in operator.refusal("failover", "--topic", mirror.topic)
    assert mirror.topic in operator.refusal("failover", "--topic", mirror.topic + "x")
    operator.run("failover", "--topic", mirror.topic, "--topic", second)

    assert is_fenced(source, second)
    mirror.write(3, other)
    mirror.assert_copied(other)
    operator.wait_for_state("running")
    assert other not in mirror.target.client.topics()

    operator.run("failback")
    mirror.assert_goes_on()
    assert not operator.status()["failover"]["topics"]


def test_a_group_that_never_stops_gets_the_failover_rolled_back(mirror, standby, open_shop):
    operator = standby(mirror)
    shop = open_shop(mirror)
    shop.start_consumers(mirror.source.client, [mirror.topic])
    wait_for(lambda: shop.processed, "the group to read")

    status, report, _ = operator.attempt("failover", "--timeout", "5s")

    assert (status, report["state"], report["promoted"]) == (1, "failed", False)
    assert f"stop these groups on east: {mirror.name}" in report["reason"]
    wait_for(lambda: not is_fenced(mirror.source.client, mirror.topic), "the fence to go")
    mirror.assert_goes_on()


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_a_mistaken_promotion_is_undone_until_an_application_writes(mirror, standby, naming):
    operator = standby(mirror, naming=naming)
    source, target = mirror.source.client, mirror.target.client
    operator.run("failover", "--producers-stopped")
    target.commit_offsets(mirror.name, mirror.copy, {0: 9})

    operator.run("failover", "--undo")

    wait_for(lambda: not is_fenced(source, mirror.topic), "the fence to go")
    source.commit_offsets(mirror.name, mirror.topic, {0: 2})
    mirror.assert_copied(copy=mirror.copy)
    expected = unread(source, mirror.name, mirror.topic)
    wait_for(lambda: unread(target, mirror.name, mirror.copy) == expected, "the group to follow again")

    operator.run("failover", "--producers-stopped")
    target.produce(mirror.topic, numbered(1, label="west"))
    assert "An application has written" in operator.refusal("failover", "--undo")


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_a_failback_restores_two_configured_flows(mirror, standby, naming):
    source, target = mirror.source.client, mirror.target.client
    mirror.flow["naming"] = naming
    mirror.more_flows = [mirror.flow | {"name": f"{mirror.name}-back", "from": "west", "to": "east"}]
    operator = standby(mirror)
    returned = f"west.{mirror.topic}" if naming == "prefix" else mirror.topic

    assert operator.run("failover", "--producers-stopped")["reverse_flow"] == f"{mirror.name}-back"
    target.produce(mirror.topic, numbered(5, label="west"))
    wait_for(lambda: b"west4" in held(source, returned), "the other flow to copy")
    operator.wait_for_state("running", f"{mirror.name}-back")
    operator.run("failback")

    for client in source, target:
        wait_for(lambda client=client: not is_fenced(client, mirror.topic), "the fence to go")
    sides = (source, {mirror.topic, returned}), (target, {mirror.topic, mirror.copy})
    wait_for(lambda: all(len(held(client, *topics)) >= 27 for client, topics in sides), "both directions")
    in_east, in_west = (held(client, *topics) for client, topics in sides)
    assert in_east == in_west
    assert len(in_east) == 27
    operator.wait_for_state("running")
    operator.wait_for_state("running", f"{mirror.name}-back")


def test_a_configured_flow_that_meets_the_fence_says_so_and_goes_on_when_it_is_lifted(mirror, standby):
    back = f"{mirror.name}-back"
    mirror.flow["naming"] = "same"
    mirror.more_flows = [mirror.flow | {"name": back, "from": "west", "to": "east"}]
    operator = standby(mirror)

    operator.run("failover")
    mirror.target.client.produce(mirror.topic, numbered(5, label="west"))
    wait_for(lambda: "is fenced by a failover" in str(operator.status(back)), "the fence to be named")
    operator.run("unfence")

    wait_for(lambda: b"west4" in held(mirror.source.client, mirror.topic), "the other flow to copy")


def test_the_applications_topic_has_their_settings_on_whichever_side_is_primary(mirror):
    theirs = {
        "message.timestamp.type": "LogAppendTime",
        "compression.type": "zstd",
        "max.message.bytes": "2000000",
    }
    mirror.create(1, theirs, records=5)
    operator = Operator(mirror.start(naming="same"), mirror.name)
    operator.wait_until_synced(groups=0)

    operator.run("failover", "--producers-stopped")
    wait_for(lambda: theirs.items() <= mirror.target.client.configs(mirror.topic).items(), "their settings")
    mirror.target.client.produce(mirror.topic, numbered(5, label="west"))
    operator.run("failback", "--producers-stopped")

    wait_for(lambda: theirs.items() <= mirror.source.client.configs(mirror.topic).items(), "their settings")
    mirror.write(5)
    mirror.assert_copied(copy=mirror.topic)


def test_a_topic_made_after_the_failover_comes_back_and_the_targets_own_do_not(mirror, standby):
    target = mirror.target.client
    bystander, newcomer = f"{mirror.name}-local", f"{mirror.name}-new"
    target.create_topic(bystander)
    operator = standby(mirror, naming="same")

    operator.run("failover", "--producers-stopped")
    target.create_topic(newcomer)
    target.produce(newcomer, numbered(3, label="west"))
    operator.run("failback", "--producers-stopped")

    mirror.write(3, newcomer)
    mirror.assert_copied(newcomer, copy=newcomer)
    assert bystander not in mirror.source.client.topics()
    assert not is_fenced(target, bystander)


def test_a_flow_without_transactions_fails_over_and_back(mirror, standby):
    operator = standby(mirror, naming="same", delivery="at-least-once")
    source, target = mirror.source.client, mirror.target.client

    operator.run("failover", "--producers-stopped")
    target.produce(mirror.topic, numbered(4, label="west", partitions=2))
    expected = unread(target, mirror.name, mirror.topic)
    operator.run("failback", "--producers-stopped")

    assert unread(source, mirror.name, mirror.topic) == expected
    mirror.write(4)
    mirror.assert_copied(copy=mirror.topic)


def test_the_failback_is_given_where_the_reverse_flow_runs(mirror, launch, tmp_path):
    back = mirror.flow | {"name": f"{mirror.name}-back", "from": "west", "to": "east"}
    config = {"clusters": mirror.clusters, "flows": [mirror.flow, back]}
    mirror.create(records=5)
    in_west, in_east = (
        Operator(launch(Daemon(tmp_path / region, config, "--into", region)), mirror.name)
        for region in ("west", "east")
    )
    for operator in in_west, in_east:
        operator.daemon.wait_until_listening(operator.daemon.control_port)
        operator.daemon.wait_for_state("running")

    in_west.run("failover")
    assert "give this command there" in in_west.refusal("failback")
    in_east.run("failback")

    wait_for(lambda: not is_fenced(mirror.source.client, mirror.topic), "the fence to go")
    mirror.assert_goes_on()


def test_the_derived_flow_survives_a_reload(mirror, standby):
    operator = standby(mirror)
    operator.run("failover")

    operator.daemon.configure(
        {"clusters": mirror.clusters, "flows": [mirror.flow | {"commit_interval": "50ms"}]}
    )
    wait_for(lambda: operator.daemon.log_text().count("running its reverse flow") == 2, "the reload")
    mirror.target.client.produce(mirror.topic, numbered(4, label="west"))

    assert len(mirror.source.client.read(f"west.{mirror.topic}", at_least=4)) == 4
    operator.wait_for_state("failed_over")


def test_what_was_written_before_the_last_failback_does_not_prevent_an_undo(mirror, standby):
    operator = standby(mirror, naming="same")
    operator.run("failover", "--producers-stopped")
    mirror.target.client.produce(mirror.topic, numbered(4, label="west", partitions=2))
    operator.run("failback", "--producers-stopped")
    operator.run("failover", "--producers-stopped")

    operator.run("failover", "--undo")

    mirror.write(4)
    mirror.assert_copied(copy=mirror.topic)
