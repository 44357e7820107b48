"""Access control entries, as lines such as "allow ann read topic orders*"."""

import shlex
from collections.abc import Iterator
from typing import Any

from confluent_kafka import admin

from harness.client import Client, results
from harness.waiting import wait_for

_ANY: Any = None


def _binding(line: str) -> admin.AclBinding:
    permission, user, operation, resource, name = line.split(" ", 4)
    pattern = "prefixed" if name.endswith("*") and name != "*" else "literal"
    name = name.removesuffix("*") or name
    kind = "broker" if resource == "cluster" else resource
    return admin.AclBinding(kind, name, pattern, f"User:{user}", "*", operation, permission)


def _line(entry: Any) -> str:
    name = entry.name + "*" * (entry.resource_pattern_type == admin.ResourcePatternType.PREFIXED)
    resource = entry.restype.name.lower().replace("broker", "cluster")
    user = entry.principal.removeprefix("User:")
    return f"{entry.permission_type.name.lower()} {user} {entry.operation.name.lower()} {resource} {name}"


def entries(client: Client, users: str) -> set[str]:
    """Those of the users whose names start so."""
    everything = admin.AclBindingFilter("any", _ANY, "any", _ANY, _ANY, "any", "any")
    found = client.admin.describe_acls(everything).result()
    return {_line(entry) for entry in found if entry.principal.startswith(f"User:{users}")}


def add(client: Client, *lines: str) -> None:
    results(client.admin.create_acls([_binding(line) for line in lines]))
    wait_for(lambda: set(lines) <= entries(client, ""), "the new ACLs to show")


def remove(client: Client, *lines: str) -> None:
    filters = [
        admin.AclBindingFilter(
            one.restype,
            one.name,
            one.resource_pattern_type,
            one.principal,
            "*",
            one.operation,
            one.permission_type,
        )
        for one in map(_binding, lines)
    ]
    results(client.admin.delete_acls(filters))
    wait_for(lambda: not set(lines) & entries(client, ""), "the ACLs to go")


def granted_by(script: str, bootstrap: str) -> Iterator[str]:
    """What a script of kafka-acls commands adds on one cluster, without a JVM for each command."""
    for command in (
        script.replace("\\\n", "").replace(" --cluster ", " --cluster kafka-cluster ").splitlines()
    ):
        words = [word for word in shlex.split(command, comments=True)[1:] if word != "--add"]
        pairs = [
            (option.removeprefix("--"), value) for option, value in zip(words[::2], words[1::2], strict=True)
        ]
        options = dict(pairs)
        if options.get("bootstrap-server") != bootstrap:
            continue
        user = options["allow-principal"].removeprefix("User:")
        ending = "*" * (options["resource-pattern-type"] == "prefixed")
        for operation in (value for option, value in pairs if option == "operation"):
            spelt = operation.replace("Configs", "_configs").lower()
            for option, name in pairs:
                if option in ("topic", "group", "transactional-id", "cluster"):
                    yield f"allow {user} {spelt} {option.replace('-', '_')} {name}{ending}"
