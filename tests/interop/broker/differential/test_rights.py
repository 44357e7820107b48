"""Every request needs the rights that Kafka asks for, and is refused in Kafka's way."""

import pytest

from harness.differential.conversation import error_codes, served_versions
from harness.differential.protocol import request_names
from harness.differential.requests import LATEST
from harness.differential.rights_table import ROWS, Scene
from harness.differential.secured import CLUSTER, GROUP, TOPIC, TRANSACTION, Right

REFUSALS = {TOPIC: 29, GROUP: 30, CLUSTER: 31, TRANSACTION: 53}


@pytest.mark.java  # The names come from Kafka's jar.
def test_every_served_request_has_a_row(ferry_secured):
    served = {request_names()[key] for key in served_versions(ferry_secured.ports[0])}
    assert served == {row.api for row in ROWS}


def refuse_in_every_version(broker, scene, row, missing):
    for version in broker.versions(row.api):
        if row.api == "Produce" and version < 3:
            continue  # Advertised, and not served.
        if version == 0 and row.variant in ("of all", "of a transaction"):
            continue  # It cannot say that.
        reply = broker.peek(row.api, version, **row.request(scene))
        broker.record(reply, f"{row.api} {version} without {missing}")
        if row.lists:
            assert scene.name not in repr(reply)
        elif not (row.api == "DescribeLogDirs" and version < 3 and not reply.results):  # It has no code.
            assert error_codes(reply) == {row.refusal or REFUSALS[missing.resource]}, (
                version,
                missing,
                reply,
            )


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.api} {row.variant}".strip())
def test_needs(both_secured, row):
    for broker in both_secured:
        scene = Scene(broker)
        rights = [Right(*each) for each in row.needs]
        for missing in rights:
            with broker.user(*(each for each in rights if each != missing)):
                refuse_in_every_version(broker, scene, row, missing)

        assert scene.topic.list_offset(LATEST).topics[0].partitions[0].offset == 1
        assert scene.topic.committed(scene.name).groups[0].topics[0].partitions[0].committed_offset == 1

        with broker.user(*rights):
            reply = broker.peek(row.api, **row.request(scene))
        assert error_codes(reply) == {row.answer} - {0}, reply
        assert not row.lists or scene.name in repr(reply)
        if row.api == "CreateTopics":
            assert reply.topics[0].error_code == 0
