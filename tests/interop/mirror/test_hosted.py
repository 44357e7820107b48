"""Hosted services, which a proxy imitates, and state topics that were made by hand."""

import pytest

from harness.apache.secured import PASSWORD, SUPERUSER
from harness.frames import MESSAGES
from harness.mirror import JOURNAL_PARTITIONS

POLICY_VIOLATION = 44


@pytest.mark.parametrize(
    ("alias", "api"),
    [
        ("east", "DescribeConfigs"),
        ("east", "OffsetForLeaderEpoch"),
        ("west", "DescribeConfigs"),
        ("west", "DescribeProducers"),
    ],
)
def test_a_missing_api_turns_off_its_feature_alone(mirror, alias, api):
    mirror.create(2, records=10)
    proxy = mirror.proxy(alias)
    proxy.hide(api)
    ferry = mirror.start()
    mirror.assert_copied()

    ferry.kill()
    ferry.start_and_listen()

    mirror.assert_goes_on()
    ferry.wait_until_it_says(api)
    assert proxy.seen(api) == []


def test_a_copy_that_cannot_be_altered_or_grown_still_gets_what_it_can_hold(mirror):
    mirror.create(records=10)
    mirror.proxy("west").hide("IncrementalAlterConfigs", "CreatePartitions")
    ferry = mirror.start()
    mirror.assert_copied()

    mirror.source.client.set_configs(mirror.topic, {"retention.ms": 5_000_000})
    mirror.source.client.grow_topic(mirror.topic, 2)

    ferry.wait_until_it_says("IncrementalAlterConfigs")
    ferry.wait_until_it_says(mirror.copy, "partitions")
    mirror.write(5, partitions=1)
    mirror.assert_copied()
    mirror.target.client.grow_topic(mirror.copy, 2)
    mirror.assert_goes_on()


def test_a_target_without_transactions_needs_a_choice(mirror):
    mirror.create(2, records=10)
    mirror.proxy("west").hide("AddPartitionsToTxn", "EndTxn")

    strict = mirror.start()

    strict.wait_until_it_says("at-least-once")
    assert strict.stop() == 0
    assert not any(mirror.target.client.end_offsets(mirror.copy))
    mirror.start(delivery="at-least-once")
    mirror.assert_goes_on()


def test_a_cap_on_the_topics_in_one_request_shrinks_the_request(mirror):
    def at_most_two(call):
        if len(topics := call.request.topics) <= 2:
            return None
        response = MESSAGES["CreateTopicsResponse"]
        refusal = {"error_code": POLICY_VIOLATION, "error_message": "Too many topics in one request"}
        refusals = [response.CreatableTopicResult(name=topic.name, **refusal) for topic in topics]
        return call.encode_reply(response(version=call.version, topics=refusals))

    def hang_up_on_more_than_two(call):
        if len(call.request.resources) > 2:
            raise ConnectionError

    topics = [f"{mirror.name}-{number}" for number in range(7)]
    for topic in topics:
        mirror.source.client.create_topic(topic, 1, {"retention.ms": 5_000_000})
        mirror.write(2, topic)
    mirror.proxy("east").before["DescribeConfigs"] = hang_up_on_more_than_two
    mirror.proxy("west").before["CreateTopics"] = at_most_two

    mirror.start()

    for topic in topics:
        mirror.assert_copied(topic)
        assert mirror.target.client.configs(f"east.{topic}")["retention.ms"] == "5000000"


def test_null_bytes_in_the_sasl_reply_are_accepted(between, apache_secured, apache_kafka):
    def with_null_bytes(call, frame):
        assert call.version == 2
        # After the header, the error code and its message stands a compact length: 1 is empty, 0 is null.
        assert frame[5:7] == b"\0\0" and frame[7] <= 1 and frame[8] == 1, frame
        return len(frame).to_bytes(4) + frame[:8] + b"\0" + frame[9:]

    mirror = between(apache_secured, apache_kafka)
    mirror.create(records=5)
    proxy = mirror.proxy("east", [int(apache_secured.bootstrap_of("SASL").rpartition(":")[2])])
    proxy.after["SaslAuthenticate"] = with_null_bytes
    mirror.clusters["east"]["sasl"] = {"mechanism": "plain", "username": SUPERUSER, "password": PASSWORD}

    mirror.start()

    mirror.assert_copied()
    assert proxy.seen("SaslAuthenticate")


@pytest.mark.parametrize(
    ("setting", "bad", "good"), [("retention.ms", 604_800_000, -1), ("cleanup.policy", "compact", "delete")]
)
def test_a_journal_that_would_lose_records_is_refused(mirror, setting, bad, good):
    mirror.create(records=5)
    mirror.target.client.create_topic(mirror.journal, JOURNAL_PARTITIONS, {"retention.ms": -1, setting: bad})

    ferry = mirror.start()

    problem = ferry.wait_for_state("blocked")["problem"]
    assert mirror.journal in problem
    assert setting in problem
    assert not any(mirror.target.client.end_offsets(mirror.journal))
    mirror.target.client.set_configs(mirror.journal, {setting: good})
    mirror.assert_copied()
