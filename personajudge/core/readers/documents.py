"""JSON, JSON Lines and YAML, with line numbers in errors and no repeated keys."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import JsonValue
from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.tag import Tag

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import limits
from personajudge.core.readers.files import read_lines, read_text
from personajudge.core.readers.notices import shown
from personajudge.core.readers.objects import as_json
from personajudge.core.readers.source import as_source

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (".json", *JSON_LINES_SUFFIXES)
YAML_SUFFIXES = (".yaml", ".yml")

# Joining files leaves their byte-order marks between values.
_VALUE_START = re.compile(r"[^\s\ufeff]")
_BRACE_OR_STRING = re.compile(r'[{}]|("(?:[^"\\]|\\.)*+")(\s*:)?')

# ruamel.yaml refuses a block of text whose first line holds only an editor's leftover indent.
_BLANK_OPENING = re.compile(r"([:-] ++[|>][+-]? *+\n) ++(?=\n)")
_UNQUOTED = "unquoted"
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|seq|map|int|float|bool|null|timestamp)")
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


def load_document(path: PathArg) -> JsonValue:
    """Load JSON if the name or the Source says so, and otherwise YAML.

    Unquoted YAML is a number only if it prints back the same: `no`, `012`, `1:30`, `0.50` and
    dates stay text. Keys are always text, and a repeated key is an error, as is an empty file.
    """
    file = os.fspath(path)
    named = (as_source(path).format or "").lower()
    is_called_json = Path(file).suffix.lower() in JSON_SUFFIXES
    if named in ("json", "jsonl") or (is_called_json and named != "yaml"):
        values = list(read_json_values(path))
        if len(values) > 1:
            raise InputError(
                "a second JSON value starts here", file=file, row=values[1][0], fix="keep one"
            )
        document = values[0][1] if values else None
    else:
        document = parse_yaml(read_text(path), file)
    if document is None:
        raise empty_file(file)
    return document


def empty_file(file: str | None) -> InputError:
    return InputError(
        "there is nothing to read: it is empty",
        file=file,
        fix="check the step that should have filled it",
    )


def _repeated_key(key: str, file: str, row: int) -> InputError:
    return InputError(
        f"the key {shown(key)} appears twice in one object",
        file=file,
        row=row,
        field=key,
        fix="keep one, or put both values in a list",
    )


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedKeyError
    return members


# Not strict: a raw tab or line break inside quotes has only one meaning.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def read_json_values(path: PathArg) -> Iterator[tuple[int, JsonValue]]:
    """Each top-level value of a file, with the line that it starts on.

    JSON Lines are read one at a time. From the first line that is no whole value, the rest is
    read at once.
    """
    file, lines = os.fspath(path), read_lines(path)
    for number, line in enumerate(lines, 1):
        if not (text := line.lstrip("\ufeff").strip()):
            continue
        try:
            value = _DECODER.decode(text)
        except (ValueError, RecursionError, _RepeatedKeyError):
            yield from json_values("".join([line, *lines]), file, number)
            return
        yield number, as_json(value, file, number)


def json_values(text: str, file: str, line: int = 1) -> Iterator[tuple[int, JsonValue]]:
    """The same, of a text that starts on `line`. Files called .json often hold several values."""
    counted_to = end = 0
    while found := _VALUE_START.search(text, end):
        start = found.start()
        line += text.count("\n", counted_to, start)
        counted_to = start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _syntax_error(error, file, start, line) from None
        except _RepeatedKeyError:
            key, position = next(_repeated_keys(text, start))
            raise _repeated_key(key, file, line + text.count("\n", start, position)) from None
        except RecursionError:
            raise limits.too_deep(file, line) from None
        except ValueError:
            raise InputError(
                "a number is too long", file=file, row=line, fix="put it in quotes"
            ) from None
        yield line, as_json(value, file, line)


def _syntax_error(error: json.JSONDecodeError, file: str, start: int, line: int) -> InputError:
    noticed_on = line + error.doc.count("\n", start, error.pos)
    # The parser notices a cut JSONL row only on a later line.
    one_a_line = Path(file).suffix.lower() in JSON_LINES_SUFFIXES
    is_cut_row = one_a_line and noticed_on > line and error.doc[start + 1] != "\n"
    reason = error.msg.removesuffix(" at")
    return InputError(
        "this is not valid JSON "
        + ("(the line ends too soon)" if is_cut_row else f"({reason} at column {error.colno})"),
        file=file,
        row=line if is_cut_row else noticed_on,
        fix="use double quotes, close every bracket, and leave no comment or trailing comma",
    )


def _repeated_keys(text: str, start: int) -> Iterator[tuple[str, int]]:
    """With their positions, which the decoder does not tell its hook."""
    open_objects: list[set[str]] = []
    for token in _BRACE_OR_STRING.finditer(text, start):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            key = _DECODER.decode(token[1])
            if key in open_objects[-1]:
                yield key, token.start()
            open_objects[-1].add(key)


def parse_yaml(text: str, file: str) -> JsonValue:
    """YAML in which a value is what it looks like. See `load_document`."""
    yaml = YAML(typ="base", pure=True)
    yaml.Resolver = _UnquotedResolver
    yaml.max_depth = limits.MOST_DEPTH + 1
    # A second anchor of one name replaces the first, as the standard has it.
    yaml.composer.warn_double_anchors = False
    try:
        root = yaml.compose(_BLANK_OPENING.sub(r"\1", text))
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        row = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        if isinstance(error, MaxDepthExceededError):
            raise limits.too_deep(file, row) from None
        reason = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InputError(
            f"this is not valid YAML ({reason})",
            file=file,
            row=row,
            fix="indent with spaces, and quote text that holds ': ' or starts with a symbol",
        ) from None
    return None if root is None else as_json(_Builder(file, len(text)).value(root, 0), file)


class _Yaml11(VersionedResolver):
    """The version that most other programs read, for which `no` and `1:30` must be quoted."""

    @property
    def processing_version(self) -> tuple[int, int]:
        return 1, 1


class _UnquotedResolver(_Yaml11):
    """Marks unquoted scalars, and leaves their meaning open."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and implicit[0]:
            return Tag(suffix=_UNQUOTED)
        return super().resolve(kind, value, implicit)


