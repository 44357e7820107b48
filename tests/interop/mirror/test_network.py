"""Brokers that move, throttle, fall silent or talk nonsense."""

import json
import threading
import time

import pytest

from harness.frames import framed
from harness.ports import address
from harness.proxy import HangUp, hang_up
from harness.waiting import wait_for

NOT_LEADER_OR_FOLLOWER = 6


def once(proxy, api, hook):
    """Applies the hook to the next reply. Gives an event that is set then."""
    met = threading.Event()

    def first_time(call, frame):
        if met.is_set():
            return None
        met.set()
        return hook(call, frame)

    proxy.after[api] = first_time
    return met


def test_advertised_addresses_are_mapped(mirror):
    proxies = {alias: mirror.proxy(alias, advertise=False) for alias in ("east", "west")}
    for alias, proxy in proxies.items():
        routes = proxy.routes.items()
        mirror.clusters[alias]["address_map"] = {address(theirs): address(ours) for theirs, ours in routes}
    mirror.create(records=10)

    mirror.start()

    mirror.assert_copied()
    assert proxies["east"].seen("Fetch")
    assert all(proxies["west"].seen(api) for api in ("Produce", "EndTxn", "JoinGroup"))


def test_it_bootstraps_again_when_every_broker_has_moved(mirror):
    proxies = [mirror.proxy("east"), mirror.proxy("west")]
    mirror.create(2, records=10)
    mirror.start()
    mirror.assert_copied()

    for proxy in proxies:
        proxy.move_brokers()

    mirror.assert_goes_on()


def test_a_throttled_connection_is_left_alone_for_that_long(mirror):
    throttled = []

    def throttle(call, frame):
        reply = call.decode_reply(frame)
        reply.throttle_time_ms = 2000
        throttled.append((call.connection, time.monotonic()))
        return call.encode_reply(reply)

    source = mirror.proxy("east")
    mirror.create(records=5)
    ferry = mirror.start()
    mirror.assert_copied()

    once(source, "Fetch", throttle)

    ((connection, since),) = wait_for(lambda: throttled, "a fetch")
    later = wait_for(
        lambda: [call for call in source.calls if call.connection == connection and call.arrived > since],
        "the connection to be used again",
    )
    assert later[0].arrived - since >= 2
    assert ferry.metric("ferry_throttled_seconds_total", by="source") == 2
    mirror.assert_goes_on()


NONSENSE = {
    "oversized": lambda call, frame: (2**31 - 1).to_bytes(4) + frame,
    "negative size": lambda call, frame: b"\xff\xff\xff\xff" + frame,
    "empty": lambda call, frame: framed(b""),
    "cut short": lambda call, frame: framed(frame[:7]),
    "another request's": lambda call, frame: framed(b"\x7f" + frame[1:]),
    "huge counts": lambda call, frame: framed(frame[:5] + b"\xff" * 64),
    "a web page": lambda call, frame: b"HTTP/1.1 400 Bad Request\r\n\r\n",
}


@pytest.mark.parametrize(("alias", "api"), [("east", "Fetch"), ("west", "Metadata"), ("west", "Produce")])
def test_a_malformed_reply_closes_only_its_connection(mirror, alias, api):
    proxy = mirror.proxy(alias)
    mirror.create(2, records=10)
    ferry = mirror.start()
    mirror.assert_copied()

    for name, nonsense in NONSENSE.items():
        met = once(proxy, api, nonsense)
        mirror.write(4)
        wait_for(met.is_set, f"a reply that is {name}")
        mirror.assert_copied()

    mirror.assert_goes_on()
    assert ferry.running


def test_a_corrupt_batch_is_never_copied(mirror):
    source = mirror.proxy("east")
    source.after["Fetch"] = lambda call, frame: framed(frame.replace(b"damage", b"DAMAGE"))
    mirror.create()
    mirror.write(5)
    good = mirror.originals()
    mirror.write(5, label="damage")

    ferry = mirror.start()

    assert "offset 5" in ferry.wait_for_halt("source_corrupt")["halted"]["explanation"]
    mirror.assert_copy_holds(good)
    del source.after["Fetch"]
    mirror.assert_goes_on()


def test_a_lost_reply_doubles_nothing(mirror):
    target = mirror.proxy("west")
    mirror.create(2, records=10)
    mirror.start()
    mirror.assert_copied()

    for api in "AddPartitionsToTxn", "Produce", "EndTxn":
        met = once(target, api, hang_up)
        mirror.write(4)
        wait_for(met.is_set, f"a reply to {api}")
        mirror.assert_goes_on()


def test_at_least_once_loses_nothing_when_killed_before_its_progress_is_stored(mirror):
    def refuse_the_journal(call):
        if mirror.target.client.end_offsets(mirror.copy)[0] > 10:
            raise HangUp

    target = mirror.proxy("west")
    mirror.create(records=10)
    ferry = mirror.start(delivery="at-least-once")
    mirror.assert_copied()
    target.before["Produce"] = refuse_the_journal
    mirror.write(10)
    mirror.assert_copied()
    ferry.kill()
    del target.before["Produce"]
    mirror.write(10)

    ferry.start_and_listen()

    ferry.wait_for_status(
        lambda flow: [each.get("position") for each in flow["partitions"]] == [30], "the end"
    )
    assert list(dict.fromkeys(mirror.target.client.read(mirror.copy))) == mirror.originals()
    assert target.seen("EndTxn") == []


def test_a_source_that_falls_silent_is_given_up_and_tried_again(mirror):
    source = mirror.proxy("east")
    mirror.clusters["east"]["request_timeout"] = "2s"
    mirror.create(records=5)
    mirror.start()
    mirror.assert_copied()

    met = once(source, "Fetch", lambda call, frame: b"")

    wait_for(met.is_set, "a fetch")
    mirror.assert_goes_on()


def test_translate_waits_for_the_leader_of_another_flows_journal(mirror):
    other, refusals_left = f"{mirror.journal}-other", [0]

    def refuse(call, frame):
        reply = call.decode_reply(frame)
        for topic in reply.topics:
            if topic.name == other and refusals_left[0] > 0:
                refusals_left[0] -= 1
                topic.partitions[0].error_code = NOT_LEADER_OR_FOLLOWER
                return call.encode_reply(reply)
        return None

    mirror.create(records=5)
    mirror.source.client.create_topic(other)
    mirror.proxy("east").after["ListOffsets"] = refuse
    ferry = mirror.start(naming="same")
    ferry.wait_for_metric("ferry_copied_records_total", 5)

    refusals_left[0] = 5  # The flow's own rounds take some.
    told = ferry.tell(
        "translate", mirror.name, "--topic", mirror.topic, "--partition", "0", "--offset", "2", "--json"
    )

    assert json.loads(told.stdout)["offset"] == 2
    assert refusals_left[0] <= 0
