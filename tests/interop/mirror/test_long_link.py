"""A source that is far away, and batches that do not fit in memory."""

import time

from harness.client import send
from harness.records import Record, numbered
from harness.waiting import wait_for


def far_from_source(mirror):
    proxy = mirror.proxy("east")
    proxy.after["ApiVersions"] = proxy.after["Fetch"] = lambda *_: time.sleep(0.03)
    return proxy


def test_one_partitions_backlog_comes_in_stripes_and_in_order(mirror):
    """Records change their size and some are aborted, so the stripes' guessed ends are wrong both ways."""
    proxy = far_from_source(mirror)
    mirror.create()
    producer = mirror.source.client.transactional_producer(mirror.name, {"batch.num.messages": 20})
    for number, size in enumerate([900, 100, 2000, 300, 60, 1500] * 3):
        producer.begin_transaction()
        send(producer, mirror.topic, numbered(600, first=600 * number, size=size))
        (producer.abort_transaction if number % 5 == 2 else producer.commit_transaction)()

    mirror.start(memory="8MiB")

    mirror.assert_copied()
    assert len({call.connection for call in proxy.seen("Fetch")}) > 5
    producer.begin_transaction()
    send(producer, mirror.topic, numbered(5, label="live"))
    producer.commit_transaction()
    mirror.assert_copied()


def test_a_caught_up_partition_is_named_in_no_more_fetches(mirror):
    proxy = mirror.proxy("east")
    mirror.create(8, records=16)
    ferry = mirror.start()
    mirror.assert_copied()

    def has_empty_fetch():
        return any(call.request.session_id and not call.request.topics for call in proxy.seen("Fetch"))

    wait_for(has_empty_fetch, "a fetch that rests on its session")
    mirror.assert_goes_on()
    wait_for(lambda: ferry.status()["lag_seconds"] < 1, "silence to count as being caught up")


def test_a_batch_beyond_the_memory_halts_its_partition_alone(mirror):
    mirror.create(4, {"max.message.bytes": 30_000_000})
    mirror.source.client.produce(
        mirror.topic, [Record(b"huge", bytes(20_000_000), 2)], {"message.max.bytes": 30_000_000}
    )
    mirror.write(12)
    others = [each for each in mirror.originals() if each.partition != 2]

    small = mirror.start(memory="8MiB")

    halted = small.wait_for_halt("too_large")
    assert (halted["partition"], "`memory`" in halted["halted"]["explanation"]) == (2, True)
    mirror.assert_copy_holds(others)
    small.stop()
    mirror.start(memory="32MiB")
    mirror.assert_copied()
