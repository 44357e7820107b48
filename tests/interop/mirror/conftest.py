"""A test that takes `mirror` runs on each kind of broker, and with the mark `across` also between kinds."""

import itertools
from functools import partial

import pytest

from harness.apache.cluster import ApacheKafka
from harness.apache.secured import SecuredKafka
from harness.ferry_broker import FerryBroker
from harness.lending import borrow
from harness.mirror import Mirror

PROMPT_CLEANER = ["--set", "log.cleaner.backoff.ms=200"]
KINDS = {"apache": ApacheKafka, "ferry": partial(FerryBroker, arguments=["--no-sync", *PROMPT_CLEANER])}


def pytest_generate_tests(metafunc):
    if "kinds" in metafunc.fixturenames:
        across = metafunc.definition.get_closest_marker("across")
        pairs = [
            pytest.param(pair, id="-to-".join(pair), marks=[pytest.mark.java] if "apache" in pair else [])
            for pair in itertools.product(KINDS, repeat=2)
            if across or pair[0] == pair[1]
        ]
        metafunc.parametrize("kinds", pairs)


@pytest.fixture
def east(kinds):
    return borrow(f"{kinds[0]}-east", KINDS[kinds[0]])


@pytest.fixture
def west(kinds):
    return borrow(f"{kinds[1]}-west", KINDS[kinds[1]])


@pytest.fixture
def north(kinds):
    # The secured cluster's plain listener gives every right, and saves a JVM.
    if kinds[0] == "apache":
        return borrow("apache-secured", SecuredKafka)
    return borrow("ferry-north", KINDS["ferry"])


@pytest.fixture
def disposable(kinds, stack, tmp_path):
    """A cluster of this test's own, which it may wipe."""
    return stack.enter_context(KINDS[kinds[0]](tmp_path / "cluster"))


@pytest.fixture
def between(unique, tmp_path, stack, show_log):
    """Makes a Mirror from one cluster to another."""
    return lambda source, target, suffix="": Mirror(
        source, target, unique + suffix, tmp_path, stack, show_log
    )


@pytest.fixture
def mirror(between, east, west):
    return between(east, west)


@pytest.fixture
def inward(between, apache_kafka, apache_secured):
    return between(apache_kafka, apache_secured, "-in")


@pytest.fixture
def outward(between, apache_kafka, apache_secured):
    return between(apache_secured, apache_kafka, "-out")


@pytest.fixture
def flowing(mirror):
    """With a copy whose offsets differ from the source's."""
    mirror.create(records=10)
    ferry = mirror.start()
    mirror.assert_copied()
    mirror.assert_goes_on()
    return ferry
