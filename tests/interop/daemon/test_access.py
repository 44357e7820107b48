"""TLS, tokens, client certificates and roles on ferry's own listeners."""

import base64
import http.client
import json
import re
import ssl

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from harness.certificates import Authority
from harness.paths import ROOT
from harness.ports import HOST, address
from harness.waiting import DEADLINE_SECONDS, wait_for

READER, OPERATOR, STRANGER = "token-of-a-reader", "token-of-an-operator", "token-of-a-stranger"

# Every method that is not here must need the role `operate`.
READS = {"GetStatus", "Translate", "GetOperation", "ListOperations", "WatchOperation", "WatchFlows"}


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "certificates")


def reconfigure(daemon, **changes):
    daemon.configure(json.loads(daemon.config_file.read_text()) | changes)


@pytest.fixture
def guarded(stranded, authority, tmp_path):
    server = authority.issue("server", names=["ferry.test"])
    (tmp_path / "token").write_text(OPERATOR + "\n")
    access = {
        "tls": {"certificate": server.certificate, "key": server.key, "ca": authority.certificate},
        "callers": [
            {"name": "dashboards", "role": "read", "token": READER},
            {"name": "oncall", "role": "operate", "token": "${file:token}"},
            {"subject": "CN=ann", "role": "operate"},
            {"subject": "CN=bob", "role": "read"},
        ],
    }
    reconfigure(stranded, control=access, http=access)
    stranded.command = [*stranded.command, "--log-level", "debug"]
    stranded.start_and_listen()
    yield stranded
    said = stranded.log_text() + stranded.check("--offline").stdout
    assert not any(secret in said for secret in (READER, OPERATOR, STRANGER, "PRIVATE KEY"))


def channel_to(daemon, authority, identity=None):
    own = (identity.key.read_bytes(), identity.certificate.read_bytes()) if identity else ()
    credentials = grpc.ssl_channel_credentials(authority.certificate.read_bytes(), *own)
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    return grpc.secure_channel(address(daemon.control_port), credentials, options)


def outcome_of(channel, path, token=None):
    headers = [("authorization", f"Bearer {token}")] if token else []
    try:
        next(channel.unary_stream(path)(b"", DEADLINE_SECONDS, headers), None)
    except grpc.RpcError as refusal:
        return refusal.code()
    return grpc.StatusCode.OK


def page(daemon, authority, path, authorization=None, identity=None):
    context = ssl.create_default_context(cafile=authority.certificate)
    if identity:
        context.load_cert_chain(identity.key_store)
    server = http.client.HTTPSConnection(HOST, daemon.http_port, context=context, timeout=DEADLINE_SECONDS)
    try:
        server.request("GET", path, headers={"Authorization": authorization} if authorization else {})
        reply = server.getresponse()
        return reply.status, reply.read().decode()
    finally:
        server.close()


def test_every_method_needs_its_role(guarded, authority, stack):
    refusals = {grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED}
    nobody, ann, bob, unlisted = (
        stack.enter_context(channel_to(guarded, authority, name and authority.issue(name)))
        for name in (None, "ann", "bob", "eve")
    )
    reflection = ProtoReflectionDescriptorDatabase(nobody)
    services = [name for name in reflection.get_services() if not name.startswith("grpc.")]
    pool = DescriptorPool(reflection)
    methods = [method for service in services for method in pool.FindServiceByName(service).methods]
    assert {method.name for method in methods} > READS

    for method in methods:
        path = f"/{method.containing_service.full_name}/{method.name}"
        for caller in (nobody, None), (nobody, STRANGER), (unlisted, None), (ann, STRANGER):
            assert outcome_of(caller[0], path, caller[1]) == grpc.StatusCode.UNAUTHENTICATED, path
        for outcome in outcome_of(nobody, path, READER), outcome_of(bob, path):
            assert (outcome == grpc.StatusCode.PERMISSION_DENIED) == (method.name not in READS), path
            assert outcome != grpc.StatusCode.UNAUTHENTICATED, path
        assert not {outcome_of(nobody, path, OPERATOR), outcome_of(ann, path)} & refusals, path


