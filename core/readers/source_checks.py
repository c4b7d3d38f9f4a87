"""Checking one mapping of columns against all the inputs that share it."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from personajudge.core.errors import InputError
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.columns import Columns, field_called, folded
from personajudge.core.readers.decoding import CHUNK_BYTES, read_bytes, readable
from personajudge.core.readers.items import ITEM_COLUMNS
from personajudge.core.readers.labels import LABEL_COLUMNS
from personajudge.core.readers.mapping import settled
from personajudge.core.readers.source import Learned, Source, learned
from personajudge.core.readers.tables import TABLE_FORMATS, open_table
from personajudge.core.readers.verdicts import VERDICT_COLUMNS
from personajudge.core.records import Message

_KINDS = (ITEM_COLUMNS, LABEL_COLUMNS, CLAIM_COLUMNS, VERDICT_COLUMNS)
_FIELDS = sorted({*Message.model_fields, *(field for kind in _KINDS for field in kind.fields)})


def check_columns(sources: Sequence[Source]) -> None:
    """Refuse a pair that fits none of `sources`. Each then uses the pairs that fit it.

    The tops of the files are enough, unless a column is not found there.
    """
    pairs = {a: b for source in sources for a, b in source.columns.items()}
    if not pairs:
        return
    wanted = {folded(b if field_called(a, _FIELDS) else a) for a, b in pairs.items()}
    tables = [table for source in sources for table in _files(source)]
    found: list[str] = []
    problems = []
    with _unlogged():
        for table, whole in [(table, whole) for whole in (False, True) for table in tables]:
            if wanted <= set(map(folded, found)):
                break
            try:
                found += _names(table, pairs, whole=whole)
            except InputError as problem:
                problems += [problem] * whole
    # A file that cannot be read is the likelier cause, unless it is simply no table.
    if problems and not found:
        raise problems[0]
    mapping = settled(pairs, _FIELDS, found, ", ".join(map(str, sources)))
    for source in sources:
        learned(source).shared_columns = mapping


def _files(source: Source) -> list[Source]:
    """A format that is no table's has no columns to map."""
    if source.format is not None and source.format.lower() not in TABLE_FORMATS:
        return []
    with readable(str(source)):
        if not os.path.isdir(source):  # noqa: PTH112
            read_bytes(source, 1)
            return [source]
        paths = sorted(Path(source).iterdir())
        return [replace(source, path=path) for path in paths if path.is_file()]


def _names(source: Source, pairs: Mapping[str, str], *, whole: bool) -> list[str]:
    content = read_bytes(source, None if whole else CHUNK_BYTES)
    if not whole and len(content) == CHUNK_BYTES:
        content = content.rpartition(b"\n")[0]
    copy = replace(source, _learned=Learned(piped={str(source): content}))
    named = [*pairs, *pairs.values()]
    columns = Columns({**dict.fromkeys(_FIELDS, ()), **dict.fromkeys(named, ())})
    # Asking for a column picks the sheet or the list that has it.
    for name in (*pairs.values(), *pairs):
        with suppress(InputError):
            names = open_table(copy, columns.requiring(name), pairs).names
            if field_called(name, names):
                return names
    return open_table(copy, columns, pairs).names


@contextmanager
def _unlogged() -> Iterator[None]:
    """The readers will give their warnings when they read in earnest."""
    logger = logging.getLogger("personajudge")
    was, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was
