"""A member of a group with the classic protocol, one request at a time."""

import struct
from collections.abc import Callable, Sequence
from typing import Any, Self

from harness.differential.conversation import Conversation
from harness.differential.protocol import Struct
from harness.differential.requests import Topic

_MEMBER_ID_REQUIRED = 79
_NO_USER_DATA = bytes(4)


def _one_topic(name: str) -> bytes:
    return struct.pack(">hih", 0, 1, len(name)) + name.encode()


def assignment(topic: str, partitions: Sequence[int]) -> bytes:
    numbers = struct.pack(f">i{len(partitions)}i", len(partitions), *partitions)
    return _one_topic(topic) + numbers + _NO_USER_DATA


class ClassicMember:
    """Its group, and the topic that it subscribes to, have the scenario's name unless told otherwise."""

    def __init__(
        self,
        broker: Conversation,
        group: str | None = None,
        instance_id: str | None = None,
        **join_fields: Any,
    ) -> None:
        self.broker = broker
        self.identity: dict[str, Any] = {
            "group_id": broker.name if group is None else group,
            "member_id": "",
            "group_instance_id": instance_id,
        }
        self.generation = -1
        self._join_fields = {
            "session_timeout_ms": 60_000,
            "rebalance_timeout_ms": 60_000,
            "protocol_type": "consumer",
            "protocols": [{"name": "range", "metadata": _one_topic(broker.name) + _NO_USER_DATA}],
            **join_fields,
        }

    def begin_join(self, version: int | None = None) -> Callable[[], Struct]:
        """Gives a function that waits for the answer."""
        waiting = self.broker.send("JoinGroup", version, **self.identity, **self._join_fields)

        def finish() -> Struct:
            reply = waiting()
            self.broker.record(reply, f"JoinGroup {version}")
            self.identity["member_id"], self.generation = reply.member_id, reply.generation_id
            return reply

        return finish

    def join(self, version: int | None = None) -> Self:
        if self.begin_join(version)().error_code == _MEMBER_ID_REQUIRED:
            self.begin_join(version)()
        return self

    def sync(self, *members: Self, version: int | None = None, **fields: Any) -> None:
        """As the leader, it gives each of `members` a byte of its own."""
        shares = [
            {"member_id": each.identity["member_id"], "assignment": bytes([number])}
            for number, each in enumerate(members)
        ]
        usual = {"generation_id": self.generation, "protocol_type": "consumer", "protocol_name": "range"}
        self.broker.ask("SyncGroup", version, **(self.identity | usual | {"assignments": shares} | fields))

    def heartbeat(self, version: int | None = None, **fields: Any) -> None:
        self.broker.ask("Heartbeat", version, **(self.identity | {"generation_id": self.generation} | fields))

    def leave(self, version: int | None = None, **fields: Any) -> None:
        member = self.identity | fields
        group = member.pop("group_id")
        self.broker.ask(
            "LeaveGroup", version, group_id=group, member_id=member["member_id"], members=[member]
        )

    def commit(self, topic: Topic, offset: int, **fields: Any) -> None:
        caller: dict[str, Any] = self.identity | {"generation_id_or_member_epoch": self.generation} | fields
        topic.commit(caller.pop("group_id"), offset, **caller)
