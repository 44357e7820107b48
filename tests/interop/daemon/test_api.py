"""The gRPC API, through the stock Python client and with nothing but what reflection tells it."""

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from harness.api import SERVICE, ReflectedApi
from harness.waiting import DEADLINE_SECONDS, wait_for


class Api(ReflectedApi):
    def refusal(self, name, **fields):
        with pytest.raises(grpc.RpcError) as refused:
            self.call(name, **fields)
        return refused.value.code()

    def serves(self, service):
        reply = HealthStub(self.channel).Check(HealthCheckRequest(service=service), DEADLINE_SECONDS)
        return reply.status == HealthCheckResponse.SERVING


@pytest.fixture
def stranded_api(stranded, stack):
    stranded.start_and_listen()
    stranded.wait_for_state("stalled")
    return Api(stranded, stack)


def test_reflection_describes_the_service_and_health(stranded_api):
    assert {SERVICE, "grpc.health.v1.Health"} <= set(stranded_api.reflection.get_services())
    assert (
        stranded_api.call("Check", "grpc.health.v1.Health", service=SERVICE).status
        == HealthCheckResponse.SERVING
    )


def test_a_flow_that_never_connected_is_not_healthy_and_has_no_lag(stranded_api):
    (flow,) = stranded_api.call("GetStatus", flow="east-to-west").flows

    assert flow.state == "stalled"
    assert not flow.HasField("lag_seconds")
    assert not stranded_api.serves("")
    assert not stranded_api.serves("flow/east-to-west")


def test_bad_requests_get_their_codes_and_do_no_harm(stranded_api):
    assert stranded_api.refusal("GetStatus", flow="other") == grpc.StatusCode.NOT_FOUND
    assert stranded_api.refusal("Resume", flow="é" * 20_000) == grpc.StatusCode.NOT_FOUND
    assert stranded_api.refusal("Pause", flow="east-to-west", topic="") == grpc.StatusCode.INVALID_ARGUMENT
    assert stranded_api.refusal("Pause", flow="x" * 100_000) == grpc.StatusCode.RESOURCE_EXHAUSTED
    with pytest.raises(grpc.RpcError):
        stranded_api.channel.unary_unary(f"/{SERVICE}/Pause")(b"\xff\xff\xff", DEADLINE_SECONDS)

    assert len(stranded_api.call("GetStatus").flows) == 2


def test_a_topic_is_paused_and_resumed(mirror, running, stack):
    api = Api(running, stack)

    def partitions():
        return [(each.paused, each.position) for each in api.call("GetStatus").flows[0].partitions]

    wait_for(lambda: api.serves("") and api.serves(f"flow/{mirror.name}"), "health")
    api.call("Pause", flow=mirror.name, topic=mirror.topic)
    mirror.write(4)
    wait_for(lambda: partitions() == [(True, 3), (True, 3)], "the pause")
    assert api.refusal("Pause", flow=mirror.name, topic="unknown") == grpc.StatusCode.NOT_FOUND
    api.call("Resume", flow=mirror.name, topic=mirror.topic)

    wait_for(lambda: partitions() == [(False, 5), (False, 5)], "the rest to be copied")
