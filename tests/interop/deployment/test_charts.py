"""The charts before helm and a real API server."""

import json
from pathlib import Path

import pytest
import yaml

from harness.helm import CHARTS, EXAMPLE_VALUES, Manifests, render
from harness.kubernetes import ApiServer
from harness.paths import ferry_binary
from harness.process import run
from harness.tools import tool

pytestmark = [pytest.mark.tools, pytest.mark.xdist_group("kubernetes")]

MONITORED = {name: {"enabled": True} for name in ("serviceMonitor", "prometheusRule", "dashboard")}
PLACED = {
    "imagePullSecrets": [{"name": "registry"}],
    "nodeSelector": {"pool": "kafka"},
    "tolerations": [{"key": "kafka", "operator": "Exists"}],
}
EVERYTHING = {
    **EXAMPLE_VALUES,
    **PLACED,
    "into": "west",
    "partitionMetrics": False,
    "env": [{"name": "EAST", "valueFrom": {"secretKeyRef": {"name": "east", "key": "password"}}}],
    "security": {
        "tlsSecret": "ours",
        "tokenSecret": "ours",
        "callers": [{"subject": "CN=a", "role": "read"}],
    },
    "serviceAccount": {"annotations": {"role": "mirror"}},
    "podDisruptionBudget": {"maxUnavailable": "50%"},
    "podAnnotations": {"team": "data"},
    "podLabels": {"team": "data"},
    "priorityClassName": "high",
}
VARIANTS = {
    "example": ("ferry", EXAMPLE_VALUES),
    "everything": ("ferry", EVERYTHING),
    "insecure": ("ferry", {**EXAMPLE_VALUES, "security": {"insecure": True}}),
    "broker": ("ferry-broker", {}),
    "broker-alone": ("ferry-broker", {"replicas": 1, "advertise": "kafka.example.com:9092"}),
    "broker-registry": ("ferry-broker", {"registry": {"enabled": True}}),
    "broker-everything": ("ferry-broker", {**MONITORED, **PLACED, "persistence": {"enabled": False}}),
}
each_variant = pytest.mark.parametrize(("chart", "values"), VARIANTS.values(), ids=VARIANTS)


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    with ApiServer(tmp_path_factory.mktemp("kubernetes")) as server:
        server.run("kubectl", "apply", "--filename", Path(__file__).with_name("cluster.yaml"))
        server.run("kubectl", "wait", "--for=condition=Established", "--all", "crd")
        yield server


def dry_run(kubernetes, text):
    strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
    return kubernetes.run("kubectl", "apply", *strictly, "--filename=-", stdin=text, check=False)


@each_variant
def test_helm_lint_finds_nothing(chart, values):
    linted = run([tool("helm"), "lint", "--strict", "--values=-", CHARTS / chart], stdin=json.dumps(values))

    assert "0 chart(s) failed" in linted.stdout


@each_variant
def test_an_api_server_that_admits_only_restricted_pods_takes_every_object(kubernetes, chart, values):
    manifests = render(chart, values)

    answer = dry_run(kubernetes, manifests.text)

    assert answer.returncode == 0, answer.stderr
    assert answer.stdout.count("(server dry run)") == len(manifests.objects)


def test_it_takes_the_sidecar_example(kubernetes):
    answer = dry_run(kubernetes, (CHARTS / "ferry/examples/sidecar.yaml").read_text())

    assert answer.returncode == 0, answer.stderr


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("containerPort: 7090", "containerPort: 99999", "99999"),
        ("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"),
        ("serverName:", "servername:", "servername"),
    ],
)
def test_the_dry_run_would_notice_a_mistake(kubernetes, right, wrong, complaint):
    answer = dry_run(kubernetes, render("ferry", EXAMPLE_VALUES).text.replace(right, wrong))

    assert answer.returncode != 0
    assert complaint in answer.stderr


def test_an_upgrade_keeps_the_certificate_and_tokens_that_the_install_made(kubernetes):
    def secrets_after_upgrade(values):
        command = ["upgrade", "--install", "kept", CHARTS / "ferry", "--values=-"]
        kubernetes.run("helm", *command, stdin=json.dumps(values))
        found = kubernetes.run("kubectl", "get", "secret", "kept-ferry-tls", "kept-ferry-tokens", "-o=json")
        return [secret["data"] for secret in json.loads(found.stdout)["items"]]

    made = secrets_after_upgrade(EXAMPLE_VALUES)

    assert secrets_after_upgrade({**EXAMPLE_VALUES, "replicas": 3}) == made


def with_east(**keys):
    config = EXAMPLE_VALUES["config"]
    return {"config": {**config, "clusters": {**config["clusters"], "east": {"bootstrap": "a:1", **keys}}}}


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({}, "Set config.clusters and config.flows"),
        ({**EXAMPLE_VALUES, "replicaCount": 3}, "replicaCount"),
        ({**EXAMPLE_VALUES, "security": {"insecure": "false"}}, "insecure"),
        ({"config": {**EXAMPLE_VALUES["config"], "control": {"insecure": True}}}, "control"),
        (with_east(sasl={"password": "hunter2"}), "east.sasl.password would be readable in a ConfigMap"),
        (with_east(tls={"key_password": "hunter2"}), "east.tls.key_password would be readable"),
        (
            {**EXAMPLE_VALUES, "security": {"callers": [{"role": "read", "token": "hunter2"}]}},
            "callers.token",
        ),
    ],
)
def test_wrong_values_are_refused_with_their_name(values, complaint):
    with pytest.raises(RuntimeError, match=complaint) as refusal:
        render("ferry", values)

    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(("chart", "values"), [("ferry", EXAMPLE_VALUES), ("ferry-broker", MONITORED)])
def test_rules_and_dashboard_arrive_whole(chart, values):
    manifests = render(chart, {**values, "prometheusRule": {"enabled": True, "runbookUrl": "https://wiki/a"}})

    files = CHARTS / chart / "files"
    rules = (files / "alerts.yaml").read_text().replace("docs/alerts.md#", "https://wiki/a#")
    assert manifests.one("PrometheusRule")["spec"] == yaml.safe_load(rules)
    dashboards = [each["data"].get(f"{chart}.json") for each in manifests.all("ConfigMap")]
    assert (files / "dashboard.json").read_text() in dashboards


@each_variant
def test_every_selector_finds_what_it_is_meant_for(chart, values):
    manifests = render(chart, values)

    (workload,) = manifests.all("Deployment") + manifests.all("StatefulSet")
    pod, service = workload["spec"]["template"], manifests.one("Service")
    (container,) = pod["spec"]["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    targets = [port["targetPort"] for port in service["spec"]["ports"]]
    assert targets == [port["name"] for port in container["ports"]]
    for budget in manifests.all("PodDisruptionBudget"):
        assert budget["spec"]["selector"] == workload["spec"]["selector"]
    for monitor in manifests.all("ServiceMonitor"):
        assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()


def test_the_manifests_name_this_version():
    version = run([ferry_binary(), "--version"]).stdout.split()[1]

    for chart in "ferry", "ferry-broker":
        assert yaml.safe_load((CHARTS / chart / "Chart.yaml").read_text())["appVersion"] == version
    sidecar = Manifests((CHARTS / "ferry/examples/sidecar.yaml").read_text()).one("Deployment")
    assert sidecar["spec"]["template"]["spec"]["initContainers"][0]["image"] == f"ferry:{version}"
