"""`start: mirrormaker2`, from states that the real one reaches only by chance."""

import json
from dataclasses import replace

import pytest

from harness.client import send
from harness.failover import Operator, unread
from harness.load import Load
from harness.migration import hand_back
from harness.records import Record, keys, now, numbered
from harness.waiting import eventually, wait_for


class Forerunner:
    """Leaves on the target what MirrorMaker 2 would."""

    def __init__(self, mirror):
        self.mirror = mirror
        self.target = mirror.target.client
        self.offsets = f"{mirror.name}.offsets"
        self.configs = f"{mirror.name}.configs"
        self.target.create_topic(self.offsets, 3)
        self.target.create_topic(self.configs)
        names = {
            "offsets_topic": self.offsets,
            "config_topic": self.configs,
            "worker_group": f"{mirror.name}.workers",
        }
        mirror.flow |= {"start": "mirrormaker2", "mirrormaker2": names}

    def copy(self, records, saved=None, name=None):
        name = name or self.mirror.copy
        if name not in self.target.topics():
            self.target.create_topic(name)
        self.target.produce(name, records)
        if saved is not None:
            key = ["MirrorSourceConnector", {"cluster": "east", "partition": 0, "topic": self.mirror.topic}]
            self.target.produce(self.offsets, [Record(json.dumps(key).encode(), b'{"offset":%d}' % saved, 2)])


@pytest.fixture
def before(mirror):
    return Forerunner(mirror)


def translate(ferry, mirror, offset, *more):
    place = ["--topic", mirror.topic, "--partition", "0", "--offset", str(offset)]
    return json.loads(ferry.tell("translate", mirror.name, *place, *more, "--json").stdout)


@pytest.mark.parametrize(("copied", "saved"), [(700, 699), (700, 698), (700, 20), (700, None), (1000, 5)])
def test_the_true_position_is_found_behind_the_saved_one(mirror, before, copied, saved):
    mirror.create(records=1000)
    before.copy(mirror.originals()[:copied], saved)
    ferry = mirror.instance()

    assert f"ferry would take over at offset {copied};" in ferry.check().stdout
    assert mirror.journal not in mirror.target.client.topics()
    ferry.start_and_listen()

    mirror.assert_goes_on()
    assert ferry.status()["incidents"] == []


@pytest.mark.parametrize("committed_only", [False, True])
def test_the_copy_may_end_in_an_aborted_transaction_or_lack_it(mirror, before, committed_only):
    mirror.create()
    producer = mirror.source.client.transactional_producer(mirror.name)
    for number in range(6):
        producer.begin_transaction()
        send(producer, mirror.topic, numbered(10, first=10 * number, label="txn"))
        (producer.abort_transaction if number % 2 else producer.commit_transaction)()
    seen = mirror.source.client.read(mirror.topic, committed=committed_only)
    copied = [record for record in seen if record.offset < 38]
    before.copy(copied, saved=3)

    mirror.start()

    mirror.assert_copy_holds(copied + [record for record in mirror.originals() if record.offset >= 38])


def test_among_equal_records_it_says_so_and_skips_none(mirror, before):
    mirror.create(records=5)
    mirror.source.client.produce(mirror.topic, [Record(b"same", b"same", timestamp=now())] * 10)
    mirror.write(5)
    originals = mirror.originals()
    before.copy(originals[:11], saved=6)

    ferry = mirror.start()

    assert "from offset 6 to 12" in ferry.wait_for_incident("takeover_uncertain")["explanation"]
    mirror.assert_copy_holds(originals[:11] + originals[7:])


def test_after_another_producer_it_goes_on_from_the_saved_position(mirror, before):
    mirror.create(records=30)
    originals = mirror.originals()
    written = originals[:20] + numbered(3, label="foreign", timestamp=now())
    before.copy(written, saved=14)

    ferry = mirror.start()

    assert "another producer" in ferry.wait_for_incident("takeover_uncertain")["explanation"]
    mirror.assert_copy_holds(written + originals[15:])


@pytest.mark.parametrize("saved", [14, 500, None])
def test_a_copy_of_an_earlier_topic_halts_until_it_is_resumed(mirror, before, saved):
    mirror.create(records=30)
    old = numbered(20, label="old", timestamp=now() - 5000)
    before.copy(old, saved)

    ferry = mirror.start()

    ferry.wait_for_halt("takeover_uncertain")
    mirror.assert_copy_holds(old)
    ferry.tell("resume", mirror.name, "--yes")
    mirror.assert_copy_holds(old + mirror.originals())


def test_a_copy_that_is_being_written_is_left_alone(mirror, before):
    mirror.create(records=30)
    originals = mirror.originals()
    before.copy(originals[:10], saved=9)
    with Load(mirror.target.client) as load:
        load.plain(mirror.copy)
        ferry = mirror.start()

        assert "is still being written" in ferry.wait_for_halt("takeover_pending")["halted"]["explanation"]

    eventually(lambda: _assert_has_once(mirror, originals))


