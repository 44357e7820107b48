"""FailoverService, through clients that are not ours."""

import json
import threading

import grpc
import pytest

from harness.api import ReflectedApi
from harness.failover import is_fenced
from harness.ports import address
from harness.process import run
from harness.tools import tool
from harness.waiting import wait_for

SERVICE = "ferry.v1.FailoverService"


@pytest.fixture
def kinds():
    return ("ferry", "ferry")


def code_of(call, *arguments, **fields):
    with pytest.raises(grpc.RpcError) as refusal:
        call(*arguments, **fields)
    return refusal.value.code()


def test_one_call_fails_over_and_the_streams_tell_of_it(mirror, standby, stack):
    api = ReflectedApi(standby(mirror).daemon, stack)
    flows = api.stream("WatchFlows", SERVICE, flow=mirror.name)
    assert next(flows).state == "running"

    first = api.call("Failover", SERVICE, flow=mirror.name, options={"request_id": "night"}).operation
    again = api.call("Failover", SERVICE, flow=mirror.name, options={"request_id": "night"}).operation
    progress = [each.operation for each in api.stream("WatchOperation", SERVICE, id=first.id)]

    assert again.id == first.id
    assert (progress[-1].state, len(progress[-1].partitions)) == ("succeeded", 2)
    assert not any(each.done for each in progress[:-1])
    moved = next(each for each in flows if each.failed_over_topics)
    assert (moved.state, moved.target, list(moved.fenced_topics)) == ("failed_over", "west", [mirror.topic])
    assert [each.id for each in api.call("ListOperations", SERVICE, flow=mirror.name).operations] == [
        first.id
    ]

    back = api.call("Failback", SERVICE, flow=mirror.name, options={"request_id": "morning"}).operation
    assert list(api.stream("WatchOperation", SERVICE, id=back.id))[-1].operation.state == "succeeded"
    assert (
        api.call("Failback", SERVICE, flow=mirror.name, options={"request_id": "morning"}).operation.id
        == back.id
    )
    assert not next(each for each in flows if each.state == "running").failed_over_topics


def test_refusals_have_standard_codes(mirror, standby, stack, open_shop):
    operator = standby(mirror)
    api = ReflectedApi(operator.daemon, stack)
    codes = grpc.StatusCode
    flow = mirror.name

    assert code_of(api.call, "Failover", SERVICE, flow="nope") == codes.NOT_FOUND
    assert code_of(api.call, "Failover", SERVICE, flow=flow, topics=[""]) == codes.INVALID_ARGUMENT
    assert code_of(api.call, "Failover", SERVICE, flow=flow, source_alive=True) == codes.INVALID_ARGUMENT
    assert (
        code_of(api.call, "Failover", SERVICE, flow=flow, options={"timeout": {"seconds": -1}})
        == codes.INVALID_ARGUMENT
    )
    assert code_of(api.call, "Failover", SERVICE, flow=flow, force=True) == codes.FAILED_PRECONDITION
    assert code_of(api.call, "Failback", SERVICE, flow=flow) == codes.FAILED_PRECONDITION
    assert code_of(api.call, "Rescue", SERVICE, flow=flow) == codes.INVALID_ARGUMENT
    assert code_of(api.call, "GetOperation", SERVICE, id=f"{flow}/7") == codes.NOT_FOUND
    assert code_of(api.call, "GetOperation", SERVICE, id=flow) == codes.INVALID_ARGUMENT

    shop = open_shop(mirror)
    shop.start_producers(mirror.source.client, transactional=False)
    shop.start_consumers(mirror.source.client, [mirror.topic])
    shop.wait_for_business(10)
    operation = operator.begin("failover")
    assert code_of(api.call, "Failover", SERVICE, flow=flow) == codes.ABORTED
    assert api.call("CancelOperation", SERVICE, id=operation).operation.state in ("rolling_back", "cancelled")


def test_watchers_cannot_use_up_the_threads_that_a_failover_needs(mirror, standby, stack):
    operator = standby(mirror)
    api = ReflectedApi(operator.daemon, stack)
    watchers = [api.stream("WatchFlows", SERVICE) for _ in range(16)]
    for each in watchers:
        next(each)

    assert code_of(next, api.stream("WatchFlows", SERVICE)) == grpc.StatusCode.RESOURCE_EXHAUSTED
    silence = threading.Event()
    stack.callback(silence.set)
    reflect = api.channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    idlers = [reflect(iter(silence.wait, True)) for _ in range(40)]
    wait_for(lambda: sum(each.done() for each in idlers) >= 32, "the surplus to be turned away")
    assert operator.run("failover")["promoted"]


@pytest.mark.tools
def test_grpcurl_drills_fails_over_and_verifies(mirror, standby):
    port = standby(mirror).daemon.control_port

    def last_answer(method, **request):
        command = [
            tool("grpcurl"),
            "-plaintext",
            "-d",
            json.dumps(request),
            address(port),
            f"{SERVICE}/{method}",
        ]
        return json.loads("{" + ("\n" + run(command).stdout).rsplit("\n{", 1)[1])

    for method in "Drill", "Failover":
        begun = last_answer(method, flow=mirror.name, options={"timeout": "90s"})["operation"]
        assert last_answer("WatchOperation", id=begun["id"])["operation"]["state"] == "succeeded"

    assert is_fenced(mirror.source.client, mirror.topic)
    assert last_answer("Verify", flow=mirror.name)["equal_records"] == "20"
    assert last_answer("Unfence", flow=mirror.name)["topics"] == [mirror.topic]
