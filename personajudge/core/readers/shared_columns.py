"""Checking a `--column` mapping against all the inputs of a command, which share it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from personajudge.core.errors import InputError
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.columns import (
    Columns,
    Pair,
    field_called,
    pair_readings,
    unusable_pair,
)
from personajudge.core.readers.files import CHUNK_BYTES, is_folder, read_bytes, readable
from personajudge.core.readers.items import ITEM_COLUMNS, PAIR_COLUMNS
from personajudge.core.readers.labels import LABEL_COLUMNS, VERDICT_COLUMNS
from personajudge.core.readers.notices import collecting
from personajudge.core.readers.source import Content, Source, divide_columns, with_content
from personajudge.core.readers.tables import TABLE_FORMATS, column_names
from personajudge.core.records import Message

_KINDS = (ITEM_COLUMNS, PAIR_COLUMNS, LABEL_COLUMNS, CLAIM_COLUMNS, VERDICT_COLUMNS)
_FIELDS = sorted({*Message.model_fields, *(field for kind in _KINDS for field in kind.fields)})


def check_columns(sources: Sequence[Source]) -> None:
    """Refuse a pair that fits none of the sources that carry it. The others may then ignore it.

    Only a reader knows its table's fields, so a pair that only one file can use is left for that
    file's reader to refuse. So is one with a field that is not a usual one, such as a suite's.
    """
    own: list[dict[str, str]] = [{} for _ in sources]
    shared: list[dict[str, str]] = [{} for _ in sources]
    for pair in dict.fromkeys(pair for source in sources for pair in source.columns.items()):
        sharing = {at: one for at, one in enumerate(sources) if pair in one.columns.items()}
        (field, column), holders = _find_column(pair, list(sharing.values()))
        is_usual = field_called(field, _FIELDS) is not None
        for at, source in sharing.items():
            is_holder = any(source is holder for holder in holders)
            if is_holder and not (is_usual and (len(holders) > 1 or is_folder(source))):
                own[at][pair[0]] = pair[1]
            else:
                shared[at][field] = column
    for source, *pairs in zip(sources, own, shared, strict=True):
        divide_columns(source, *pairs)


def _find_column(pair: Pair, sources: Sequence[Source]) -> tuple[Pair, list[Source]]:
    """The pair as field and column, and the sources that have that column.

    The tops of the files are enough, unless the column is not found there.
    """
    for whole in (False, True):
        problems: list[InputError] = []
        found = [_names(source, pair, problems, whole=whole) for source in sources]
        for field, column in (*pair_readings(pair, _FIELDS), pair):
            having = zip(sources, found, strict=True)
            if holders := [source for source, names in having if field_called(column, names)]:
                return (field, column), holders
    if problems and not any(found):
        raise problems[0]
    names = [name for names in found for name in names]
    error = unusable_pair(pair, _FIELDS, names, ", ".join(dict.fromkeys(map(str, sources))))
    if problems:
        error.problem += f". Not read as a table: {problems[0].file}, since {problems[0].problem}"
    raise error


def _names(source: Source, pair: Pair, problems: list[InputError], *, whole: bool) -> list[str]:
    if source.format is not None and source.format.lower() not in TABLE_FORMATS:
        return []
    files = [source]
    if is_folder(source):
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
            names += _header(file, content, pair)
        except InputError as problem:
            problems.append(problem)
    return names


@collecting()  # The readers will give their warnings when they read the whole file.
def _header(file: Source, content: bytes, pair: Pair) -> list[str]:
    top = with_content(file, str(file), Content(len(content), lambda: [content]))
    top = replace(top, columns=dict([pair]))
    columns = Columns(dict.fromkeys((*_FIELDS, *pair), ()))
    # Asking for a column picks the sheet or the list that has it.
    for name in reversed(pair):
        with suppress(InputError):
            names = column_names(top, columns.requiring(name))
            if field_called(name, names):
                return names
    return column_names(top, columns)
