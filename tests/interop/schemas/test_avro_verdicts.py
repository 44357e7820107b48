"""Our verdicts on generated pairs of schemas, beside those of Apache Avro's Java library."""

import copy
import json
import random
from collections import Counter
from pathlib import Path

import pytest

from harness.apache.jars import avro_jar_folder
from harness.process import run

PAIRS = 3000
DEFAULTS = {
    "null": None,
    "boolean": False,
    "int": 0,
    "long": 0,
    "float": 0.5,
    "double": 0.5,
    "string": "",
    "bytes": "\0",
}
LOGICAL = [
    {"type": "int", "logicalType": "date"},
    {"type": "long", "logicalType": "timestamp-millis"},
    {"type": "string", "logicalType": "uuid"},
    {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
    {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 1},
]


class Generator:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.names = 0

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def type(self, depth, around=()):
        pick = self.chance.choice
        kind = pick(
            [
                "plain",
                "plain",
                "logical",
                "enum",
                "fixed",
                *["record", "array", "map", "union", "self"] * (depth > 0),
            ]
        )
        if kind == "record":
            return self.record(depth, around)
        if kind in ("array", "map"):
            return {"type": kind, "items" if kind == "array" else "values": self.type(depth - 1, around)}
        if kind == "union":
            return [
                *self.chance.sample(list(DEFAULTS), pick([1, 2, 3])),
                *[self.record(depth, around)] * pick([0, 1]),
            ]
        if kind == "self" and around:
            return ["null", pick(around)]
        if kind == "enum":
            return {"type": kind, "name": self.name("E"), "symbols": self.chance.sample("ABCD", pick([2, 3]))}
        if kind == "fixed":
            return {"type": kind, "name": self.name("F"), "size": pick([2, 4])}
        return dict(pick(LOGICAL)) if kind == "logical" else pick(list(DEFAULTS))

    def record(self, depth, around=()):
        space, name = self.chance.choice(["a", "b.c"]), self.name("R")
        fields = [
            self.field(depth - 1, (*around, f"{space}.{name}")) for _ in range(self.chance.randint(0, 3))
        ]
        return {"type": "record", "name": name, "namespace": space, "fields": fields}

    def field(self, depth, around=()):
        field = {"name": self.name("f"), "type": self.type(depth, around)}
        first = field["type"][0] if isinstance(field["type"], list) else field["type"]
        if isinstance(first, str) and first in DEFAULTS and self.chance.random() < 0.6:
            field["default"] = DEFAULTS[first]
        return field

    def rename(self, part):
        if self.chance.random() < 0.6:
            part["aliases"] = [
                self.chance.choice(
                    ["", "", "a.", "b.c."] if part.get("type") in ("record", "enum", "fixed") else [""]
                )
                + part["name"]
            ]
        part["name"] = self.name("N")

    def change(self, schema):
        part = self.chance.choice(list(objects_in(schema)))
        move = self.chance.randrange(4)
        slot = next((key for key in ("items", "values") if key in part), "type")
        if "name" in part and move == 0:
            self.rename(part)
        elif "fields" in part and move == 1:
            part["fields"].append(self.field(1))
        elif "fields" in part and move == 2:
            part["fields"] = self.chance.sample(part["fields"], max(len(part["fields"]) - 1, 0))
        elif "fields" in part:
            part["namespace"] = "other"
        elif "symbols" in part:
            part["symbols"] = self.chance.sample("ABCD", move + 1)
            part.pop("default", None)
            part |= {"default": part["symbols"][0]} if self.chance.random() < 0.4 else {}
        elif "size" in part:
            part["size"] = 2 * move
        elif "logicalType" in part:
            part.clear()
            part |= self.chance.choice(LOGICAL)
        else:
            part.pop("default", None)
            old = part[slot] if isinstance(part[slot], list) else [part[slot]]
            part[slot] = [self.type(1), self.chance.choice(list(DEFAULTS)), [*old, "double"], old[-1]][move]

    def pair(self):
        writer = self.record(3)
        reader = copy.deepcopy(writer)
        for _ in range(self.chance.randint(1, 3)):
            self.change(reader)
        return self.chance.sample([json.dumps(reader), json.dumps(writer)], 2)


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects_in(inner)


@pytest.mark.java
def test_verdicts_equal_those_of_apache_avro(east, tmp_path):
    pairs = [Generator(seed).pair() for seed in range(PAIRS)]
    file = tmp_path / "pairs.tsv"
    file.write_text("".join("\t".join(pair) + "\n" for pair in pairs))
    theirs = run(
        ["java", "-cp", f"{avro_jar_folder()}/*", Path(__file__).with_name("AvroVerdicts.java"), file]
    ).stdout.split()

    def verdict(number, reader, writer):
        if "id" not in east.register(f"s{number}", writer):
            return "INVALID"
        answer = east.call("POST", f"compatibility/subjects/s{number}/versions/latest", {"schema": reader})
        return {True: "COMPATIBLE", False: "INCOMPATIBLE", None: "INVALID"}[answer.get("is_compatible")]

    ours = [verdict(number, *pair) for number, pair in enumerate(pairs)]

    print(Counter(theirs))
    assert [each for each in zip(ours, theirs, pairs, strict=True) if each[0] != each[1]][:3] == []
    assert min(Counter(theirs)["COMPATIBLE"], Counter(theirs)["INCOMPATIBLE"]) > PAIRS // 4
