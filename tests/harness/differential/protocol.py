"""Any version of any Kafka message, by the specifications in the Java client's jar. Names are snake case."""

import functools
import io
import json
import re
import struct
import zipfile
from collections.abc import Mapping
from typing import Any

from harness.apache.jars import LATEST, jar_folder

Spec = Mapping[str, Any]

NO_UUID = bytes(16)
_NUMBERS = {"bool": "?", "int8": "b", "int16": "h", "uint16": "H", "int32": "i", "int64": "q", "float64": "d"}


class Struct(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


@functools.cache
def _specifications() -> dict[str, Spec]:
    with zipfile.ZipFile(jar_folder(LATEST) / f"kafka-clients-{LATEST}.jar") as jar:
        texts = [
            jar.read(name).decode() for name in jar.namelist() if re.match(r"common/message/.*json", name)
        ]
    parsed = (json.loads(re.sub(r"^\s*//.*$", "", text, flags=re.MULTILINE)) for text in texts)
    return {each["name"]: each for each in parsed}


def specification(message: str) -> Spec:
    return _specifications()[message]


@functools.cache
def request_names() -> dict[int, str]:
    """By API key."""
    requests = (each for each in _specifications().values() if each["type"] == "request")
    return {each["apiKey"]: each["name"].removesuffix("Request") for each in requests}


def version_range(text: str) -> range:
    if text == "none":
        return range(0)
    first, _, last = text.replace("+", "-999").partition("-")
    return range(int(first), int(last or first) + 1)


def field_name(field: Spec) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", field["name"]).lower()


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _read_varint(source: io.BytesIO) -> int:
    first = source.read(1)[0]
    return first if first < 0x80 else first & 0x7F | _read_varint(source) << 7


def _default(field: Spec) -> Any:
    kind, given = field["type"], str(field.get("default", ""))
    if given == "null":
        return None
    if kind == "bool":
        return given.lower() == "true"
    if kind in _NUMBERS:
        return int(given or "0", 0)
    plain = {"string": given, "uuid": NO_UUID, "bytes": b"", "records": b""}
    return plain.get(kind, [] if kind.startswith("[]") else {})


class Codec:
    """One version of one message. Fields that the version lacks are left out, and those not given default."""

    def __init__(self, message: str, version: int) -> None:
        self._spec = specification(message)
        self._version = version
        self._shared = {each["name"]: each["fields"] for each in self._spec.get("commonStructs", [])}
        self.flexible = version in version_range(self._spec["flexibleVersions"])

    def encode(self, values: Spec) -> bytes:
        return self._write_struct(self._spec["fields"], values)

    def decode(self, source: io.BytesIO) -> Struct:
        message = self._read_struct(self._spec["fields"], source)
        assert not source.read(), f"bytes are left after {self._spec['name']} {self._version}"
        return message

    def _has(self, field: Spec, key: str = "versions") -> bool:
        return self._version in version_range(field.get(key, "none"))

    def _fields_of(self, field: Spec, kind: str) -> list[Spec]:
        return list(field.get("fields") or self._shared[kind])

    def _write_struct(self, fields: list[Spec], values: Spec) -> bytes:
        assert values.keys() <= {field_name(field) for field in fields}, f"unknown fields among {[*values]}"
        parts = [
            self._write(field, field["type"], values.get(field_name(field), _default(field)))
            for field in fields
            if self._has(field) and "tag" not in field
        ]
        return b"".join(parts) + (b"\0" if self.flexible else b"")

    def _write(self, field: Spec, kind: str, value: Any) -> bytes:
        if kind in _NUMBERS:
            return struct.pack(f">{_NUMBERS[kind]}", value)
        if kind == "uuid":
            return bytes(value)
        if kind.startswith("[]") or kind in ("string", "bytes", "records"):
            items = value.encode() if isinstance(value, str) else value
            count = -1 if items is None else len(items)
            length = (
                _varint(count + 1)
                if self.flexible
                else struct.pack(">h" if kind == "string" else ">i", count)
            )
            if kind.startswith("[]"):
                return length + b"".join(self._write(field, kind[2:], each) for each in items or [])
            return length + bytes(items or b"")
        if value is None:
            return b"\xff"
        present = b"\1" if kind == field["type"] and self._has(field, "nullableVersions") else b""
        return present + self._write_struct(self._fields_of(field, kind), value)

    def _read_struct(self, fields: list[Spec], source: io.BytesIO) -> Struct:
        values = Struct()
        for field in fields:
            if self._has(field) and "tag" not in field:
                value = values[field_name(field)] = self._read(field, field["type"], source)
                assert value is not None or self._has(field, "nullableVersions"), f"{field['name']} is null"
        tagged = {int(field["tag"]): field for field in fields if "tag" in field}
        for _ in range(_read_varint(source) if self.flexible else 0):
            field = tagged[_read_varint(source)]
            content = io.BytesIO(source.read(_read_varint(source)))
            values[field_name(field)] = self._read(field, field["type"], content)
        return values

    def _read(self, field: Spec, kind: str, source: io.BytesIO) -> Any:
        if kind in _NUMBERS:
            layout = struct.Struct(f">{_NUMBERS[kind]}")
            return layout.unpack(source.read(layout.size))[0]
        if kind == "uuid":
            return source.read(len(NO_UUID))
        if kind.startswith("[]") or kind in ("string", "bytes", "records"):
            width = "int16" if kind == "string" else "int32"
            count = _read_varint(source) - 1 if self.flexible else self._read(field, width, source)
            if count < 0:
                return None
            if kind.startswith("[]"):
                return [self._read(field, kind[2:], source) for _ in range(count)]
            return source.read(count).decode() if kind == "string" else source.read(count)
        if kind == field["type"] and self._has(field, "nullableVersions") and source.read(1) == b"\xff":
            return None
        return self._read_struct(self._fields_of(field, kind), source)


def encode_request(api: str, version: int, values: Spec) -> bytes:
    """A whole frame, from the client "differential"."""
    codec = Codec(f"{api}Request", version)
    header = struct.pack(
        ">hhih12s", specification(f"{api}Request")["apiKey"], version, 1, 12, b"differential"
    )
    content = header + (b"\0" if codec.flexible else b"") + codec.encode(values)
    return len(content).to_bytes(4) + content


def decode_reply(api: str, version: int, frame: bytes) -> Struct:
    codec = Codec(f"{api}Response", version)
    header_bytes = 5 if codec.flexible and api != "ApiVersions" else 4
    return codec.decode(io.BytesIO(frame[header_bytes:]))
