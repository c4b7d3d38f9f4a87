"""One JSON or YAML value from a file."""

import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from pydantic import JsonValue
from ruamel.yaml import YAML
from ruamel.yaml.resolver import VersionedResolver

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.decoding import read_text
from personajudge.core.readers.source import as_source
from personajudge.core.readers.strict_json import JSON_SUFFIXES, json_values

YAML_SUFFIXES = (".yaml", ".yml")


def load_document(path: PathArg) -> JsonValue:
    """Load JSON if the name or the Source says so, and otherwise YAML.

    Unquoted YAML is a number only if it prints back the same: `no`, `012`, `1:30`, `0.50` and
    dates stay text. Keys are always text, and a repeated key is an error, as is an empty file.
    """
    file = os.fspath(path)
    text = read_text(path)
    named = (as_source(path).format or "").lower()
    if named in ("json", "jsonl") or (
        named != "yaml" and Path(file).suffix.lower() in JSON_SUFFIXES
    ):
        values = list(json_values(text, file))
        if len(values) > 1:
            raise InputError(
                "a second JSON value starts here", file=file, row=values[1][0], fix="keep one"
            )
        document = values[0][1] if values else None
    else:
        from personajudge.core.readers.strict_yaml import parse_yaml

        document = parse_yaml(text, file)
    if document is None:
        raise empty_file(file)
    return document


def read_json_values(path: PathArg) -> Iterator[tuple[int, JsonValue]]:
    """Each top-level value of a JSON or JSON Lines file, with the line that it starts on."""
    return json_values(read_text(path), os.fspath(path))


def as_yaml(value: object, *, ascii_only: bool = False) -> str:
    """Plain data as YAML in block style, with its keys in order and no line folded."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Resolver = _Yaml11
    yaml.default_flow_style = yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.allow_unicode = not ascii_only
    yaml.width = sys.maxsize
    yaml.dump(value, text)
    return text.getvalue()


class _Yaml11(VersionedResolver):
    """Quotes `no` and `1:30`, which other programs' readers take for false and 90."""

    @property
    def processing_version(self) -> tuple[int, int]:
        return 1, 1


def empty_file(file: str | None) -> InputError:
    return InputError(
        "there is nothing to read: it is empty",
        file=file,
        fix="check the step that should have filled it",
    )
