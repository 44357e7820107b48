"""Generated files, read by `ferry import` and by the real MirrorMakerConfig."""

import json
import random
import re
from pathlib import Path

import pytest
import yaml

from harness.apache.java import java_command
from harness.ferry_broker import FerryBroker
from harness.migration import IDENTITY, ferry_import
from harness.paths import ferry_binary
from harness.process import run

FILES = 120
TOPICS = [
    "orders",
    "ORDERS-eu",
    "orders.replica",
    "ordersXreplica",
    "pay.in",
    "pay-internal",
    "app.internal",
    "web_internal",
    "__own",
    "heartbeats",
    "my-heartbeats",
    "A.heartbeats",
    "B.heartbeats",
    "C.B.heartbeats",
    "B_heartbeats2",
    "A.orders",
    "B.orders",
    "C.B.orders",
    "B_pay",
    "C_B_pay",
    "BB.orders",
    "x.B",
    "mm2-status.A.internal",
    "mm2_own_internal",
    "A.checkpoints.internal",
    "C_checkpoints_internal",
    "connect-offsets",
]
GROUPS = ["billing", "connect-sink", "console-consumer-1", "__own", "pay.in", "ORDERS"]
PATTERNS = [
    *("orders", "pay.*", ".*", "B.orders", "__own", r".*\.replica", r".*[\-\.]internal", "(?i)orders.*"),
    *("(orders, pay.in)", r"^\w+$", ".*heartbeats", "billing", "connect-sink", "[A-C][._].*", r"\Qpay.in\E"),
]


class Writer:
    """A file of a careless author, with each key at any level that the format has."""

    def __init__(self, seed, version):
        self.chance = random.Random(seed)
        self.lines = []
        self.newline = self.chance.choice(["\n", "\r\n", "\r"])
        self.identity = self.chance.random() < 0.3
        pairs = (
            [("A", "B"), ("B", "C")] if self.identity else [("A", "B"), ("B", "A"), ("B", "C"), ("A", "C")]
        )
        self.pairs = self.chance.sample(pairs, self.chance.randint(1, len(pairs)))
        self.put("clusters", self.chance.choice(["A,B,C", "C , A, B"]))
        self.write_clusters()
        self.write_flows(version)

    def put(self, key, value, *, may_trail=True):
        pick = self.chance.choice
        text = value.replace("\\", pick(["\\\\", "\\\\", "\\u005c"]))
        text = text.replace(", ", pick([", ", ",", f",\\{self.newline}\t  "]))
        separator = pick(["=", " = ", ":", " : ", " ", "\t=\t"])
        self.lines.append(
            pick(["", "", "  "]) + key + separator + text + pick(["", "", " "] if may_trail else [""])
        )
        if self.chance.random() < 0.1:
            self.lines.append(pick(["", f"# {key} = no \\", f"  ! {key}=no"]))

    def maybe(self, odds, prefixes, key, make, **how):
        for prefix in prefixes:
            while self.chance.random() < odds:
                self.put(prefix + key, make(), **how)

    def write_clusters(self):
        pick = self.chance.choice
        self.put("sasl.mechanism", "PLAIN")
        self.put("sasl.jaas.config", self.login())
        self.maybe(0.3, [""], "security.protocol", lambda: pick(["SASL_PLAINTEXT", "sasl_ssl"]))
        self.maybe(
            0.3,
            ["", "B.", "C.", "A->B."],
            "offset.storage.topic",
            lambda: f"kept-{self.chance.randrange(99)}",
        )
        self.maybe(0.3, ["", "B.", "C.", "A->B."], "group.id", lambda: f"workers-{self.chance.randrange(99)}")
        for alias in "ABC":
            self.put(f"{alias}.bootstrap.servers", f"{alias}.example.com:9092")
            self.maybe(0.3, [f"{alias}."], "security.protocol", lambda: pick(["SASL_PLAINTEXT", "PLAINTEXT"]))
            self.maybe(0.3, [f"{alias}."], "sasl.jaas.config", self.login)
        # Ferry has one login for a cluster, so only a cluster with one client may have that client's own.
        if self.pairs == [("A", "B")]:
            levels = [
                "A.consumer.",
                "A.admin.",
                "A->B.consumer.",
                "A->B.source.consumer.",
                "A->B.source.cluster.",
            ]
            self.maybe(
                0.4, levels, "bootstrap.servers", lambda: f"A.example.com:{self.chance.randrange(1, 999)}"
            )
            self.maybe(0.4, levels, "sasl.jaas.config", self.login)
            self.maybe(0.4, ["B.producer.", "A->B.producer."], "bootstrap.servers", lambda: "B.example.com:1")

    def login(self):
        password = self.chance.choice(
            ['"pa;ss"', "'say \"hi\"'", r'"a\"b\\c\101"', "word", '"pä//ss"', '"$ab"']
        )
        comment = self.chance.choice(["", "/* old */"])
        module = "org.apache.kafka.common.security.plain.PlainLoginModule"
        return f'{module} REQUIRED {comment} username = "u{self.chance.randrange(99)}" password={password} ;'

    def write_flows(self, version):
        pick = self.chance.choice
        levels = ["", "A.", *(f"{source}->{target}." for source, target in self.pairs)]
        for source, target in self.pairs:
            self.put(f"{source}->{target}.enabled", pick(["true", "TRUE", "True"]))
        self.put("C->A.enabled", "false")
        excludes = ["exclude", "blacklist"] if version == "3.9.1" else ["exclude"]
        for key in "topics", "groups", f"topics.{pick(excludes)}", f"groups.{pick(excludes)}":
            self.maybe(
                0.25, levels, key, lambda: ", ".join(self.chance.sample(PATTERNS, self.chance.randint(1, 3)))
            )
        self.maybe(0.1, [""], "topics.exclude", lambda: "")
        self.maybe(0.3, levels, "sync.group.offsets.enabled", lambda: pick(["true", "False"]))
        self.maybe(0.3, [""], "replication.policy.separator", lambda: pick(["_", "-", "."]), may_trail=False)
        self.maybe(
            0.2, [""], "replication.policy.internal.topic.separator.enabled", lambda: "false", may_trail=False
        )
        if self.identity:
            self.put("replication.policy.class", IDENTITY)
        if len(self.pairs) == 1:
            self.maybe(0.2, levels, "source.cluster.alias", lambda: "old", may_trail=False)

    def save(self, file):
        file.write_bytes(self.newline.join(self.lines).encode("latin-1"))
        return file


