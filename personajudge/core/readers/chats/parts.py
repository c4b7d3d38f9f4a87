"""The files of an export, loose or zipped, and the JSON records in them."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import JsonValue

from personajudge.core.readers import limits
from personajudge.core.readers.archives import ZIP_MARKS, open_zip
from personajudge.core.readers.chats.streaming import Steps, streamed
from personajudge.core.readers.decoding import (
    decode,
    encoding_of,
    is_held,
    opening_text,
    read_bytes,
    readable,
    undecodable,
)
from personajudge.core.readers.rows import Origin, Row
from personajudge.core.readers.source import Source
from personajudge.core.readers.strict_json import json_values
from personajudge.core.readers.tables import Numbered

# Smaller files get the strict parser, which knows line numbers.
STREAMED_FROM_BYTES = 2**23
_HEAD_BYTES = 2**20
_DEEPEST_FOLDER = 3
_FENCE = re.compile(r"\A\s*```\w*")


@dataclass(frozen=True)
class Part:
    """One file. `records` tells where in it the records are; `values` stands in for a file."""

    source: Source
    size: int = 0
    open: Callable[[], IO[bytes]] = io.BytesIO
    records: tuple[Steps, ...] = ((),)
    values: Numbered | None = None

    @property
    def file(self) -> str | None:
        return None if self.values is not None else str(self.source)

    def head(self) -> str:
        """Enough to tell the format."""
        return _FENCE.sub("", opening_text(self.source, self._read(_HEAD_BYTES)))

    def text(self) -> str:
        return decode(self._read(-1), self.source)

    def found(self) -> Iterator[tuple[int, JsonValue, JsonValue]]:
        """Each record's row, the object that holds its list, and the record."""
        file = str(self.source)
        if self.size >= STREAMED_FROM_BYTES:
            encoding = encoding_of(self.source, self._read(4))
            with readable(file), self.open() as stream:
                try:
                    for place, pair in enumerate(streamed(stream, encoding, self.records, file), 1):
                        yield place, *pair
                except UnicodeError as error:
                    raise undecodable(self.source, error) from None
            return
        values = list(json_values(self.text(), file)) if self.values is None else self.values
        for line, document in values:
            pairs = (pair for steps in self.records for pair in within(document, steps))
            for place, pair in enumerate(pairs, 1):
                yield line if len(values) > 1 else place, *pair

    def row(self, number: int) -> Row:
        """A place for errors to name."""
        return Row(Origin(self.file, date_order=self.source.date_order), number, {}, {})

    def _read(self, most: int) -> bytes:
        with readable(str(self.source)), self.open() as stream:
            return stream.read(most)


def records(parts: Iterable[Part]) -> Iterator[tuple[Row, JsonValue]]:
    for part in parts:
        for number, _, record in part.found():
            yield part.row(number), record


def within(
    value: JsonValue, steps: Steps, holder: JsonValue = None
) -> Iterator[tuple[JsonValue, JsonValue]]:
    if not steps:
        yield holder, value
    elif steps[0] is None and isinstance(value, list):
        for member in value:
            yield from within(member, steps[1:], holder)
    elif isinstance(value, dict) and steps[0] is not None and steps[0] in value:
        yield from within(value[steps[0]], steps[1:], value)


@contextmanager
def opened(source: Source) -> Iterator[tuple[Sequence[Part], bool]]:
    """The source's files, and whether it is a bundle of them: a folder, or a zip but no xlsx."""
    file = str(source)
    if os.path.isdir(file):  # noqa: PTH112 (Path raises on a bad name)
        with readable(file):
            paths = list(_files_in(Path(file), _DEEPEST_FOLDER))
        yield [_loose(replace(source, path=path)) for path in paths], True
    elif read_bytes(source, len(ZIP_MARKS[0])) in ZIP_MARKS:
        with open_zip(source) as archive:
            is_workbook = "[Content_Types].xml" in archive.namelist()
            yield ([], False) if is_workbook else (_members(archive, source), True)
    else:
        yield [_loose(source)], False


def _files_in(folder: Path, depth: int) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _is_clutter(path.name):
            continue
        if path.is_file():
            yield path
        elif depth > 1 and path.is_dir():
            yield from _files_in(path, depth - 1)


def _members(archive: zipfile.ZipFile, source: Source) -> list[Part]:
    return [
        Part(
            replace(source, path=f"{source}/{member.filename}"),
            member.file_size,
            partial(archive.open, member),
        )
        for member in sorted(archive.infolist(), key=lambda one: one.filename)
        if not member.filename.endswith("/")
        and not any(map(_is_clutter, PurePosixPath(member.filename).parts))
    ]


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def _loose(source: Source) -> Part:
    if is_held(source):
        data = read_bytes(source)
        return Part(source, len(data), partial(io.BytesIO, data))
    with readable(str(source)):
        size = Path(source).stat().st_size

    def open_file() -> IO[bytes]:
        return Path(source).open("rb")

    return Part(source, size, open_file)


def refuse_too_large(parts: Iterable[Part]) -> None:
    for part in parts:
        if part.size > limits.MOST_FILE_BYTES:
            raise limits.too_large(str(part.source))