def test_a_stranger_gets_the_probes_verdicts_and_nothing_else(guarded, authority):
    basic = "Basic " + base64.b64encode(f"anybody:{READER}".encode()).decode()
    wait_for(
        lambda: "east-to-north" in page(guarded, authority, "/readyz", f"Bearer {READER}")[1], "the flows"
    )

    assert page(guarded, authority, "/livez") == (200, "ok\n")
    assert page(guarded, authority, "/readyz") == page(guarded, authority, "/healthz") == (503, "failing\n")
    for path in "/", "/metrics", "/absent":
        assert (
            page(guarded, authority, path)[0]
            == page(guarded, authority, path, f"Bearer {STRANGER}")[0]
            == 401
        )
        assert page(guarded, authority, path, identity=authority.issue("eve"))[0] == 401
    for proof in (
        {"authorization": f"Bearer {READER}"},
        {"authorization": basic},
        {"identity": authority.issue("bob")},
    ):
        assert "ferry_flow_state" in page(guarded, authority, "/metrics", **proof)[1]
    with channel_to(guarded, authority) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), DEADLINE_SECONDS)
        assert reply.status == reply.NOT_SERVING


def test_a_certificate_from_another_ca_proves_nothing(guarded, authority, tmp_path):
    forged = Authority(tmp_path / "other").issue("ann")

    with channel_to(guarded, authority, forged) as channel:
        assert outcome_of(channel, "/ferry.v1.ReplicatorService/GetStatus") == grpc.StatusCode.UNAVAILABLE
    with pytest.raises(OSError):
        page(guarded, authority, "/metrics", identity=forged)


def test_the_commands_take_credentials_and_each_change_is_logged_with_its_caller(
    guarded, ferry, authority, tmp_path
):
    ann = authority.issue("ann")
    variables = {"FERRY_SERVER": address(guarded.control_port), "FERRY_TLS_CA": str(authority.certificate)}

    def pause(*options, **more):
        return ferry(
            "pause", "east-to-west", "--yes", "--timeout", "1s", *options, environment=variables | more
        )

    assert "east-to-west" in ferry("status", environment=variables | {"FERRY_TOKEN": READER}).stdout
    assert "dashboards has the role read" in pause(FERRY_TOKEN=READER).stderr
    pause("--token-file", tmp_path / "token", "--tls-server-name", "ferry.test")
    locked = ann.encrypted_key("open-sesame")
    pause("--tls-certificate", ann.certificate, "--tls-key", locked, FERRY_TLS_KEY_PASSWORD="open-sesame")

    changes = [line for line in guarded.log_text().splitlines() if "PauseRequest" in line]
    assert [("refused" in line, "oncall at" in line, "CN=ann at" in line) for line in changes] == [
        (True, False, False),
        (False, True, False),
        (False, False, True),
    ]


def test_a_command_names_what_is_wrong_with_its_credentials(guarded, authority, tmp_path):
    other = Authority(tmp_path / "other", "other")
    forged = other.issue("ann")
    trusting = ["--tls-ca", authority.certificate]
    for options, hint in [
        ([], "speaks TLS. Add --tls"),
        (["--tls-ca", other.certificate], "unknown CA"),
        ([*trusting, "--tls-server-name", "other.test"], "not for the host other.test"),
        ([*trusting, "--tls-certificate", forged.certificate, "--tls-key", forged.key], "control.tls.ca"),
        (trusting, "needs a token or a client certificate. Give --token-file"),
        ([*trusting, "--token-file", STRANGER], "cannot be read"),
    ]:
        answer = guarded.tell("status", *options, check=False)

        assert answer.returncode != 0 and hint in answer.stderr and STRANGER not in answer.stderr, (
            answer.stderr
        )