def selects(flow, group):
    def matches(patterns):
        return any(re.fullmatch(as_python(each), group) for each in patterns)

    return matches(flow["groups"]) and not matches(flow["exclude_groups"])


def as_python(pattern):
    pattern = re.sub(r"\\Q(.*?)\\E", lambda found: re.escape(found[1]), pattern)
    before, flag, after = pattern.partition("(?i)")
    return f"{before}(?i:{after})" if flag else pattern


def read_by_ferry(file, version, brokers):
    """The topics are those that `ferry check` finds on real clusters."""
    imported = ferry_import(file, "--mirrormaker-version", version[0])
    assert imported.returncode == 0, imported.stderr
    config = yaml.load(imported.stdout, yaml.BaseLoader)
    clusters = config["clusters"]
    local = {
        alias: {"bootstrap": brokers[each["bootstrap"][0][0]].bootstrap} for alias, each in clusters.items()
    }
    rehearsal = file.with_suffix(".yaml")
    rehearsal.write_text(json.dumps(config | {"clusters": local}))
    checked = run([ferry_binary(), "check", "--config", rehearsal], check=False)
    settings, *sections = re.split(r"^flow ", checked.stdout, flags=re.M)
    assert sections, checked.stderr
    flows = yaml.safe_load(settings.split("\n\n")[0])["flows"]
    for flow, section in zip(flows, sections, strict=True):
        sasl = clusters[flow["from"]].get("sasl")
        yield {
            "file": str(file),
            "source": clusters[flow["from"]]["bootstrap"][0],
            "target": clusters[flow["to"]]["bootstrap"][0],
            "login": sasl and {"username": sasl["username"], "password": sasl["password"]},
            "commits": flow["commit_groups"],
            "copies": dict(re.findall(r"^  copy +(\S+) +to (\S+)", section, re.M)),
            "groups": [group for group in GROUPS if selects(flow, group)],
            **{
                key: flow["mirrormaker2"][key]
                for key in ("offsets_topic", "worker_group", "checkpoints_topic")
            },
        }


@pytest.mark.java
@pytest.mark.parametrize("version", ["3.9.1", "4.1.1"])
def test_generated_files_are_read_alike(version, tmp_path, stack):
    brokers = {
        alias: stack.enter_context(FerryBroker(tmp_path / alias, arguments=["--no-sync"])) for alias in "ABC"
    }
    for topic in TOPICS:
        for alias in "AB":
            brokers[alias].client.create_topic(topic)
    files = [Writer(seed, version).save(tmp_path / f"{seed}.properties") for seed in range(FILES)]
    program = str(Path(__file__).with_name("ReadConfig.java"))
    lists = ",".join(TOPICS), ",".join(GROUPS)
    answer = run(
        java_command(program, *lists, *files, version=version, log_level="error"),
        environment={"LC_ALL": "C.UTF-8"},
    )
    theirs = [json.loads(line) for line in answer.stdout.splitlines()]

    def in_order(flows):
        return sorted(flows, key=lambda flow: (flow["source"][0], flow["target"][0]))

    assert len(theirs) > FILES
    for file in files:
        expected = in_order(flow for flow in theirs if flow["file"] == str(file))
        assert in_order(read_by_ferry(file, version, brokers)) == expected, file.read_text("latin-1")
