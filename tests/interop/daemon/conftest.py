"""The daemon's own surfaces. Most need no broker."""

import pytest

from harness.daemon import Daemon
from harness.mirror import Mirror
from harness.paths import ferry_binary
from harness.ports import address, free_port
from harness.process import run


@pytest.fixture
def ferry():
    """Runs a command to its end."""
    return lambda *arguments, **options: run([ferry_binary(), *arguments], check=False, **options)


@pytest.fixture
def stranded(tmp_path, stack, show_log):
    """A daemon, not yet started, whose clusters are ports of ours on which nothing listens."""
    clusters = {alias: {"bootstrap": [address(free_port())]} for alias in ("east", "west", "north")}
    flows = [{"from": "east", "to": "west"}, {"from": "east", "to": "north"}]
    daemon = Daemon(tmp_path, {"clusters": clusters, "flows": flows})
    stack.callback(daemon.kill)
    show_log(daemon)
    return daemon


@pytest.fixture
def mirror(apache_kafka, apache_secured, unique, tmp_path, stack, show_log):
    return Mirror(apache_kafka, apache_secured, unique, tmp_path, stack, show_log)


@pytest.fixture
def running(mirror):
    """A daemon that has copied six records in two partitions."""
    mirror.create(2, records=6)
    daemon = mirror.start()
    mirror.assert_copied()
    daemon.wait_for_metric("ferry_copied_records_total", 6)
    daemon.wait_for_state("running")
    return daemon
