"""Transforms of JSON records, and what becomes of those that cannot be copied."""

import hashlib
import hmac
import json
from dataclasses import replace

import pytest

from harness.failover import Operator, findings, unread
from harness.frames import stored_batches
from harness.records import Record, now, numbered
from harness.waiting import wait_for

KEY = "a key of sixteen bytes or more"
MASK = {"mask": {"fields": ["card.number"]}}


@pytest.fixture
def secret(unique):
    """No other test's, since the clusters are shared."""
    return f"4111-{unique}"


def order(number, card_number, partition=0, **more):
    value = json.dumps({"id": number, "card": {"number": card_number}, **more}).encode()
    return Record(f"k{number}".encode(), value, partition, timestamp=now() // 10**7 * 10**7 + number)


def broken(number, secret, partition=0):
    record = order(number, secret, partition)
    return replace(record, value=record.value[:-1], headers=(("card", secret.encode()),))


def letters_of(mirror, count):
    letters = mirror.target.client.read(f"{mirror.name}.dead-letters", at_least=count)
    return [(each, {name: value.decode() for name, value in each.headers}) for each in letters]


def test_transforms_apply_in_order_and_other_topics_pass_through(mirror, secret):
    other = f"{mirror.name}-other"
    mirror.create()
    mirror.source.client.create_topic(other)
    mirror.write(5, other)
    kept = replace(
        order(1, secret, email="ann", pin=7, land="DE"), headers=(("trace-1", b"x"), ("type", None))
    )
    tombstone = Record(b"k1", None, timestamp=kept.timestamp)
    left_out = [
        order(2, secret, land="US"),
        replace(kept, key=b"test-\xff\n"),
        replace(kept, headers=(("pii", b"yes"),)),
    ]
    mirror.source.client.produce(
        mirror.topic, [*left_out, kept, tombstone, replace(tombstone, key=b"test-1")]
    )
    steps = [
        ("filter", {"keep": {"field": "land", "matches": "DE|FR"}}),
        ("filter", {"drop": {"key": "test-.*"}}),
        ("filter", {"drop": {"header": "pii", "matches": "yes"}}),
        ("rename_fields", {"fields": {"email": "who"}}),
        ("hash", {"fields": ["who"], "key": KEY}),
        ("mask", {"fields": ["card.number"], "with": "#"}),
        ("drop_fields", {"fields": ["pin"]}),
        ("drop_headers", {"headers": ["trace-.*"]}),
        ("add_headers", {"headers": {"region": "eu"}, "origin": True}),
        ("codec", {"to": "zstd"}),
    ]

    ferry = mirror.start(transforms=[{kind: {"topics": [mirror.topic], **more}} for kind, more in steps])

    hashed = hmac.new(KEY.encode(), b"ann", hashlib.sha256).hexdigest()
    added = [
        (("region", b"eu"), ("ferry.origin", f"east/{mirror.topic}/0/{offset}".encode())) for offset in (3, 4)
    ]
    mirror.assert_copy_holds(
        [
            replace(
                order(1, "#", who=hashed, land="DE"),
                headers=(("type", None), *added[0]),
                timestamp=kept.timestamp,
            ),
            replace(tombstone, headers=added[1]),
        ]
    )
    assert {batch.codec for batch in stored_batches(mirror.target, mirror.copy)} == {"zstd"}
    mirror.assert_copied(other)
    ferry.wait_for_metric("ferry_filtered_records_total", 4)
    ferry.wait_for_metric("ferry_passthrough_records_total", 5, topic=other)
    ferry.wait_for_metric("ferry_lag_records", 0)


def test_an_unreadable_record_halts_its_partition_right_before_it(mirror, secret):
    mirror.create(2)
    records = [order(0, secret), broken(1, secret), order(2, secret), order(3, secret, 1)]
    mirror.source.client.produce(mirror.topic, records)
    masked = [replace(each, value=each.value.replace(secret.encode(), b"****")) for each in records]

    ferry = mirror.start(transforms=[MASK])

    halted = ferry.wait_for_halt("unreadable")
    assert (
        "offset 1 on east is not copied, since `mask` cannot read its value"
        in halted["halted"]["explanation"]
    )
    mirror.assert_copy_holds([masked[0], masked[3]])
    checked = ferry.check()
    assert checked.returncode == 1
    assert f"{mirror.topic}/0 at offset 1 would halt its partition" in checked.stdout
    assert 'becomes: key k0, value {"id": 0, "card": {"number": "****"}}' in checked.stdout

    ferry.stop()
    lenient = mirror.start(transforms=[MASK], on_unreadable="dead-letter")

    mirror.assert_copy_holds([masked[0], *masked[2:]])
    ((letter, headers),) = letters_of(mirror, 1)
    assert (letter.key, letter.value) == (None, None)
    assert "not a valid JSON" in headers.pop("ferry.explanation")
    assert headers == {
        "ferry.cluster": "east",
        "ferry.topic": mirror.topic,
        "ferry.partition": "0",
        "ferry.offset": "1",
        "ferry.cause": "unreadable",
    }
    lenient.wait_for_metric("ferry_dead_letters_total", 1)
    said = ferry.log_text() + lenient.log_text() + checked.stdout + json.dumps(lenient.status())
    assert secret not in said
    for topic in mirror.copy, mirror.journal, f"{mirror.name}.dead-letters":
        assert secret not in repr(mirror.target.client.read(topic, committed=False))


def test_payloads_go_to_the_dead_letters_on_request_and_large_ones_are_masked(mirror, secret):
    mirror.create()
    large = order(1, secret, note="x" * 5000)
    mirror.source.client.produce(mirror.topic, [broken(0, "unread"), large, order(2, secret)])

    ferry = mirror.start(
        transforms=[MASK],
        on_unreadable="dead-letter",
        on_too_large="dead-letter",
        dead_letters={"payload": True},
        target_configs={"max.message.bytes": 2000},
    )

    (unreadable, first), (too_large, second) = letters_of(mirror, 2)
    assert (unreadable.key, unreadable.value, first["card"]) == (b"k0", broken(0, "unread").value, "unread")
    assert too_large.value == large.value.replace(secret.encode(), b"****")
    assert (second["ferry.cause"], second["ferry.offset"]) == ("too_large", "1")
    assert [each.key for each in mirror.target.client.read(mirror.copy, at_least=1)] == [b"k2"]
    outcome = Operator(ferry, mirror.name).run("verify")
    assert outcome["equal_records"] == 1
    assert any("lacks 2 records" in note for note in outcome["notes"])


def test_a_large_record_takes_that_route_without_any_transform(mirror):
    mirror.create()
    small = numbered(4, timestamp=now())
    mirror.source.client.produce(mirror.topic, [*small[:2], Record(b"large", bytes(5000)), *small[2:]])

    mirror.start(on_too_large="dead-letter", target_configs={"max.message.bytes": 2000})

    mirror.assert_copy_holds(small)
    assert [headers["ferry.offset"] for _, headers in letters_of(mirror, 1)] == ["2"]


def test_copies_and_dead_letters_are_there_once_after_kills(mirror, secret):
    mirror.create(3)
    shapes = [order, order, broken, lambda *given: order(*given, test=True)]
    records = [shapes[number // 7 % 4](number, secret, number % 3) for number in range(8400)]
    mirror.source.client.produce(mirror.topic, records, {"batch.num.messages": 5})
    transforms = [{"filter": {"drop": {"field": "test"}}}, MASK]
    ferry = mirror.instance(
        transforms=transforms, on_unreadable="dead-letter", bandwidth="200KiB", commit_interval="20ms"
    )

    for copied in 300, 600, 900:
        ferry.start_and_listen()
        wait_for(lambda: (ferry.metric("ferry_copied_records_total") or 0) > copied, "more")  # noqa: B023
        ferry.kill()
    ferry.start_and_listen()

    wanted = [each for number, each in enumerate(records) if number // 7 % 4 < 2]
    mirror.assert_copy_holds(
        [replace(each, value=each.value.replace(secret.encode(), b"****")) for each in wanted]
    )
    ferry.wait_for_metric("ferry_lag_records", 0)
    places = sorted(
        (int(each["ferry.offset"]), int(each["ferry.partition"])) for _, each in letters_of(mirror, 2100)
    )
    assert places == [divmod(number, 3) for number in range(8400) if number // 7 % 4 == 2]


def test_groups_verify_drill_and_failover_allow_for_a_filter(mirror, secret):
    mirror.create()
    mirror.source.client.produce(mirror.topic, [order(number, secret) for number in range(10)])
    groups = {f"{mirror.name}-{offset}": offset for offset in (0, 3, 5, 9, 10)}
    for group, offset in groups.items():
        mirror.source.client.commit_offsets(group, mirror.topic, {0: offset})
    transforms = [{"filter": {"drop": {"field": "id", "matches": "[0349]"}}}, MASK]
    operator = Operator(mirror.start(transforms=transforms), mirror.name)
    operator.wait_until_synced(len(groups))

    assert operator.run("verify")["equal_records"] == 6
    assert "the same at 5 offsets" in json.dumps(operator.run("drill"))
    assert mirror.topic in findings(operator.run("failover", "--dry-run"), "warning")["altered_copy"]
    operator.run("failover")

    for group, offset in groups.items():
        expected = [f"k{number}".encode() for number in (1, 2, 5, 6, 7, 8) if number >= offset]
        assert unread(mirror.target.client, group, mirror.copy) == expected
    mirror.target.client.produce(mirror.topic, [order(0, "written in the west")])
    assert b"written in the west" in mirror.source.client.read(f"west.{mirror.topic}", at_least=1)[0].value


def test_verify_finds_a_record_that_was_copied_unmasked(mirror, secret):
    mirror.create()
    mirror.source.client.produce(mirror.topic, [order(0, secret)])
    before = mirror.start()
    mirror.assert_copied()
    before.stop()
    operator = Operator(mirror.start(transforms=[MASK]), mirror.name)
    operator.wait_until_synced(groups=0)

    status, outcome, _ = operator.attempt("verify")

    assert (status, [each["kind"] for each in outcome["differences"]]) == (1, ["altered"])


@pytest.mark.parametrize("choice", ["append", "side-topic"])
def test_rescued_records_are_masked_too(mirror, secret, choice):
    wan = mirror.proxy("east")
    mirror.create()
    mirror.source.client.produce(mirror.topic, [order(0, secret)])
    operator = Operator(mirror.start(transforms=[MASK], on_unreadable="dead-letter"), mirror.name)
    operator.wait_until_synced(groups=0)
    wan.close()
    mirror.source.client.produce(mirror.topic, [broken(1, secret), order(2, secret)])
    report = operator.run("failover", "--force")
    wan.open()
    operator.wait_for_step(report["id"], "count_stranded", "done")

    operator.run("rescue", "--stranded", choice)

    target = mirror.target.client
    held = repr([target.read(topic) for topic in target.topics() if mirror.name in topic])
    assert '"id": 2, "card": {"number": "****"}' in held
    assert "unreadable" in held
    assert secret not in held


def test_check_warns_of_rules_that_find_nothing_and_shows_no_such_record(mirror, secret):
    mirror.create()
    mirror.source.client.produce(mirror.topic, [order(0, secret)])
    transforms = [{"mask": {"fields": ["card.numbr"]}}, {"mask": {"topics": [mirror.copy], "fields": ["a"]}}]

    said = mirror.instance(transforms=transforms).check().stdout

    assert "`mask` finds no card.numbr in any sample record" in said
    assert f"`mask` for {mirror.copy} applies to no topic" in said
    assert secret not in said