def _assert_has_once(mirror, originals):
    assert [each for each in mirror.target.client.read(mirror.copy) if each.key.startswith(b"r")] == originals


def test_a_group_before_the_takeover_misses_nothing_despite_repeats(mirror, before):
    mirror.create(records=200)
    originals = mirror.originals()
    before.copy(originals[:100] + originals[80:120], saved=110)
    source, target = mirror.source.client, mirror.target.client
    synced, moved = f"{mirror.name}-synced", f"{mirror.name}-moved"
    for group, on_target in (synced, 41), (moved, 95):
        source.commit_offsets(group, mirror.topic, {0: 70})
        target.commit_offsets(group, mirror.copy, {0: on_target})

    ferry = mirror.start()

    wait_for(lambda: target.committed(synced, mirror.copy) == {0: 70}, "the safe offset")
    assert set(unread(target, synced, mirror.copy)) >= set(keys(originals[70:120]))
    states = {moved: ("moved", 70), synced: ("synced", 70)}
    ferry.wait_for_status(
        lambda flow: (
            {each["name"]: (each["state"], each["reread_at_most"]) for each in flow["groups"]} == states
        ),
        "both groups",
    )
    assert target.committed(moved, mirror.copy) == {0: 95}
    mirror.assert_copy_holds(originals[:100] + originals[80:])
    for offset, way, answer, exact in (
        (70, [], 70, False),
        (105, ["--reverse"], 85, False),
        (120, [], 140, True),
    ):
        found = translate(ferry, mirror, offset, *way)
        assert (found["offset"], found["exact"]) == (answer, exact)


def test_the_opposite_flow_sends_back_nothing_of_the_forerunners(mirror, before):
    mirror.create(records=50)
    before.copy(mirror.originals()[:30], saved=24, name=mirror.topic)
    mirror.flow["naming"] = "same"
    forward = mirror.start()
    mirror.assert_copied(copy=mirror.topic)
    own = [replace(record, timestamp=now()) for record in numbered(5, label="west")]
    mirror.target.client.produce(mirror.topic, own)
    expected = mirror.originals() + own

    mirror.start(**{"name": f"{mirror.name}-back", "from": "west", "to": "east", "start": "earliest"})

    assert mirror.source.client.read(mirror.topic, at_least=len(expected)) == expected
    mirror.write(3)
    mirror.assert_copied(copy=mirror.topic)
    assert forward.status()["incidents"] == []


@pytest.mark.parametrize("naming", ["prefix", "same"])
def test_a_slow_group_fails_over_and_back_without_a_skip(mirror, before, naming):
    copy = mirror.copy if naming == "prefix" else mirror.topic
    mirror.create(records=100)
    originals = mirror.originals()
    before.copy(numbered(7, label="older", timestamp=now() - 9000) + originals[:60], saved=50, name=copy)
    source, target = mirror.source.client, mirror.target.client
    source.commit_offsets(mirror.name, mirror.topic, {0: 10})
    operator = Operator(mirror.start(naming=naming, fence_hold="0s"), mirror.name)
    operator.wait_until_synced()

    operator.run("failover")
    assert target.committed(mirror.name, copy) == {0: 17}
    target.commit_offsets(mirror.name, copy, {0: 37})
    operator.run("failback")

    assert source.committed(mirror.name, mirror.topic) == {0: 30}
    assert mirror.originals() == originals


def test_hand_back_retires_the_flow_and_saves_its_positions(mirror, before):
    mirror.create(records=30)
    before.copy(mirror.originals()[:10], saved=9)
    ferry = mirror.instance()
    assert "has not run" in hand_back(ferry, mirror.name, "--yes").stderr
    ferry.start_and_listen()
    mirror.assert_copied()

    assert "1 partitions" in hand_back(ferry, mirror.name, "--dry-run").stdout
    assert "--yes" in hand_back(ferry, mirror.name).stderr
    assert "has not copied" in hand_back(ferry, mirror.name, "--topic", "other", "--yes").stderr
    assert len(mirror.target.client.read(before.offsets)) == 1
    assert hand_back(ferry, mirror.name, "--yes").returncode == 0

    key = b'["MirrorSourceConnector",{"cluster":"east","partition":0,"topic":"%s"}]' % mirror.topic.encode()
    assert [each.value for each in mirror.target.client.read(before.offsets) if each.key == key] == [
        b'{"offset":29}'
    ]
    ferry.wait_for_state("retired")


def test_a_copy_that_connects_transforms_have_changed_is_taken_over(mirror, before):
    mirror.create(records=100)
    wanted = [each for each in mirror.originals() if not each.key.endswith(b"7")]
    before.copy([replace(each, value=b'{"noise":""}') for each in wanted[:45]], saved=20)
    transforms = [{"filter": {"drop": {"key": ".*7"}}}, {"mask": {"fields": ["noise"], "with": ""}}]

    assert "ferry would take over at offset 50;" in mirror.instance(transforms=transforms).check().stdout
    mirror.start(transforms=transforms)

    assert keys(mirror.target.client.read(mirror.copy, at_least=90)) == keys(wanted)
