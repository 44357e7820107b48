"""Secured brokers of a test's own. `ferry_secured` is the one that all share."""

import pytest

from harness.secured_ferry import SecuredFerry


@pytest.fixture
def start_secured(tmp_path, show_log, stack):
    def start(**sections):
        cluster = SecuredFerry(tmp_path / "broker", **sections)
        show_log(cluster.nodes[0])
        return stack.enter_context(cluster)

    return start
