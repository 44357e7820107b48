"""A broker that all tests share, and brokers of a test's own."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.apache.java import compile_java
from harness.ferry_broker import FerryBroker
from harness.process import Process


def with_settings(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


@pytest.fixture
def broker(shared_clusters, show_log):
    """With the default settings, but for KIP-848 members that hear of changes soon."""
    arguments = with_settings({"group.consumer.heartbeat.interval.ms": 200})
    cluster = shared_clusters.get("stock-clients", lambda folder: FerryBroker(folder, arguments=arguments))
    show_log(cluster.nodes[0])
    yield cluster
    cluster.nodes[0].check_running()


@pytest.fixture
def start_broker(tmp_path, show_log):
    with ExitStack() as stack:

        def start(name="broker", settings=None, arguments=()):
            cluster = FerryBroker(tmp_path / name, arguments=[*with_settings(settings or {}), *arguments])
            show_log(cluster.nodes[0])
            return stack.enter_context(cluster)

        yield start


@pytest.fixture
def start_process(tmp_path, show_log):
    """Whatever still runs at the end of the test is killed."""
    with ExitStack() as stack:

        def start(name, command, environment=None):
            process = Process(command, tmp_path / f"{name}.log", environment)
            show_log(process)
            stack.callback(process.kill)
            process.start()
            return process

        yield start


@pytest.fixture(scope="session")
def java_classes(tmp_path_factory):
    """The programs in clients/java. They are compiled against the newest jars and run with any."""
    folder = tmp_path_factory.mktemp("classes")
    sources = sorted((Path(__file__).parent / "clients" / "java").glob("*.java"))
    return compile_java(sources, folder)
