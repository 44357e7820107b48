import pytest

from harness.mirror import Mirror
from harness.registry import Region


@pytest.fixture
def open_region(tmp_path, stack, show_log):
    def start(name, **options):
        region = Region(tmp_path / name, **options)
        show_log(region.nodes[0])
        return stack.enter_context(region)

    return start


@pytest.fixture
def east(open_region):
    return open_region("east")


@pytest.fixture
def west(open_region):
    return open_region("west")


@pytest.fixture
def link(unique, tmp_path, stack, show_log):
    """Makes a Mirror with its schemas, and its topic."""

    def make(source, target):
        mirror = Mirror(source, target, unique, tmp_path, stack, show_log)
        mirror.clusters["east"]["registry"] = {"url": source.urls}
        mirror.clusters["west"]["registry"] = {"url": target.urls}
        mirror.flow |= {"schemas": {"interval": "200ms"}, "fence_hold": "0s"}
        mirror.create(2)
        return mirror

    return make


@pytest.fixture
def mirror(link, east, west):
    return link(east, west)
