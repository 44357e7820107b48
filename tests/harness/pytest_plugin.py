"""Fixtures for every suite: clusters that the whole session shares, names that keep tests apart, logs."""

import itertools
import os
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import cast

import pytest

from harness.apache.cluster import ApacheKafka
from harness.apache.secured import SecuredKafka
from harness.cluster import Cluster
from harness.demo import Demo
from harness.lending import Lender, SomeCluster, borrow
from harness.process import Process
from harness.prometheus import Prometheus
from harness.secured_ferry import SecuredFerry

_SHOWN = pytest.StashKey[list[Process]]()
_test_numbers = itertools.count(1)


class SharedClusters:
    """For tests that stop brokers: each worker has its own.

    Starts each cluster when a test first asks for it, and repairs what the test before left down.
    """

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder = folder
        self._stack = stack
        self._clusters: dict[str, Cluster] = {}

    def get(self, name: str, make: Callable[[Path], SomeCluster]) -> SomeCluster:
        if name not in self._clusters:
            self._clusters[name] = make(self._folder / name)
            self._stack.callback(self._clusters[name].kill)
        self._clusters[name].start()
        return cast(SomeCluster, self._clusters[name])


@pytest.fixture(scope="session")
def shared_clusters(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SharedClusters]:
    with ExitStack() as stack:
        yield SharedClusters(tmp_path_factory.mktemp("clusters"), stack)


@pytest.fixture
def stack() -> Iterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def apache_kafka() -> ApacheKafka:
    """One node of the latest Apache Kafka, which other tests are using too."""
    return borrow("apache-east", ApacheKafka)


@pytest.fixture
def apache_secured() -> SecuredKafka:
    return borrow("apache-secured", SecuredKafka)


@pytest.fixture
def ferry_secured() -> SecuredFerry:
    return borrow("ferry-secured", SecuredFerry)


@pytest.fixture
def unique(request: pytest.FixtureRequest) -> str:
    """A name for this test's topics, groups and flows. It is no prefix of another test's."""
    words = re.sub(r"[^a-z0-9]+", "-", request.node.name.removeprefix("test_").lower())
    worker = os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw")
    return f"t{worker}{next(_test_numbers):03}-{words[:24].strip('-')}"


@pytest.fixture
def show_log(request: pytest.FixtureRequest) -> Callable[[Process], None]:
    """Call it with a process, and the end of its log is in the report if the test fails."""
    return request.node.stash.setdefault(_SHOWN, []).append  # type: ignore[no-any-return]


@pytest.fixture
def launch(stack: ExitStack, show_log: Callable[[Process], None]) -> Callable[[Process], Process]:
    """Starts a process for as long as the test lasts."""

    def start(process: Process) -> Process:
        stack.callback(process.kill)
        show_log(process)
        process.start()
        return process

    return start


@pytest.fixture
def demo(tmp_path: Path, launch: Callable[[Process], Process]) -> Callable[..., Process]:
    """Starts `ferry demo` with the given arguments."""
    return lambda *arguments, **options: launch(Demo(tmp_path, *arguments, **options))


@pytest.fixture
def watch(tmp_path: Path, launch: Callable[[Process], Process]) -> Callable[..., Process]:
    """Starts a Prometheus with our rules, sped up, that scrapes the given addresses."""
    return lambda ferries, brokers=(): launch(Prometheus.watching(tmp_path / "prometheus", ferries, brokers))


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        config.add_cleanup(Lender().close)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed:
        for process in item.stash.get(_SHOWN, []):
            report.sections.append((f"end of {process.log}", process.log_tail()))
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if any(name.startswith("apache_") for name in getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.java)
