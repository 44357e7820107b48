"""Reads a message definition. The language is described in ../README.md."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

PRIMITIVES = {
    "bool": "bool",
    "i8": "std::int8_t",
    "i16": "std::int16_t",
    "u16": "std::uint16_t",
    "i32": "std::int32_t",
    "i64": "std::int64_t",
    "f64": "double",
    "uuid": "uuid",
    "error": "kafka::error_code",
    "string": "std::string",
    "bytes": "shared_bytes",
    "records": "record_set",
}
FIELD_OPTIONS = {"since", "until", "null_since", "tag", "default"}


@dataclass
class Line:
    place: str
    depth: int
    words: list[str]
    options: dict[str, str]
    children: list["Line"] = field(default_factory=list)

    def reject(self, problem: str) -> SystemExit:
        return SystemExit(f"{self.place}: {problem}")


@dataclass
class Field:
    name: str
    type: str
    options: dict[str, str]


@dataclass
class Struct:
    name: str
    fields: list[Field]


@dataclass
class Definition:
    name: str
    key: int | None  # None for data that is not a request.
    oldest: int
    newest: int
    flexible: int | None
    messages: list[str]
    structs: list[Struct]  # Each before the first that uses it.


def read_lines(path: Path) -> Iterator[Line]:
    for number, text in enumerate(path.read_text().splitlines(), start=1):
        code = text.partition("#")[0]
        if tokens := code.split():
            words = [token for token in tokens if "=" not in token]
            options = dict(token.split("=", 1) for token in tokens if "=" in token)
            yield Line(f"{path}:{number}", len(code) - len(code.lstrip()), words, options)


def nest(lines: Iterator[Line]) -> list[Line]:
    open_lines = [Line("", -1, [], {})]
    for line in lines:
        while line.depth <= open_lines[-1].depth:
            open_lines.pop()
        open_lines[-1].children.append(line)
        open_lines.append(line)
    return open_lines[0].children


def element_type(line: Line, name: str, message: str, structs: list[Struct]) -> str:
    if name in PRIMITIVES and not line.children:
        return PRIMITIVES[name]
    qualified = f"{message}_{name}"
    known = any(struct.name == qualified for struct in structs)
    if known == bool(line.children):
        raise line.reject(f"'{name}' must have its fields listed once, where it is first used")
    if line.children:
        read_struct(line, qualified, message, structs)
    return qualified


def read_field(line: Line, message: str, structs: list[Struct]) -> Field:
    if unknown := line.options.keys() - FIELD_OPTIONS:
        raise line.reject(f"unknown options {sorted(unknown)}")
    match line.words:
        case [label, "list" | "list?" as kind, "of", element] if label.endswith(":"):
            cpp_type = f"std::vector<{element_type(line, element, message, structs)}>"
        case [label, kind] if label.endswith(":"):
            cpp_type = element_type(line, kind.removesuffix("?"), message, structs)
        case _:
            raise line.reject("expected 'name: type' or 'name: list of type'")
    if kind.endswith("?"):
        cpp_type = f"std::optional<{cpp_type}>"
    return Field(label.removesuffix(":"), cpp_type, line.options)


def read_struct(line: Line, name: str, message: str, structs: list[Struct]) -> None:
    fields = [read_field(child, message, structs) for child in line.children]
    structs.append(Struct(name, fields))


def read_definition(path: Path) -> Definition:
    head, *bodies = nest(read_lines(path))
    if head.words not in (["api", path.stem], ["data", path.stem]) or "versions" not in head.options:
        raise head.reject(
            f"expected 'api {path.stem} key=N versions=A..B' or 'data {path.stem} versions=A..B'"
        )
    messages = [body.words[0] for body in bodies]
    is_api = head.words[0] == "api"
    if is_api and messages != ["request", "response"]:
        raise head.reject("an api has a request and then a response")

    structs: list[Struct] = []
    for body in reversed(bodies):  # A request names its response's type.
        read_struct(body, body.words[0], body.words[0], structs)
    oldest, newest = map(int, head.options["versions"].split(".."))
    key = int(head.options["key"]) if is_api else None
    flexible = int(head.options["flexible"]) if "flexible" in head.options else None
    return Definition(path.stem, key, oldest, newest, flexible, messages, structs)
