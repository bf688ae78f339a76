"""The syntax of Liberty files: groups, attributes and Boolean functions."""

import ast
import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from marcopolo.errors import InputError

MAX_BYTES = 256 << 20

_COMMENT_OR_CONTINUATION = re.compile(r'("[^"]*")|/\*.*?(?:\*/|\Z)|//[^\n]*|\\[ \t]*(?=\n)', re.DOTALL)
_STATEMENT = re.compile(
    r"""[\s;]*+(?:
        (?P<close>\})
      | (?P<name>[\w.]++)\s*+(?:
            :\s*+(?P<value>"[^"]*+"|[^;\n}]*+)
          | \((?P<arguments>(?:"[^"]*+"|[^")]++)*+)\)\s*+(?P<open>\{)?
    ))""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


@dataclass
class Group:
    """`kind (name) { ... }`. Attribute values are kept as text, without their quotes."""

    kind: str
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Group"] = field(default_factory=list)

    def groups(self, *kinds: str) -> Iterator["Group"]:
        return (child for child in self.children if child.kind in kinds)

    def text(self, attribute: str) -> str:
        if attribute not in self.attributes:
            raise InputError(f"{self.kind} {self.name} has no {attribute}")
        return self.attributes[attribute]

    def numbers(self, attribute: str) -> list[float]:
        found = _NUMBER.findall(self.text(attribute))
        if not found:
            raise InputError(f"the {attribute} of {self.kind} {self.name} is not a number")
        return list(map(float, found))

    def number(self, attribute: str) -> float:
        return self.numbers(attribute)[0]


def read_liberty(path: Path) -> Group:
    """The library in a file, which may be gzipped."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"cannot unzip it: {error}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"its text is past the limit of {MAX_BYTES >> 20} MB")
    if b"\0" in content:
        raise InputError("it is not a text file")
    return parse_liberty(content.decode("utf-8-sig", errors="replace"))


def parse_liberty(text: str) -> Group:
    text = _COMMENT_OR_CONTINUATION.sub(
        lambda found: found[1] or "\n" * found[0].count("\n"), text.replace("\r\n", "\n")
    )
    open_groups, at = [Group("file", "")], 0
    while (statement := _STATEMENT.match(text, at)) and not (statement["close"] and len(open_groups) == 1):
        at = statement.end()
        content = (statement["value"] or statement["arguments"] or "").replace('"', "").strip()
        if statement["close"]:
            open_groups.pop()
        elif statement["open"]:
            group = Group(statement["name"], content)
            open_groups[-1].children.append(group)
            open_groups.append(group)
        else:
            open_groups[-1].attributes[statement["name"]] = content
    if unread := text[at:].lstrip("; \t\n"):
        line = text.count("\n", 0, len(text) - len(unread)) + 1
        raise InputError(f"line {line} is not Liberty: {unread[:40].splitlines()[0]!r}")
    if len(open_groups) > 1:
        raise InputError(f"it ends inside {open_groups[-1].kind} {open_groups[-1].name}")
    libraries = list(open_groups[0].groups("library"))
    if len(libraries) != 1:
        raise InputError(f"it must hold one library, not {len(libraries)}")
    return libraries[0]


def truth_table(function: str, inputs: Sequence[str]) -> int:
    """Bit i is the function's value where input k has bit k of i."""
    rows = range(1 << len(inputs))
    always = (1 << len(rows)) - 1
    columns = {name: sum(1 << row for row in rows if row >> k & 1) for k, name in enumerate(inputs)}
    columns.update({"0": 0, "1": always})

    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(str(name)):
                return columns[name]
            case ast.UnaryOp(ast.Invert(), operand) | ast.Attribute(operand, "inverted"):
                return always ^ value(operand)
            case ast.BinOp(left, ast.Mult(), right):
                return value(left) ^ value(right)
            case ast.BinOp(left, ast.BitAnd(), right):
                return value(left) & value(right)
            case ast.BinOp(left, ast.BitOr(), right):
                return value(left) | value(right)
        raise SyntaxError

    # Python parses it, once each operator is replaced by one of the same precedence. A space means AND.
    explicit = re.sub(r"(?<=[\w)'])\s*(?=[(!])|(?<=[)'])\s*(?=\w)|(?<=\w)\s+(?=\w)", "&", function.strip())
    operators = {"!": "~", "'": ".inverted", "^": "*", "*": "&", "+": "|"}
    python = re.sub(r"\w+|[!'^*+]", lambda token: operators.get(token[0], repr(token[0])), explicit)
    try:
        return value(ast.parse(python, mode="eval").body)
    except (SyntaxError, KeyError):
        raise InputError(f"{function!r} is not a function of {', '.join(inputs)}") from None
