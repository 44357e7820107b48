"""Writes C++ for the definitions and the error codes: generate.py WIRE_FOLDER OUTPUT_FOLDER."""

import sys
from collections.abc import Iterator
from pathlib import Path

from definition import Definition, Field, Struct, read_definition

NAMED_DEFAULTS = {"i32_min": "INT32_MIN", "i32_max": "INT32_MAX", "i64_max": "INT64_MAX"}


def member(field: Field) -> str:
    default = field.options.get("default", "")
    if default == "empty":
        default = "std::in_place"
    return f"    {field.type} {field.name}{{{NAMED_DEFAULTS.get(default, default)}}};"


def field_info(field: Field) -> str:
    present = [option for option in ("since", "until", "null_since", "tag") if option in field.options]
    rules = "".join(f", .{option} = {field.options[option]}" for option in present)
    return f'field_info{{.name = "{field.name}"{rules}}}'


def struct_text(struct: Struct, definition: Definition) -> Iterator[str]:
    yield f"struct {struct.name} {{"
    if struct.name in definition.messages:
        yield "    static constexpr const message_info& info = definition;"
    if struct.name == "request":
        yield "    using reply = response;"
    yield from map(member, struct.fields)
    yield ""
    yield "    template <class Visitor>"
    yield "    static void for_each_field([[maybe_unused]] Visitor&& visit) {"
    for field in struct.fields:
        yield f"        visit({field_info(field)}, &{struct.name}::{field.name});"
    yield "    }"
    yield f"    friend bool operator==(const {struct.name}&, const {struct.name}&) = default;"
    yield "};\n"


def header_text(definition: Definition) -> Iterator[str]:
    key = -1 if definition.key is None else definition.key
    flexible = "no_version" if definition.flexible is None else definition.flexible
    yield '#pragma once\n\n#include "kafka/wire/message.hpp"\n'
    yield f"namespace ferry::kafka::wire::{definition.name} {{\n"
    yield (
        "inline constexpr message_info definition"
        f'{{"{definition.name}", {key}, {definition.oldest}, {definition.newest}, {flexible}}};\n'
    )
    for struct in definition.structs:
        yield from struct_text(struct, definition)
    for message in definition.messages:
        yield f"void write(writer& out, const {message}& message);"
        yield f"void read(reader& in, {message}& message);"
    yield "\n}"


def source_text(definition: Definition) -> Iterator[str]:
    yield f'#include "kafka/wire/{definition.name}.hpp"\n#include "kafka/wire/struct_codec.hpp"\n'
    yield f"namespace ferry::kafka::wire::{definition.name} {{"
    for message in definition.messages:
        yield f"void write(writer& out, const {message}& message) {{ write_struct(out, message); }}"
        yield f"void read(reader& in, {message}& message) {{ read_struct(in, message); }}"
    yield "}"


def index_text(definitions: list[Definition]) -> Iterator[str]:
    yield "#pragma once\n"
    for definition in definitions:
        yield f'#include "kafka/wire/{definition.name}.hpp"'
    yield "\nnamespace ferry::kafka::wire {\n"
    yield "template <class Visitor>\nvoid for_each_message(Visitor&& visit) {"
    for definition in definitions:
        for message in definition.messages:
            yield f'    visit("{message}", {definition.name}::{message}{{}});'
    yield "}\n\n}"


def error_code_text(table: Path) -> Iterator[str]:
    for line in table.read_text().splitlines():
        if words := line.partition("#")[0].split():
            code, name, *marks = words
            yield f'KAFKA_ERROR({code}, {name}, "{name.upper()}", {str("retriable" in marks).lower()})'


def write_if_changed(path: Path, lines: Iterator[str]) -> None:
    """Leaves an unchanged file alone, so that one definition's change rebuilds only its users."""
    text = "\n".join(["// Generated from kafka/wire. Do not edit.", *lines, ""])
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    wire, output = map(Path, sys.argv[1:])
    output.mkdir(parents=True, exist_ok=True)
    definitions = [read_definition(path) for path in sorted(wire.glob("definitions/*.def"))]
    for definition in definitions:
        write_if_changed(output / f"{definition.name}.hpp", header_text(definition))
        write_if_changed(output / f"{definition.name}.cpp", source_text(definition))
    write_if_changed(output / "all_messages.hpp", index_text(definitions))
    write_if_changed(output / "error_codes.inc", error_code_text(wire / "error_codes.txt"))


if __name__ == "__main__":
    main()
