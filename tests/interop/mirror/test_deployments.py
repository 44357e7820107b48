"""Instances that differ: an update of one deployment, or two deployments that meet."""

import pytest

from harness.waiting import wait_for


def test_a_rolling_update_can_change_the_topics(mirror):
    added = f"{mirror.name}-added"
    mirror.create(2, records=10)
    mirror.source.client.create_topic(added, 2)
    mirror.write(10, added)
    old = mirror.start(topics=[mirror.topic])
    mirror.assert_copied()

    new = mirror.start(topics=[mirror.topic, added])

    for ferry in old, new:
        ferry.wait_until_it_says("differ in `topics`")
        assert ferry.wait_for_state("degraded")["lag_seconds"] is None
    wait_for(lambda: len(new.lanes()) == 1 and new.get("/readyz")[0] == 200, "the new instance to take part")
    mirror.assert_goes_on()
    assert old.stop() == 0
    mirror.assert_copied(added)
    mirror.assert_goes_on()
    assert new.wait_for_state("running")["notices"] == []


@pytest.mark.parametrize("difference", ["topics", "naming"])
def test_another_deployment_under_the_same_name_is_blocked(between, mirror, difference):
    target = mirror.proxy("west")
    mirror.create(2, records=5)
    mirror.start()
    mirror.assert_copied()
    wait_for(lambda: target.seen("Heartbeat"), "the first team to be in the group")
    other_team = between(mirror.source, mirror.target, "x")
    other_team.create(records=5)
    settings = {"topics": {}, "naming": {"topics": mirror.flow["topics"], "naming": "same"}}[difference]

    second = other_team.start(name=mirror.name, **settings)

    assert "another `name`" in second.wait_for_state("blocked")["problem"]
    assert second.lanes() == set()
    mirror.assert_goes_on()
    assert not {other_team.copy, mirror.topic} & mirror.target.client.topics()


@pytest.mark.parametrize("settings", [{}, {"start": "latest"}, {"naming": "same"}], ids=str)
def test_a_second_flow_does_not_write_into_the_copy_of_the_first(mirror, settings):
    copy = mirror.topic if "naming" in settings else mirror.copy
    mirror.create(records=5)
    mirror.start(naming=settings.get("naming", "prefix"))
    mirror.assert_copied(copy=copy)

    second = mirror.start(name=f"{mirror.name}-second", **settings)

    second.wait_until_it_says("another running flow", mirror.journal, copy)
    assert second.wait_for_state("degraded")["partitions"] == []
    mirror.write(5)
    mirror.assert_copied(copy=copy)


def test_a_second_flow_does_not_fill_a_stopped_flows_copy_again(mirror):
    target = mirror.proxy("west")
    mirror.create(records=5)
    first = mirror.start()
    mirror.assert_copied()
    wait_for(lambda: target.seen("Heartbeat"), "the first flow to be in its group")
    assert first.stop() == 0

    mirror.start(name=f"{mirror.name}-second").wait_for_halt("target_not_empty")

    first.start()
    mirror.assert_goes_on()


def test_two_flows_that_both_found_the_copy_empty_do_not_both_fill_it(mirror):
    # Neither can see that the other is running.
    mirror.proxy("west").hide("DescribeGroups")
    mirror.create()
    flows = [mirror.start(), mirror.start(name=f"{mirror.name}-second")]
    for ferry in flows:
        ferry.wait_for_status(lambda flow: flow["partitions"], "the topic")

    mirror.write(5)

    wait_for(lambda: "degraded" in [ferry.status()["state"] for ferry in flows], "one flow to give way")
    mirror.assert_goes_on()
