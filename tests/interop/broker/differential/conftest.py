"""Each test here is a scenario that runs against ferry and Apache Kafka, whose answers must agree."""

import re

import pytest

from harness.differential.conversation import Conversation, served_versions
from harness.differential.requests import find_coordinators
from harness.differential.secured import SecuredConversation
from harness.differential.transcript import differences
from harness.ferry_broker import FerryBroker
from harness.paths import ROOT

DOCUMENTED = set(
    re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/broker-differences.md").read_text(), re.MULTILINE)
)


@pytest.fixture
def both(shared_clusters, apache_kafka, unique, show_log):
    """Loop over it: `for broker in both`."""
    arguments = ["--set", "offsets.topic.num.partitions=1"]  # As the tests' Kafka has it.
    ferry = shared_clusters.get("differential", lambda folder: FerryBroker(folder, arguments=arguments))
    show_log(ferry.nodes[0])
    common = _common_versions(ferry, apache_kafka)
    return _compared([Conversation(cluster.ports[0], common, unique) for cluster in (apache_kafka, ferry)])


@pytest.fixture
def both_secured(ferry_secured, apache_secured, unique):
    common = _common_versions(ferry_secured, apache_secured)
    return _compared([SecuredConversation(each, common, unique) for each in (apache_secured, ferry_secured)])


def _common_versions(ferry, kafka):
    ours, theirs = served_versions(ferry.ports[0]), served_versions(kafka.ports[0])
    return {
        key: range(max(each.start, theirs[key].start), min(each.stop, theirs[key].stop))
        for key, each in ours.items()
    }


def _compared(conversations):
    for conversation in conversations:
        find_coordinators(conversation)
        yield conversation

    kafka, ferry = (conversation.transcript for conversation in conversations)
    assert ferry, "the scenario recorded nothing"
    unexpected, confirmed = [], set()
    for ours, theirs in zip(ferry, kafka, strict=True):
        found = differences(ours.reply, theirs.reply)
        if found and ours.known_difference:
            confirmed.add(ours.known_difference)
        else:
            unexpected += [f"{ours.request}: {each}" for each in found]
    claimed = {entry.known_difference for entry in ferry} - {None}
    unexpected += [f"{name} is no longer a difference" for name in claimed - confirmed]
    unexpected += [f"{name} is not in docs/broker-differences.md" for name in claimed - DOCUMENTED]
    if unexpected:
        pytest.fail("\n".join(unexpected), pytrace=False)
