"""A broker that all tests share, and brokers of a test's own."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.apache.java import compile_java, java_command
from harness.ferry_broker import FerryBroker
from harness.process import Process, run


def with_settings(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


@pytest.fixture
def node_count():
    """A test that runs on a cluster too overrides it."""
    return 1


@pytest.fixture
def broker(shared_clusters, show_log, node_count):
    """With the default settings, but for KIP-848 members that hear of changes soon."""
    arguments = with_settings({"group.consumer.heartbeat.interval.ms": 200})
    cluster = shared_clusters.get(
        f"stock-clients-{node_count}",
        lambda folder: FerryBroker(folder, nodes=node_count, arguments=arguments),
    )
    for node in cluster.nodes:
        show_log(node)
    yield cluster
    for node in cluster.nodes:
        node.check_running()


@pytest.fixture
def start_broker(tmp_path, show_log):
    with ExitStack() as stack:

        def start(name="broker", settings=None, arguments=(), nodes=1):
            arguments = [*with_settings(settings or {}), *arguments]
            cluster = FerryBroker(tmp_path / name, nodes=nodes, arguments=arguments)
            for node in cluster.nodes:
                show_log(node)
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


@pytest.fixture
def tool(broker):
    """Runs one of Kafka's command-line tools on the shared broker."""

    def call(name, arguments=""):
        done = run(java_command(name, "--bootstrap-server", broker.bootstrap, *arguments.split()))
        # Several of them report a failure and still end with 0.
        assert not re.search("Exception|Error", done.stdout + done.stderr), done.stdout + done.stderr
        return done.stdout

    return call
