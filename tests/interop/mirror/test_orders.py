"""What operators do to a running flow: move a group, reseed, retire, and change the file."""

import signal
from contextlib import closing

from harness.ports import address, free_port
from harness.waiting import wait_for


def next_on_target(mirror):
    offset = mirror.target.client.committed(mirror.name, mirror.copy).get(0)
    copies = mirror.target.client.read(mirror.copy)
    return next((record for record in copies if offset is not None and record.offset >= offset), None)


def test_a_group_moves_only_once_it_has_stopped_and_can_be_taken_back(mirror, flowing):
    move = ["move-group", mirror.name, mirror.name, "--yes"]
    with closing(mirror.source.client.consumer({"group.id": mirror.name})) as consumer:
        consumer.subscribe([mirror.topic])
        for _ in range(15):
            last = wait_for(lambda: consumer.poll(0.1), "a record")
        consumer.commit(last, asynchronous=False)
        assert flowing.tell(*move, "--timeout", "4s", check=False).returncode == 1

    assert "has moved" in flowing.tell(*move).stdout
    assert next_on_target(mirror) == mirror.originals()[15]
    flowing.wait_for_metric("ferry_groups", 1, state="moved")

    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 3})
    flowing.tell(*move, "--follow")
    assert next_on_target(mirror) == mirror.originals()[3]


def test_moving_a_group_that_does_not_exist_says_so(mirror, flowing):
    refusal = flowing.tell("move-group", mirror.name, f"{mirror.name}-nobody", "--yes", check=False)

    assert refusal.returncode == 1
    assert "nobody has no offsets" in refusal.stderr


def test_a_reseeded_copy_is_made_afresh_without_a_halt(mirror):
    mirror.create(records=10)
    ferry = mirror.start(on_gap="halt")
    mirror.assert_copied()
    mirror.source.client.delete_records(mirror.topic, before=4)
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 7})
    reseed = ["reseed", mirror.name, "--topic", mirror.topic]

    assert mirror.copy in ferry.tell(*reseed, "--dry-run").stdout
    assert ferry.tell(*reseed, check=False).returncode == 2
    assert len(mirror.target.client.read(mirror.copy)) == 10

    ferry.tell(*reseed, "--yes")

    assert "ferry reseed" in ferry.wait_for_incident("target_recreated")["explanation"]
    mirror.assert_goes_on()
    wait_for(lambda: next_on_target(mirror) == mirror.originals()[3], "the group's offset in the new copy")


def test_the_last_copy_of_a_topic_is_not_reseeded(mirror, flowing):
    mirror.source.client.delete_topic(mirror.topic)

    refusal = flowing.tell("reseed", mirror.name, "--topic", mirror.topic, "--yes", check=False)

    assert "no longer has" in refusal.stderr
    assert len(mirror.target.client.read(mirror.copy)) == 22


def test_a_retired_topic_stays_retired_and_the_others_go_on(mirror, flowing):
    copied = mirror.originals()
    flowing.tell("retire", mirror.name, "--topic", mirror.topic, "--dry-run")
    assert flowing.status()["partitions"]

    flowing.tell("retire", mirror.name, "--topic", mirror.topic, "--yes")
    flowing.kill()
    mirror.write(5)
    other = f"{mirror.name}-other"
    mirror.source.client.create_topic(other)
    mirror.write(5, other)
    flowing.start_and_listen()

    mirror.assert_copied(other)
    assert [partition["topic"] for partition in flowing.wait_for_state("running")["partitions"]] == [other]
    assert mirror.target.client.read(mirror.copy) == copied
    assert (
        "retired" in flowing.tell("resume", mirror.name, "--topic", mirror.topic, "--yes", check=False).stderr
    )


def test_a_retired_flow_holds_no_lane_and_still_translates(mirror, flowing):
    flowing.tell("retire", mirror.name, "--yes")
    flowing.wait_for_metric("ferry_lanes", 0)
    flowing.kill()
    flowing.start_and_listen()

    assert flowing.wait_for_state("retired")["lanes"] == []
    place = ["--topic", mirror.topic, "--partition", "0", "--offset", "3"]
    assert flowing.tell("translate", mirror.name, *place).stdout == "3\n"


def test_a_changed_file_restarts_only_the_flows_that_differ(mirror, flowing):
    extra = f"{mirror.name}.extra"
    mirror.source.client.create_topic(extra)
    mirror.write(5, extra)
    second = mirror.flow | {"name": f"{mirror.name}-second", "topics": [extra]}

    flowing.configure({"clusters": mirror.clusters, "flows": [mirror.flow, second]})

    mirror.assert_copied(extra)
    flowing.wait_for_metric("ferry_copied_records_total", 22, flow=mirror.name)

    flowing.configure({"clusters": mirror.clusters, "flows": [mirror.flow | {"commit_interval": "50ms"}]})

    flowing.wait_for_metric("ferry_copied_records_total", 0)
    mirror.assert_goes_on()
    assert mirror.target.client.read(mirror.copy, committed=False) == mirror.originals()


def test_a_bad_file_leaves_the_old_one_running(mirror, flowing):
    flowing.configure({"clusters": mirror.clusters, "flows": [mirror.flow | {"topic": "x"}]})

    flowing.wait_until_it_says("not reloaded", 'did you mean "topics"')
    assert flowing.metric("ferry_config_reload_failed") == 1
    mirror.assert_goes_on()

    flowing.configure({"clusters": mirror.clusters, "flows": [mirror.flow]})
    flowing.wait_for_metric("ferry_config_reload_failed", 0)


def test_sighup_picks_up_a_file_that_the_configuration_refers_to(mirror, tmp_path):
    mirror.create(records=5)
    pattern = tmp_path / "pattern"
    pattern.write_text("nothing-yet")
    ferry = mirror.start(topics=[f"${{file:{pattern}}}"])
    ferry.wait_for_state("running")

    pattern.write_text(mirror.topic)
    ferry.send(signal.SIGHUP)

    mirror.assert_copied()


def test_groups_are_listed_and_translated_by_a_process_that_never_reached_the_source(mirror, flowing):
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 3})
    wait_for(lambda: next_on_target(mirror), "the offset")
    assert flowing.stop() == 0
    mirror.clusters["east"]["bootstrap"] = [address(free_port())]

    stranded = mirror.start()

    stranded.wait_for_metric("ferry_groups", 1, state="waiting")
    place = ["--topic", mirror.topic, "--partition", "0", "--offset", "3"]
    assert stranded.tell("translate", mirror.name, *place).stdout == "3\n"
