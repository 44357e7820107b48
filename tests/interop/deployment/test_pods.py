"""What the charts render, run by the real binary: its arguments, files, variables and probes."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from harness.certificates import Authority
from harness.client import Client
from harness.helm import CHARTS, EXAMPLE_VALUES, Manifests, Pod, render
from harness.ports import address, free_port
from harness.prometheus import Prometheus
from harness.records import keys, numbered
from harness.waiting import wait_for

pytestmark = pytest.mark.tools

CONFIG = {
    "clusters": {name: {"bootstrap": [f"{name}-broker.kafka.svc:9092"]} for name in ("east", "west")},
    "flows": [{"from": "east", "to": "west"}],
}


@dataclass
class Region:
    pod: Pod
    client: Client


@pytest.fixture
def services():
    """Stands in for the cluster's DNS."""
    return {f"{name}-broker.kafka.svc:9092": address(free_port()) for name in ("east", "west")}


@pytest.fixture
def regions(services, tmp_path, launch):
    def start(name):
        manifests = render("ferry-broker", {"replicas": 1, "configs": {"log.retention.ms": 86_400_000}}, name)
        kafka = services[f"{name}-broker.kafka.svc:9092"]
        return Region(
            launch(Pod(tmp_path / name, manifests, services | {"0.0.0.0:9092": kafka})), Client(kafka)
        )

    east, west = start("east"), start("west")
    east.client.create_topic("orders")
    east.client.produce("orders", numbered(5))
    return east, west


def tell(pod, *arguments, **variables):
    return pod.execute(*arguments, "--server", pod.ports["control"], **variables)


def state(pod):
    return json.loads(tell(pod, "status", "--json").stdout)["flows"][0]["state"]


def assert_copied(west):
    assert keys(west.client.read("east.orders", at_least=5)) == keys(numbered(5))


def test_a_source_outage_leaves_pods_alive_ready_and_able_to_fail_over(regions, services, tmp_path, launch):
    east, west = regions
    pod = launch(Pod(tmp_path / "ferry", render("ferry", {"config": CONFIG}), services))
    assert_copied(west)
    assert west.client.configs("east.orders")["retention.ms"] == "86400000"

    east.pod.kill()

    for _ in "the pod that saw it", "a pod that starts during it":
        wait_for(lambda: state(pod) == "stalled", "the flow to stall")
        assert pod.get("/readyz", "http", "HTTPS") == 503
        assert pod.probes() == {"livenessProbe": 200, "readinessProbe": 200}
        assert pod.stop() == 0
        pod.start()
    failover = tell(pod, "failover", "east-to-west", "--force", "--yes")
    assert failover.returncode == 0, failover.stderr
    assert pod.probes() == {"livenessProbe": 200, "readinessProbe": 200}


def test_by_default_only_tokens_get_in_and_the_service_monitor_has_one(regions, services, tmp_path, launch):
    manifests = render("ferry", {"config": CONFIG, "serviceMonitor": {"enabled": True}})
    pod = launch(Pod(tmp_path / "ferry", manifests, services))
    wait_for(lambda: state(pod) == "running", "the flow to run")
    reader = {"FERRY_TOKEN_FILE": "/etc/ferry/tokens/read"}

    assert pod.get("/metrics", "http", "HTTPS") == 401
    assert tell(pod, "status", FERRY_TOKEN_FILE="").returncode != 0
    # As through `kubectl port-forward`, where the server's name is 127.0.0.1.
    assert tell(pod, "status", **reader, FERRY_TLS_SERVER_NAME="").returncode == 0
    assert tell(pod, "pause", "east-to-west", "--yes", **reader).returncode != 0
    assert tell(pod, "pause", "east-to-west", "--yes").returncode == 0

    (endpoint,) = manifests.one("ServiceMonitor")["spec"]["endpoints"]
    token, authority = endpoint["authorization"]["credentials"], endpoint["tlsConfig"]["ca"]["secret"]
    (tmp_path / "ca.crt").write_text(manifests.files("Secret", authority["name"])[authority["key"]])
    job = {
        "job_name": "ferry",
        "scheme": endpoint["scheme"],
        "authorization": {"credentials": manifests.files("Secret", token["name"])[token["key"]]},
        "tls_config": {"ca_file": tmp_path / "ca.crt", "server_name": endpoint["tlsConfig"]["serverName"]},
        "static_configs": [{"targets": [pod.ports[endpoint["port"]]]}],
    }
    prometheus = launch(Prometheus(tmp_path / "prometheus", {"scrape_configs": [job]}))
    wait_for(lambda: prometheus.values('ferry_flow_state{state="paused"}') == [1], "the pause to show")


