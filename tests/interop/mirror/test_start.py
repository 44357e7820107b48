"""Where a new flow begins."""

import datetime

import pytest

from harness.records import now


def test_from_the_earliest_that_is_left(mirror):
    mirror.create(records=20)
    mirror.source.client.delete_records(mirror.topic, before=7)

    ferry = mirror.start()

    assert len(mirror.assert_copied()) == 13
    assert ferry.status()["incidents"] == []


def test_from_the_latest_but_only_at_the_first_start(mirror):
    mirror.create(2, records=20)
    ferry = mirror.start(start="latest")
    ferry.wait_for_status(
        lambda flow: [each.get("position") for each in flow["partitions"]] == [10, 10], "a start"
    )
    ferry.kill()
    later = f"{mirror.name}-later"
    mirror.source.client.create_topic(later)
    mirror.write(5, later)
    mirror.write(6)

    ferry.start()

    mirror.assert_copy_holds([record for record in mirror.originals() if record.offset >= 10])
    mirror.assert_copied(later)


def test_from_a_time(mirror):
    moment = now() // 1000 * 1000 - 60_000
    mirror.create(2)
    mirror.write(10, timestamp=moment - 1)
    mirror.write(5, timestamp=moment, partitions=1)
    mirror.write(5, timestamp=moment - 1, partitions=1)

    ferry = mirror.start(
        start={"time": datetime.datetime.fromtimestamp(moment / 1000, datetime.UTC).isoformat()}
    )

    ferry.wait_for_status(
        lambda flow: [each.get("position") for each in flow["partitions"]] == [15, 5], "a start"
    )
    mirror.write(4)
    mirror.assert_copy_holds([record for record in mirror.originals() if record.offset >= 5])


@pytest.mark.across
def test_from_a_group_even_inside_a_batch(mirror):
    mirror.create(3)
    mirror.write(900, size=400)
    starts = {0: 123, 1: 300}  # The group has never read partition 2.
    mirror.source.client.commit_offsets(mirror.name, mirror.topic, starts)

    mirror.start(start={"group": mirror.name})

    mirror.write(6)
    mirror.assert_copy_holds(
        [each for each in mirror.originals() if each.offset >= starts.get(each.partition, 0)]
    )
