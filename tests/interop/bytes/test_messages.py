"""Every definition in kafka/wire, at every version, against the bytes of kafka-clients.

Values are made up from the specifications in the jar, and the Java client encodes them. Ferry must find the
same values under the same names, and encode the same bytes again.
"""

import base64
import itertools
import json
import re
import zipfile

import pytest

from harness.apache.jars import LATEST, jar_folder

INTEGER_BITS = {"int8": 8, "int16": 16, "uint16": 16, "int32": 32, "int64": 64}
BINARY = ("bytes", "records")
NO_UUID = "A" * 22


def folded(name):
    """Ferry leaves out the version marks that Kafka has put into a few names."""
    return name.replace("_", "").lower().replace("v3andbelow", "")


def covers(versions, version):
    """`versions` is as in a specification: none, 3, 3+ or 3-5."""
    if versions == "none":
        return False
    first, _, last = versions.replace("+", "-32767").partition("-")
    return int(first) <= version <= int(last or first)


@pytest.fixture(scope="module")
def apache_specifications():
    with zipfile.ZipFile(jar_folder(LATEST) / f"kafka-clients-{LATEST}.jar") as jar:
        texts = [jar.read(name).decode() for name in jar.namelist() if name.endswith(".json")]
    specifications = [json.loads(re.sub(r"(?m)^\s*//.*|(?<=[,{\[])\s+//.*", "", text)) for text in texts]
    return {folded(specification["name"]): specification for specification in specifications}


class Sample:
    """One message. `filling` is distinct, defaults, nulls, or null_bytes (which ferry reads as empty)."""

    def __init__(self, specification, version, filling):
        self.version = version
        self.filling = filling
        self._shared = {struct["name"]: struct["fields"] for struct in specification.get("commonStructs", [])}
        self._numbers = itertools.count(1)
        self._fields = specification["fields"]
        self.value = self._struct(self._fields)

    def differences(self, found):
        return list(self._compare(self._fields, self.value, found, ""))

    def _members(self, field):
        return field.get("fields") or self._shared.get(field["type"].removeprefix("[]"))

    def _struct(self, fields):
        return {
            field["name"][0].lower() + field["name"][1:]: self._field(field)
            for field in fields
            if covers(field["versions"], self.version)
        }

    def _field(self, field):
        kind = field["type"]
        nullable = covers(field.get("nullableVersions", "none"), self.version)
        if nullable and self.filling == ("null_bytes" if kind in BINARY else "nulls"):
            return None
        if self.filling == "defaults" and ("tag" in field or not self._members(field)):
            default = self._default(field)
            return "" if kind in BINARY else default
        if kind.startswith("[]"):
            return [self._element(field, kind[2:]) for _ in range(2)]
        return self._element(field, kind)

    def _element(self, field, kind):
        number = next(self._numbers)
        if members := self._members(field):
            return self._struct(members)
        if kind in INTEGER_BITS:  # With bits in the highest byte, so that a wrong width shows.
            return 2 ** (INTEGER_BITS[kind] - 2) + number % 60
        if kind in BINARY:
            return base64.b64encode(bytes([number % 256]) * 130).decode()
        return {
            "bool": number % 2 == 1 if self.filling == "distinct" else not self._default(field),
            "float64": number + 0.5,
            "string": f"text-ü-{number}",
            "uuid": base64.urlsafe_b64encode(number.to_bytes(2) * 8).decode().rstrip("="),
        }[kind]

    def _default(self, field):
        kind, text = field["type"], str(field.get("default", ""))
        if text == "null":
            return None
        if kind.startswith("[]"):
            return []
        if members := self._members(field):
            return self._struct(members)
        if kind in INTEGER_BITS:
            return int(text or "0", 0)
        if kind == "float64":
            return float(text or 0)
        return {"bool": text.lower() == "true", "uuid": text or NO_UUID}.get(kind, text)

    def _compare(self, fields, sent, found, place):
        sent = {folded(name): value for name, value in sent.items()}
        found = {folded(name): value for name, value in found.items()}
        known = {folded(field["name"]): field for field in fields}
        for name in sorted(sent.keys() | found.keys()):
            if name not in known or name not in found:
                yield f"{place}{name} is known to one side only"
            elif name in sent:
                yield from self._compare_field(known[name], sent[name], found[name], place + name)
            elif not self._members(known[name]):
                # Code reads a field whatever the version, so it must then have Kafka's default.
                default = self._default(known[name])
                if found[name] != default and not (found[name] in (None, "", []) and not default):
                    yield f"{place}{name} has the default {found[name]!r}, not {default!r}"

    def _compare_field(self, field, sent, found, place):
        members = self._members(field)
        if members and sent and found and len(sent if isinstance(sent, list) else found) == len(found):
            pairs = zip(sent, found, strict=True) if isinstance(sent, list) else [(sent, found)]
            for one, other in pairs:
                yield from self._compare(members, one, other, f"{place}.")
        elif found != (base64.b64decode(sent or "").hex() if field["type"] in BINARY else sent):
            yield f"{place} is {found!r:.80}, not {sent!r:.80}"


def faults_of(entry, specification, probe, apache_client):
    assert entry["key"] == specification.get("apiKey", -1), entry
    for version in range(entry["oldest"], entry["newest"] + 1):
        if not covers(specification["validVersions"], version):
            yield f"version {version} does not exist"
            continue
        for filling in "distinct", "defaults", "nulls", "null_bytes":
            sample = Sample(specification, version, filling)
            encoded = apache_client(
                "message", type=specification["name"], key=entry["key"], version=version, value=sample.value
            )
            answer = probe("message", entry["name"], entry["kind"], version, encoded)
            yield from sample.differences(answer["value"])
            if answer["encoded"] != encoded and filling != "null_bytes":
                yield f"version {version} with {filling} encodes to other bytes"


def test_every_definition_gives_the_bytes_of_the_java_client(probe, apache_client, apache_specifications):
    faults = set()
    checked = set()
    for entry in probe("catalogue"):
        names = [folded(entry["name"] + entry["kind"]), folded(entry["kind"]), folded(entry["name"])]
        specification = next(filter(None, map(apache_specifications.get, names)), None)
        if specification is None:
            assert entry["key"] < 0, f"Kafka has no such API: {entry}"
            continue  # One of ferry's own storage formats.
        checked.add(specification["name"])
        found = faults_of(entry, specification, probe, apache_client)
        faults |= {f"{specification['name']}: {fault}" for fault in found}

    assert not faults, "\n".join(sorted(faults))
    assert {"FetchRequest", "ProduceResponse"} <= checked


def test_error_codes_have_the_same_names_and_are_retried_alike(probe, apache_client):
    assert sorted(probe("errors")) == sorted(apache_client("errors"))
