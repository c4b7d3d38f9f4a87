"""YAML in which a value is what it looks like.

PyYAML's own loaders read NO as false, 012 as 10 and 1:30 as 90, and keep the last of two equal
keys. So it only parses here, and the values are built from its nodes.
"""

import re

import yaml
from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers import limits
from personajudge.core.readers.notices import shown
from personajudge.core.readers.plain import plain, too_deep
from personajudge.core.readers.strict_json import repeated_key

_UNQUOTED = "unquoted"
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|seq|map|int|float|bool|null|timestamp)")
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


class _Parser(yaml.BaseLoader):
    """Marks unquoted scalars, and leaves their meaning open."""


_Parser.add_implicit_resolver(_UNQUOTED, re.compile(""), None)


def parse_yaml(text: str, file: str) -> JsonValue:
    try:
        root = yaml.compose(text, Loader=_Parser)
    except RecursionError:
        raise too_deep(file) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise InputError(
            f"this is not valid YAML ({reason})",
            file=file,
            row=mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1,
            fix="indent with spaces, and quote text that holds ': ' or starts with a symbol",
        ) from None
    if root is None:
        return None
    return plain(_Builder(file, len(text)).value(root, 0), file)


def _unquoted(text: str) -> JsonValue:
    if found := _NUMBER.fullmatch(text):
        number = float(text) if found[1] else int(text)
        return number if str(number) == text else text
    return _WORDS.get(text.lower(), text)


class _Builder:
    def __init__(self, file: str, length: int) -> None:
        self._file = file
        self._values_left = length + limits.MOST_ALIASED_VALUES
        self._characters_left = length + limits.MOST_ALIASED_CHARACTERS

    def value(self, node: yaml.Node, depth: int) -> JsonValue:
        self._values_left -= 1
        if self._values_left < 0:
            raise self._error(node, "aliases expand to too many values", "use fewer aliases")
        if depth > limits.MOST_DEPTH:
            raise too_deep(self._file, node.start_mark.line + 1)
        if node.tag != _UNQUOTED and not _STANDARD_TAG.fullmatch(node.tag):
            raise self._error(node, f"the tag {shown(node.tag)} is not allowed", "remove it")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(member, depth + 1) for member in node.value]
        text = self._text(node)
        return text if node.tag.endswith(":str") else _unquoted(text)

    def _text(self, node: yaml.Node) -> str:
        text: str = node.value
        self._characters_left -= len(text)
        if self._characters_left < 0:
            raise self._error(node, "aliases expand to too much text", "use fewer aliases")
        return text

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, JsonValue]:
        members: dict[str, JsonValue] = {}
        for key, member in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key is a list or an object", "put it in quotes")
            if key.value in members:
                raise repeated_key(key.value, self._file, key.start_mark.line + 1)
            members[self._text(key)] = self.value(member, depth + 1)
        merged = members.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._error(node, "'<<' merges only objects", "point it at an object")
            members = {**defaults, **members}
        return members

    def _error(self, node: yaml.Node, problem: str, fix: str) -> InputError:
        return InputError(problem, file=self._file, row=node.start_mark.line + 1, fix=fix)
