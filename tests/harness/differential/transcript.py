"""Replies in a form in which two brokers that agree are equal."""

from dataclasses import dataclass
from typing import Any

from harness.differential.batches import describe_batches
from harness.differential.protocol import NO_UUID

# Prose for people, and throttling.
_IGNORED = {"error_message", "batch_index_error_message", "documentation", "throttle_time_ms"}
# Beside an error they mean nothing, and Kafka fills them in on some paths only.
_IGNORED_ON_ERROR = {"log_start_offset", "aborted_transactions", "producer_id"}
# Each broker picks its own. They are numbered as they appear, so it still shows which ones are equal.
_CHOSEN = {"member_id": "member", "leader": "member", "producer_id": "producer", "topic_id": "topic"}
_CHOSEN |= {name: name for name in ("port", "cluster_id", "session_id", "log_dir")}
# Only whether there is a value is compared.
_MEASURED = {
    "log_append_time_ms",
    "transaction_start_time_ms",
    "last_timestamp",
    "total_bytes",
    "usable_bytes",
}
# The protocol gives other lists no order.
_ORDERED = {"records", "aborted_transactions", "synonyms"}


@dataclass(frozen=True)
class Entry:
    request: str
    reply: Any
    known_difference: str | None


class Normalizer:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, Any], int] = {}

    def __call__(self, value: Any, name: str = "") -> Any:
        if name == "records" and value:
            value = describe_batches(value) or b""
        if isinstance(value, dict):
            ignored = _IGNORED | (_IGNORED_ON_ERROR if value.get("error_code") else set())
            return {key: self(each, key) for key, each in value.items() if key not in ignored}
        if isinstance(value, list):
            items = [self(each) for each in value]
            return items if name in _ORDERED else sorted(items, key=repr)
        if value in (None, "", -1, NO_UUID) or (name, value) == ("session_id", 0):
            return value
        if name in _CHOSEN:
            kind = _CHOSEN[name]
            return f"<{kind} {self._numbers.setdefault((kind, value), len(self._numbers))}>"
        return "<some>" if name in _MEASURED else value


def differences(ours: Any, theirs: Any, path: str = "") -> list[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        pairs = [(f".{key}", ours.get(key), theirs.get(key)) for key in {**ours, **theirs}]
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        pairs = [(f"[{index}]", one, theirs[index]) for index, one in enumerate(ours)]
    else:
        return [] if ours == theirs else [f"{path or 'reply'}: ferry {ours!r:.400}, Kafka {theirs!r:.400}"]
    return [found for step, one, other in pairs for found in differences(one, other, path + step)]
