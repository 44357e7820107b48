import pytest

from harness.applications import Shop
from harness.failover import Operator


@pytest.fixture
def open_shop(stack):
    """Makes the applications of a mirror's topic, without starting them."""

    def make(mirror):
        shop = Shop(mirror.topic, mirror.name)
        stack.callback(shop.stop)
        return shop

    return make


@pytest.fixture
def standby():
    """Starts a mirror with 20 records in two partitions, of which its group has read 4 and 6."""

    def start(mirror, **flow):
        mirror.flow |= flow
        if mirror.flow.get("naming") == "same":
            mirror.copy = mirror.topic
        mirror.create(2, records=10)
        operator = Operator(mirror.start(), mirror.name)
        # A second commit makes the copy's offsets differ from the source's.
        mirror.assert_copied(copy=mirror.copy)
        mirror.write(10)
        mirror.source.client.commit_offsets(mirror.name, mirror.topic, {0: 4, 1: 6})
        mirror.assert_copied(copy=mirror.copy)
        operator.wait_until_synced()
        return operator

    return start
