"""Results back from the files that commands wrote."""

import os
from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import read_verdicts
from personajudge.core.readers.decoding import read_text
from personajudge.core.readers.documents import empty_file
from personajudge.core.readers.strict_json import json_values
from personajudge.core.records import FORMAT_VERSION, Verdict
from personajudge.report.printers import result_types

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_WHAT_TO_GIVE = "give a file saved from --json, or verdicts from `grade --out` or `score --out`"


def read_saved(path: PathArg) -> BaseModel | list[Verdict]:
    file = os.fspath(path)
    if Path(file).suffix.lower() in _TABLE_SUFFIXES:
        return read_verdicts(path)
    text = read_text(path)
    if not text.strip():
        raise empty_file(file)
    if text.lstrip()[0] not in "{[":
        raise InputError("this is not JSON", file=file, fix=_WHAT_TO_GIVE)
    values = json_values(text, file)
    _, first = next(values)
    row = first[0] if first and isinstance(first, list) else first
    if isinstance(row, dict) and {"criterion", "status"} <= row.keys():
        return read_verdicts(path)
    result = _result(first if isinstance(first, dict) else {}, file)
    if second := next(values, None):
        raise InputError(
            "a second result starts here", file=file, row=second[0], fix="save one to a file"
        )
    return result


def _result(document: dict[str, JsonValue], file: str) -> BaseModel:
    version = document.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(
            f"this has format version {version}, not {FORMAT_VERSION}",
            file=file,
            fix="upgrade personajudge",
        )
    damage = None
    for kind in result_types():
        required = {name for name, field in kind.model_fields.items() if field.is_required()}
        if document and required <= document.keys() <= kind.model_fields.keys():
            try:
                return _signed(kind.model_validate(document), file)
            except ValidationError as error:
                damage = damage or error.errors()[0]
    if damage is None:
        raise InputError("this is not a result of personajudge", file=file, fix=_WHAT_TO_GIVE)
    raise _damaged(damage["msg"], file, ".".join(map(str, damage["loc"])))


def _signed(result: BaseModel, file: str) -> BaseModel:
    """A result that has a cost is printed with these parts of its signature."""
    signature = getattr(result, "signature", None)
    has_footer = hasattr(result, "usage") and isinstance(signature, dict)
    if has_footer and not {"id", "model", "version"} <= set(signature or ()):
        raise _damaged("a part is missing", file, "signature")
    return result


def _damaged(problem: str, file: str, field: str) -> InputError:
    return InputError(
        f"this result is damaged ({problem})",
        file=file,
        field=field,
        fix="save the command's --json output again",
    )
