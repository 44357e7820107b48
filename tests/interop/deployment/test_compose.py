"""The Compose file and the Dockerfile, as far as they can be tried without Docker."""

import json
import re
from pathlib import Path

import pytest
import yaml

from harness.client import Client
from harness.container import Container, replace_all
from harness.helm import CHARTS
from harness.paths import ROOT, ferry_binary
from harness.ports import address, free_port
from harness.process import run
from harness.prometheus import Prometheus
from harness.records import keys, numbered
from harness.rules import alert_rules
from harness.tools import tool
from harness.waiting import wait_for

pytestmark = pytest.mark.tools


@pytest.fixture(scope="module")
def services():
    """As Compose itself reads them."""
    file = ROOT / "deploy/compose/compose.yaml"
    resolved = run([tool("docker-compose"), "--file", file, "config", "--format=json"])
    return json.loads(resolved.stdout)["services"]


def mounted(service):
    binds = (volume for volume in service["volumes"] if volume["type"] == "bind")
    return {volume["target"]: Path(volume["source"]).read_text() for volume in binds}


def loopback_network(services):
    """An address on this machine for each that a service listens on, as the others and the host name it."""
    network = {}
    for name, service in services.items():
        for port in re.findall(r"0\.0\.0\.0:(\d+)", str([service["command"], mounted(service)])):
            network[f"{name}:{port}"] = address(free_port())
        for port in service["ports"]:
            network[f"{port['host_ip']}:{port['published']}"] = network[f"{name}:{port['target']}"]
    return network


def test_its_regions_are_mirrored_and_watched(services, tmp_path, launch):
    ours = {name: services[name] for name in ("east", "west", "ferry")}
    network = loopback_network(ours)
    for name, service in ours.items():
        own = {key.replace(name, "0.0.0.0"): to for key, to in network.items() if key.startswith(name)}
        elsewhere = ["--control-listen=127.0.0.1:0"] if name == "ferry" else []
        launch(Container(tmp_path / name, service["command"] + elsewhere, mounted(service), network | own))

    east, west = Client(network["127.0.0.1:19092"]), Client(network["127.0.0.1:29092"])
    east.produce("orders", numbered(5))
    assert keys(west.read("east.orders", at_least=5)) == keys(numbered(5))

    files = mounted(services["prometheus"])
    for path, text in files.items():
        (tmp_path / Path(path).name).write_text(text)
    config = replace_all(
        files["/etc/prometheus/prometheus.yml"], network | {"/etc/prometheus": str(tmp_path)}
    )
    prometheus = launch(Prometheus(tmp_path / "prometheus", yaml.safe_load(config)))
    wait_for(lambda: prometheus.values("sum(ferry_copied_records_total)") == [5], "the copies to be counted")
    wait_for(lambda: prometheus.values("count(ferry_broker_partitions)") == [2], "both brokers")
    loaded = prometheus.ask("rules", type="alert")["groups"]
    assert sum(len(group["rules"]) for group in loaded) == len(alert_rules())


def test_grafana_is_given_both_dashboards_and_its_prometheus(services):
    files = mounted(services["grafana"])

    (provider,) = yaml.safe_load(files["/etc/grafana/provisioning/dashboards/ferry.yaml"])["providers"]
    provided = [text for path, text in files.items() if str(Path(path).parent) == provider["options"]["path"]]
    assert sorted(provided) == sorted(file.read_text() for file in CHARTS.glob("*/files/dashboard.json"))
    assert services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"] in files
    (source,) = yaml.safe_load(files["/etc/grafana/provisioning/datasources/ferry.yaml"])["datasources"]
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"


def test_the_image_runs_ferry_as_the_user_that_the_charts_expect(services):
    dockerfile = (Path(services["ferry"]["build"]["context"]) / "Dockerfile").read_text()
    last = dict(re.findall(r"^([A-Z]+) (.+)", dockerfile, re.MULTILINE))

    assert json.loads(last["ENTRYPOINT"]) == [ferry_binary().name]
    assert json.loads(last["CMD"]) == services["ferry"]["command"]
    for values in CHARTS.glob("*/values.yaml"):
        assert last["USER"] == "{runAsUser}:{runAsGroup}".format(
            **yaml.safe_load(values.read_text())["podSecurityContext"]
        )
