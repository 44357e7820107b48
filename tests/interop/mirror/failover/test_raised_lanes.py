"""Failing over and back with partitions that have changed lanes."""

import pytest

from harness.failover import held, is_fenced, unread
from harness.records import numbered
from harness.waiting import wait_for


def raise_lanes(mirror, operator, lanes):
    operator.daemon.configure({"clusters": mirror.clusters, "flows": [mirror.flow | {"lanes": lanes}]})

    def is_raised():
        flow = operator.status()
        return flow and len(flow["lanes"]) == lanes and flow["complete"]

    wait_for(is_raised, f"{lanes} lanes")


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_lanes_are_raised_before_a_failover_and_again_before_its_failback(mirror, standby, naming):
    source, target = mirror.source.client, mirror.target.client
    operator = standby(mirror, naming=naming, lanes=1)
    left = unread(source, mirror.name, mirror.topic)
    returned = f"west.{mirror.topic}" if naming == "prefix" else mirror.topic

    raise_lanes(mirror, operator, 2)
    operator.wait_until_synced()
    operator.run("failover", "--producers-stopped")
    assert unread(target, mirror.name, mirror.copy) == left
    target.produce(mirror.topic, numbered(5, label="west"))

    raise_lanes(mirror, operator, 8)
    operator.wait_for_state("failed_over")
    operator.daemon.wait_for_metric("ferry_source_fenced", int(naming == "prefix"), flow=mirror.name)
    assert f">{mirror.name}/1<" in operator.daemon.get("/")[1]
    operator.run("failback", "--producers-stopped")

    wait_for(lambda: not is_fenced(source, mirror.topic), "the fence to go")
    mirror.write(6)
    wait_for(
        lambda: held(source, *{mirror.topic, returned}) == held(target, *{mirror.topic, mirror.copy}),
        "both sides to hold the same",
    )
    assert len(held(source, *{mirror.topic, returned})) == 20 + 5 + 1 + 6  # One was the fence's probe.
    assert operator.status()["incidents"] == []