def _unquoted(text: str) -> JsonValue:
    if found := _NUMBER.fullmatch(text):
        number = float(text) if found[1] else int(text)
        return number if str(number) == text else text
    return _WORDS.get(text.lower(), text)


class _Builder:
    """Values from nodes. The base loader alone takes `"34"` for `34`, and any alias bomb."""

    def __init__(self, file: str, length: int) -> None:
        self._file = file
        self._values_left = length + limits.MOST_ALIASED_VALUES
        self._characters_left = length + limits.MOST_ALIASED_CHARACTERS

    def value(self, node: Node, depth: int) -> JsonValue:
        self._count(node, 1)
        if depth > limits.MOST_DEPTH:
            raise limits.too_deep(self._file, node.start_mark.line + 1)
        tag = str(node.tag)
        if tag != _UNQUOTED and not _STANDARD_TAG.fullmatch(tag):
            raise self._error(node, f"the tag {shown(tag)} is not allowed", "remove it")
        if isinstance(node, MappingNode):
            return self._mapping(node, depth)
        if isinstance(node, SequenceNode):
            return [self.value(member, depth + 1) for member in node.value]
        return str(node.value) if tag.endswith(":str") else _unquoted(node.value)

    def _count(self, node: Node, values: int) -> None:
        self._values_left -= values
        self._characters_left -= len(node.value) if isinstance(node, ScalarNode) else 0
        if min(self._values_left, self._characters_left) < 0:
            what = "many values" if self._values_left < 0 else "much text"
            raise self._error(node, f"aliases expand to too {what}", "use fewer aliases")

    def _mapping(self, node: MappingNode, depth: int) -> dict[str, JsonValue]:
        members: dict[str, JsonValue] = {}
        for key, member in node.value:
            if not isinstance(key, ScalarNode):
                raise self._error(key, "a key is a list or an object", "put it in quotes")
            self._count(key, 0)
            name = key.value
            if node.flow_style and key.tag == _UNQUOTED and member.value == "":
                name = name.removesuffix(":")  # The parser takes the colon of `{age:}` for text.
            if name in members:
                raise _repeated_key(name, self._file, key.start_mark.line + 1)
            members[name] = self.value(member, depth + 1)
        merged = members.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._error(node, "'<<' merges only objects", "point it at an object")
            members = {**defaults, **members}
        return members

    def _error(self, node: Node, problem: str, fix: str) -> InputError:
        return InputError(problem, file=self._file, row=node.start_mark.line + 1, fix=fix)


def as_yaml(value: object, *, ascii_only: bool = False) -> str:
    """Plain data as YAML in block style, with its keys in order and no line folded."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Resolver = _Yaml11
    yaml.default_flow_style = yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.allow_unicode = not ascii_only
    yaml.width = sys.maxsize
    yaml.dump(value, text)
    return text.getvalue()