@pytest.mark.parametrize(
    "security", [{"openHttp": True}, {"insecure": True}], ids=lambda each: next(iter(each))
)
def test_the_other_settings_start_too(regions, services, tmp_path, launch, security):
    values = {"config": CONFIG, "security": security, "into": "west", "partitionMetrics": False}

    pod = launch(Pod(tmp_path / "ferry", render("ferry", values), services))

    assert_copied(regions[1])
    assert pod.get("/metrics", "http") == 200
    wait_for(lambda: state(pod) == "running", "the flow to run")


@pytest.mark.parametrize(
    "security",
    [{}, {"insecure": True}, {"callers": [{"subject": "CN=oncall", "role": "operate"}]}],
    ids=["default", "insecure", "certificates"],
)
def test_the_example_is_accepted_with_its_secrets_and_on_every_interface(tmp_path, security):
    manifests = render("ferry", {**EXAMPLE_VALUES, "security": security})
    secret = {"ca.crt": Authority(tmp_path).certificate.read_text(), "password": "hunter2"}
    manifests.add_secret("east-kafka", secret)
    unmoved = {listen: listen for listen in ("0.0.0.0:7090", "0.0.0.0:7091")}

    checked = Pod(tmp_path / "ferry", manifests, unmoved).execute(
        "check", "--offline", "--config=/etc/ferry/config/ferry.yaml"
    )

    assert checked.returncode == 0, checked.stderr
    assert "0.0.0.0:7090" in checked.stdout
    assert "hunter2" not in manifests.text


def test_the_sidecar_example_copies(regions, services, tmp_path, launch):
    manifests = Manifests((CHARTS / "ferry/examples/sidecar.yaml").read_text())
    manifests.one("ConfigMap")["data"]["ferry.yaml"] += 'control: {listen: "127.0.0.1:0"}\n'
    clusters = dict(
        zip(["kafka-1.east.example.com:9092", "kafka.kafka.svc:9092"], services.values(), strict=True)
    )

    launch(Pod(tmp_path / "ferry", manifests, clusters))

    assert_copied(regions[1])


def test_the_brokers_three_pods_form_a_cluster_that_outlives_one(tmp_path, launch):
    manifests = render("ferry-broker", {"registry": {"enabled": True}}, "east")
    hosts = [f"east-broker-{ordinal}.east-broker.kafka.svc" for ordinal in range(3)]
    names = {f"{host}:{port}": address(free_port()) for host in hosts for port in (9092, 9093)}

    def start(ordinal):
        own = {f"0.0.0.0:{port}": names[f"{hosts[ordinal]}:{port}"] for port in (9092, 9093)}
        return launch(Pod(tmp_path / str(ordinal), manifests, names | own, ordinal))

    with ThreadPoolExecutor() as together:
        pods = list(together.map(start, range(3)))
    client = Client(",".join(pod.ports["kafka"] for pod in pods))
    client.create_topic("orders", 3)
    client.produce("orders", numbered(30, partitions=3))
    first, second = (SchemaRegistryClient({"url": f"http://{pod.ports['registry']}"}) for pod in pods[:2])
    number = first.register_schema("orders-value", Schema('"string"', "AVRO"))

    assert pods[0].stop() == 0

    assert len(client.read("orders")) == 30
    assert second.get_latest_version("orders-value").schema_id == number
