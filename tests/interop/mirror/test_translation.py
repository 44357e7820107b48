"""A consumer at a translated offset reads exactly what it had left, whatever the history."""

import json
import os
import random
from functools import partial

import pytest

from harness.api import ReflectedApi
from harness.client import send
from harness.records import numbered

SEEDS = [int(seed) for seed in os.environ.get("FERRY_TEST_SEEDS", "1,2").split(",")]


def translate(ferry, mirror, offset):
    place = ["--topic", mirror.topic, "--partition", "0", "--offset", str(offset)]
    return json.loads(ferry.tell("translate", mirror.name, *place, "--json").stdout)


def left_from(records, offset):
    return [record for record in records if record.offset >= offset]


def make_history(mirror, ferry, chance):
    """Two transactional producers and a plain one take turns, while ferry is killed now and then."""
    client = mirror.source.client
    plain = client.producer({"linger.ms": 1})
    producers = [client.transactional_producer(f"{mirror.name}-{n}", {"linger.ms": 1}) for n in range(2)]
    in_transaction = set()
    for step in range(40):
        records = numbered(chance.randint(1, 4), label=f"step{step}-")
        action, producer = (
            chance.choice(["plain", "write", "write", "end", "end", "crash"]),
            chance.choice(producers),
        )
        if action == "plain":
            send(plain, mirror.topic, records)
        elif action == "crash":
            ferry.wait_for_metric("ferry_lag_records", 0)
            send(plain, mirror.topic, records)
            ferry.kill()
            ferry.start_and_listen()
        elif action == "end" and producer in in_transaction:
            chance.choice([producer.commit_transaction, producer.abort_transaction])()
            in_transaction.remove(producer)
        else:
            if producer not in in_transaction:
                producer.begin_transaction()
                in_transaction.add(producer)
            send(producer, mirror.topic, records)
    for producer in in_transaction:
        producer.commit_transaction()
    mirror.write(1)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_offset_of_a_random_history_translates_exactly(mirror, stack, seed):
    mirror.source.client.create_compacted_topic(mirror.topic, keys=30)
    ferry = mirror.start()
    make_history(mirror, ferry, random.Random(seed))
    originals = mirror.assert_copied()
    copies = mirror.target.client.read(mirror.copy)
    (source_end,) = mirror.source.client.end_offsets(mirror.topic)
    ferry.wait_for_status(lambda flow: flow["partitions"][0]["position"] == source_end, "the end")

    ask = partial(ReflectedApi(ferry, stack).call, "Translate", flow=mirror.name, topic=mirror.topic)
    for offset in range(source_end + 1):
        found = ask(offset=offset)
        assert found.exact
        assert left_from(copies, found.offset) == left_from(originals, offset), f"source offset {offset}"
    for offset in range(copies[-1].offset + 2):
        found = ask(offset=offset, reverse=True)
        assert left_from(originals, found.offset) == left_from(copies, offset), f"target offset {offset}"


def test_the_map_of_a_deleted_topic_is_not_applied_to_its_successor(mirror):
    mirror.create(records=10)
    ferry = mirror.start()
    old = mirror.assert_copied()
    mirror.source.client.delete_topic(mirror.topic)
    mirror.create(records=20)
    mirror.assert_copy_holds(old + mirror.originals())
    ferry.wait_for_metric("ferry_copied_records_total", 30)

    found = translate(ferry, mirror, 4)

    assert left_from(mirror.target.client.read(mirror.copy), found["offset"]) == mirror.originals()[4:]


def test_an_offset_in_a_gap_goes_on_after_it(mirror):
    mirror.create(records=10)
    ferry = mirror.start()
    old = mirror.assert_copied()
    assert ferry.stop() == 0
    mirror.write(20)
    mirror.source.client.delete_records(mirror.topic, before=25)
    ferry.start_and_listen()
    ferry.wait_for_metric("ferry_copied_records_total", 5)

    copies = mirror.target.client.read(mirror.copy)

    assert left_from(copies, translate(ferry, mirror, 15)["offset"]) == mirror.originals()
    assert left_from(copies, translate(ferry, mirror, 7)["offset"]) == old[7:] + mirror.originals()
