"""TLS and SASL between the nodes of a cluster."""

import json

import pytest

from harness.certificates import Authority
from harness.ferry_broker import FerryBroker
from harness.records import numbered
from harness.waiting import wait_for

SASL = {"username": "node", "password": "between-nodes"}


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "certificates")


@pytest.fixture
def launch_nodes(tmp_path, stack, show_log):
    """Takes each node's `cluster` section."""

    def launch(*sections):
        cluster = FerryBroker(tmp_path / "cluster", nodes=len(sections))
        stack.callback(cluster.kill)
        for node, section in zip(cluster.nodes, sections, strict=True):
            config = node.log.with_suffix(".yaml")
            config.write_text(json.dumps({"cluster": section}, default=str))
            node.command = [*node.command, "--config", config]
            show_log(node)
        cluster.launch()
        return cluster

    return launch


def tls(authority, name):
    identity = authority.issue(name)
    return {"ca": authority.certificate, "certificate": identity.certificate, "key": identity.key}


def assert_kept_out(cluster, words):
    """The last node."""
    wait_for(lambda: words in cluster.nodes[2].log_text(), f"its log to say {words!r}")
    wait_for(lambda: all("is ready" in node.log_text() for node in cluster.nodes[:2]), "the others")
    assert "is ready" not in cluster.nodes[2].log_text()


@pytest.mark.parametrize("proof", ["certificate", "password", "both"])
def test_nodes_that_prove_who_they_are_replicate(launch_nodes, authority, proof):
    section = {
        "certificate": {"tls": tls(authority, "node"), "principals": ["User:CN=node"]},
        "password": {"sasl": SASL},
        "both": {"tls": tls(authority, "other"), "sasl": SASL},
    }[proof]
    cluster = launch_nodes(section, section, section)
    cluster.start()

    cluster.client.create_topic("orders", 3, {"min.insync.replicas": 3})
    cluster.client.produce("orders", numbered(3000, partitions=3, size=200))

    assert len(cluster.client.read("orders")) == 3000
    assert not any(SASL["password"] in node.log_text() for node in cluster.nodes)


def test_a_node_with_a_wrong_password_is_kept_out(launch_nodes):
    cluster = launch_nodes({"sasl": SASL}, {"sasl": SASL}, {"sasl": SASL | {"password": "guessed"}})

    assert_kept_out(cluster, "password")


def test_a_certificate_of_the_same_authority_is_not_enough(launch_nodes, authority):
    nodes = {"tls": tls(authority, "node"), "principals": ["User:CN=node"]}
    cluster = launch_nodes(nodes, nodes, nodes | {"tls": tls(authority, "application")})

    assert_kept_out(cluster, "cluster.principals")
