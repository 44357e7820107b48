"""A daemon's gRPC API, called by a stock client that learns it through reflection."""

from contextlib import ExitStack
from typing import Any

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from harness.daemon import Daemon
from harness.ports import address
from harness.waiting import DEADLINE_SECONDS

SERVICE = "ferry.v1.ReplicatorService"


class ReflectedApi:
    def __init__(self, daemon: Daemon, stack: ExitStack) -> None:
        options = [("grpc.enable_http_proxy", 0)]
        self.channel = stack.enter_context(grpc.insecure_channel(address(daemon.control_port), options))
        self.reflection = ProtoReflectionDescriptorDatabase(self.channel)
        self.pool = DescriptorPool(self.reflection)

    def call(self, name: str, service_name: str = SERVICE, /, **fields: Any) -> Any:
        return self._invoke(self.channel.unary_unary, service_name, name, fields)

    def stream(self, name: str, service_name: str, /, **fields: Any) -> Any:
        """An iterator over the replies."""
        return self._invoke(self.channel.unary_stream, service_name, name, fields)

    def _invoke(self, kind: Any, service_name: str, name: str, fields: dict[str, Any]) -> Any:
        method = self.pool.FindServiceByName(service_name).methods_by_name[name]
        request = message_factory.GetMessageClass(method.input_type)(**fields)
        parse = message_factory.GetMessageClass(method.output_type).FromString
        return kind(f"/{service_name}/{name}", None, parse)(request.SerializeToString(), DEADLINE_SECONDS)