def test_certificates_and_tokens_are_replaced_without_a_restart(guarded, authority, tmp_path):
    def admitted(by, token):
        with channel_to(guarded, by) as channel:
            called = outcome_of(channel, "/ferry.v1.ReplicatorService/GetStatus", token) == grpc.StatusCode.OK
        try:
            return called, page(guarded, by, "/metrics", f"Bearer {token}")[0] == 200
        except ssl.SSLError:
            return called, False

    successor = Authority(tmp_path / "successor", "successor")
    renewed = successor.issue("server")
    (tmp_path / "certificates/server.pem").write_bytes(renewed.certificate.read_bytes())
    wait_for(lambda: "stay in use" in guarded.log_text(), "the certificate without its key to be noticed")
    assert admitted(authority, OPERATOR) == (True, True)

    (tmp_path / "certificates/server.key").write_bytes(renewed.key.read_bytes())
    (tmp_path / "token").write_text(STRANGER)
    wait_for(lambda: admitted(successor, STRANGER) == (True, True), "the new files to be used")
    assert admitted(successor, OPERATOR) == (False, False)

    (tmp_path / "token").write_text("")
    wait_for(lambda: admitted(successor, STRANGER) == (False, False), "the emptied token to admit nobody")


def test_an_open_control_listener_is_refused_beyond_loopback(stranded, authority):
    server = authority.issue("server")
    tls = {"tls": {"certificate": server.certificate, "key": server.key}}
    callers = {"callers": [{"name": "oncall", "role": "operate", "token": OPERATOR}]}

    # `check --offline` opens no socket.
    for access, status in ({}, 2), (tls, 2), (callers, 2), (tls | callers, 0), ({"insecure": True}, 0):
        reconfigure(stranded, control={"listen": "0.0.0.0:7090", **access})
        report = stranded.check("--offline")
        assert report.returncode == status and ("insecure: true" in report.stderr) == (status == 2)
    reconfigure(stranded, control={})
    assert stranded.check("--offline", "--control-listen", "[::]:7090").returncode == 2
    assert stranded.check("--offline", "--control-listen", "[::]:7090", "--control-insecure").returncode == 0


def test_a_key_store_and_tokens_are_enough_without_a_client_ca(stranded, ferry, authority):
    tls = {"keystore": authority.issue("server").pkcs12("open-sesame"), "keystore_password": "open-sesame"}
    access = {"tls": tls, "callers": [{"name": "dashboards", "role": "read", "token": READER}]}
    reconfigure(stranded, control=access, http=access)
    stranded.start_and_listen()
    options = ["--server", address(stranded.control_port), "--tls-ca", authority.certificate]

    wait_for(
        lambda: "east-to-west" in ferry("status", *options, environment={"FERRY_TOKEN": READER}).stdout,
        "status",
    )
    assert page(stranded, authority, "/metrics", f"Bearer {READER}")[0] == 200


def test_a_listener_whose_certificate_does_not_load_stops_the_start(stranded, authority):
    tls = {"certificate": authority.issue("one").certificate, "key": authority.issue("other").key}
    for listener, other in ("control", "http"), ("http", "control"):
        reconfigure(stranded, **{listener: {"tls": tls}, other: {}})
        stranded.start()

        assert stranded.wait() == 2
        assert (
            f"{listener}.tls: the key" in stranded.log_text()
            and f"{listener}.tls" in stranded.check("--offline").stdout
        )


def test_the_manuals_example_is_valid(ferry, authority, tmp_path):
    example = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/security.md").read_text(), re.S)[0]
    folder = authority.issue("ferry").key.parent
    (folder / "ca.pem").write_bytes(authority.certificate.read_bytes())
    for name, content in ("ferry.yaml", example), ("east.password", OPERATOR), ("read.token", READER):
        (folder / name).write_text(content)

    for options in ["--offline"], ["--acls"]:
        report = ferry("check", "--config", folder / "ferry.yaml", *options)
        assert report.returncode == 0 and OPERATOR not in report.stdout and READER not in report.stdout, (
            report.stderr
        )
