"""Checking a mapping of columns against all the inputs that share it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from personajudge.core.errors import InputError
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.columns import Columns, field_called
from personajudge.core.readers.decoding import CHUNK_BYTES, read_bytes, readable
from personajudge.core.readers.items import ITEM_COLUMNS
from personajudge.core.readers.labels import LABEL_COLUMNS
from personajudge.core.readers.mapping import Pair, readings, unusable
from personajudge.core.readers.notices import collecting
from personajudge.core.readers.source import Learned, Source, learned, shared_columns
from personajudge.core.readers.tables import TABLE_FORMATS, open_table
from personajudge.core.readers.verdicts import VERDICT_COLUMNS
from personajudge.core.records import Message

_KINDS = (ITEM_COLUMNS, LABEL_COLUMNS, CLAIM_COLUMNS, VERDICT_COLUMNS)
_FIELDS = sorted({*Message.model_fields, *(field for kind in _KINDS for field in kind.fields)})


def check_columns(sources: Sequence[Source]) -> None:
    """Refuse a pair that fits none of the sources that carry it. The others may then ignore it.

    Only a reader knows its table's fields, so a pair that only one file can use is left for that
    file's reader to refuse. So is one with a field that is not a usual one, such as a suite's.
    """
    for source in sources:
        learned(source).shared_columns = {}
    for pair in dict.fromkeys(pair for source in sources for pair in source.columns.items()):
        sharing = [source for source in sources if pair in source.columns.items()]
        (field, column), holders = _placed(pair, sharing)
        is_usual = field_called(field, _FIELDS) is not None
        for source in sharing:
            is_holder = any(source is holder for holder in holders)
            if is_holder and not (is_usual and (len(holders) > 1 or _is_folder(source))):
                learned(source).own_columns[pair[0]] = pair[1]
            else:
                learned(source).shared_columns = {**shared_columns(source), field: column}


def _placed(pair: Pair, sources: Sequence[Source]) -> tuple[Pair, list[Source]]:
    """The pair as field and column, and the sources that have that column.

    The tops of the files are enough, unless the column is not found there.
    """
    for whole in (False, True):
        problems: list[InputError] = []
        found = [_names(source, pair, problems, whole=whole) for source in sources]
        for field, column in (*readings(pair, _FIELDS), pair):
            having = zip(sources, found, strict=True)
            if holders := [source for source, names in having if field_called(column, names)]:
                return (field, column), holders
    if problems and not any(found):
        raise problems[0]
    names = [name for names in found for name in names]
    error = unusable(pair, _FIELDS, names, ", ".join(dict.fromkeys(map(str, sources))))
    if problems:
        error.problem += f". Not read as a table: {problems[0].file}, since {problems[0].problem}"
    raise error


def _is_folder(source: Source) -> bool:
    return os.path.isdir(source)  # noqa: PTH112 (Path would take "" for this folder)


def _names(source: Source, pair: Pair, problems: list[InputError], *, whole: bool) -> list[str]:
    if source.format is not None and source.format.lower() not in TABLE_FORMATS:
        return []
    files = [source]
    if _is_folder(source):
        with readable(str(source)):
            # A folder of runs holds a folder for each.
            paths = sorted([*Path(source).iterdir(), *Path(source).glob("*/*")])
            files = [replace(source, path=path) for path in paths if path.is_file()]
    names = []
    for file in files:
        content = read_bytes(file, None if whole else CHUNK_BYTES)
        if not whole and len(content) == CHUNK_BYTES:
            content = content.rpartition(b"\n")[0]
        try:
            # The readers will give their warnings when they read in earnest.
            with collecting():
                names += _header(
                    replace(file, _learned=Learned({str(file): [content]})), dict([pair])
                )
        except InputError as problem:
            problems.append(problem)
    return names


def _header(source: Source, pairs: Mapping[str, str]) -> list[str]:
    named = [*pairs.values(), *pairs]
    columns = Columns(dict.fromkeys((*_FIELDS, *named), ()))
    # Asking for a column picks the sheet or the list that has it.
    for name in named:
        with suppress(InputError):
            names = open_table(source, columns.requiring(name), pairs).names
            if field_called(name, names):
                return names
    return open_table(source, columns, pairs).names
