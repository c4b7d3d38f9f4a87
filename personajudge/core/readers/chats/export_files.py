"""The files of an export, loose or zipped, and the JSON records in them.

A large file is streamed, so that only one record is in memory at a time.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import ijson
from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.documents import read_json_values
from personajudge.core.readers.files import (
    file_size,
    is_folder,
    is_zip,
    open_zip,
    read_chunks,
    readable,
)
from personajudge.core.readers.limits import MOST_DEPTH, too_deep
from personajudge.core.readers.notices import warn
from personajudge.core.readers.rows import Origin, Row
from personajudge.core.readers.source import Source

JsonPath = tuple[str | None, ...]
"""A way into a document: each step is a key, or None for each member of a list."""
_Event = tuple[str, Any]
_Shape = TypeVar("_Shape")

# Smaller files get the strict parser, which knows line numbers.
STREAMED_FROM_BYTES = 2**23
_DEEPEST_FOLDER = 3
_CLUTTER = (".", "__MACOSX")

_SAMPLED_AT_ONCE = 2**16
_SAMPLED_EVENTS = 20_000
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)
_OPEN_ESCAPE = re.compile(r"(?:\\ud[89ab]..)?(?:\\(?:u\w{0,3})?)?\Z", re.IGNORECASE)
_UNLIKE_JSON = re.compile(r"\bNaN\b|-?\bInfinity\b|(?<![\w.])-?\d{19,}")
_SPACES = dict.fromkeys((*range(32), 0xFEFF), " ")


@dataclass(frozen=True)
class ExportFile:
    """`values` stand in for its content. Once its `format` is known, `paths` lead to records."""

    source: Source
    format: str = ""
    paths: tuple[JsonPath, ...] = ((),)
    values: Sequence[tuple[int, JsonValue]] | None = None
    # Those of its first record.
    keys: tuple[str, ...] = ()

    @property
    def name(self) -> str | None:
        return None if self.values is not None else str(self.source)

    def records(self) -> Iterator[tuple[Row, JsonValue, JsonValue]]:
        """For each record: a row for errors to name, the object that holds its list, and itself."""
        origin = Origin(self.name, self.source.date_order)
        if self.values is None and file_size(self.source) >= STREAMED_FROM_BYTES:
            pairs = streamed(read_chunks(self.source), self.paths, str(self.source))
            yield from ((Row(origin, at, {}, {}), *pair) for at, pair in enumerate(pairs, 1))
            return
        values = list(read_json_values(self.source)) if self.values is None else self.values
        for line, document in values:
            pairs = (pair for steps in self.paths for pair in within(document, steps))
            for place, pair in enumerate(pairs, 1):
                yield Row(origin, line if len(values) > 1 else place, {}, {}), *pair


@dataclass(frozen=True)
class Export:
    """The files to read in one `layout`. `skips` counts what is left out, by reason.

    `as_log` asks for `Logged` messages, where the format has more to tell than a history holds.
    """

    layout: str
    files: Sequence[ExportFile]
    skips: Counter[str]
    as_log: bool = False

    def records(self) -> Iterator[tuple[Row, JsonValue]]:
        return ((row, record) for file in self.files for row, _, record in file.records())

    def parsed(self, shape: type[_Shape], value: object, row: Row, field: str = "") -> _Shape:
        fix = f"keep to {self.layout}'s layout, or name another with --format; see docs/chats.md"
        return row.validate(shape, value, fix, field)

    def each(self, shape: type[_Shape]) -> Iterator[tuple[Row, _Shape]]:
        """The records as that type."""
        return ((row, self.parsed(shape, record, row)) for row, record in self.records())


def within(
    value: JsonValue, steps: JsonPath, holder: JsonValue = None
) -> Iterator[tuple[JsonValue, JsonValue]]:
    """Each value that the steps lead to, after the last object on the way."""
    if not steps:
        yield holder, value
    elif steps[0] is None and isinstance(value, list):
        for member in value:
            yield from within(member, steps[1:], holder)
    elif isinstance(value, dict) and steps[0] is not None and steps[0] in value:
        yield from within(value[steps[0]], steps[1:], value)


@contextmanager
def open_export(source: Source) -> Iterator[tuple[Sequence[ExportFile], bool]]:
    """The source's files, and whether it is a bundle of them: a folder, or a zip but no xlsx."""
    if is_folder(source):
        with readable(source):
            paths = list(_files_in(Path(source), _DEEPEST_FOLDER))
        yield [ExportFile(replace(source, path=path)) for path in paths], True
    elif is_zip(source):
        with open_zip(source) as members:
            is_workbook = "[Content_Types].xml" in members
            files = [
                ExportFile(members[name])
                for name in sorted(members)
                if not any(part.startswith(_CLUTTER) for part in PurePosixPath(name).parts)
            ]
            yield ([], False) if is_workbook else (files, True)
    else:
        yield [ExportFile(source)], False


def _files_in(folder: Path, depth: int) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(_CLUTTER):
            continue
        if path.is_file():
            yield path
        elif depth > 1 and path.is_dir():
            yield from _files_in(path, depth - 1)


def streamed(
    chunks: Iterable[str], wanted: Collection[JsonPath], file: str
) -> Iterator[tuple[JsonValue, JsonValue]]:
    """Each wanted value, after the object that holds its list, which fills as reading goes on."""
    found = 0
    try:
        events = _events(_with_whole_characters(chunks, file), is_whole=True)
        for pair in _built(events, wanted, file):
            found += 1
            yield pair
    except (ijson.JSONError, ValueError):
        raise InputError(
            f"after {found:,} whole record(s), this is cut short, or is not valid JSON, "
            "or has a number beyond 64 bits",
            file=file,
            fix="download or export it again",
        ) from None


def opening_values(head: str) -> list[JsonValue]:
    """As much of the first values as `head` holds, up to the first fault."""
    text = _UNLIKE_JSON.sub("null", _ESCAPE.sub(_mended, head)).translate(_SPACES)
    chunks = (text[at : at + _SAMPLED_AT_ONCE] for at in range(0, len(text), _SAMPLED_AT_ONCE))
    builder = ijson.ObjectBuilder()
    builder.event("start_array", None)
    with suppress(ijson.JSONError, ValueError):
        for event in islice(_events(chunks, is_whole=False), _SAMPLED_EVENTS):
            builder.event(*event)
    return list(builder.value)


def _with_whole_characters(chunks: Iterable[str], file: str) -> Iterator[str]:
    """The parser fails on half of a surrogate pair, which a cut emoji leaves in real exports."""
    held, is_mended = "", False
    for chunk in chunks:
        text = held + chunk
        # What may be the start of an escape or of a pair waits for the next chunk.
        found = _OPEN_ESCAPE.search(text, max(len(text) - 12, 0))
        cut = found.start() if found else len(text)
        cut -= (cut - len(text[:cut].rstrip("\\"))) % 2
        text, held = text[:cut], text[cut:]
        whole = _ESCAPE.sub(_mended, text) if "\\ud" in text or "\\uD" in text else text
        is_mended |= whole != text
        yield whole
    yield held
    if is_mended:
        warn(file, "replaced half of a character (a cut emoji?) with U+FFFD")


def _mended(escape: re.Match[str]) -> str:
    return "\ufffd" if escape[1] else escape[0]


def _events(chunks: Iterable[str], *, is_whole: bool) -> Iterator[_Event]:
    events = ijson.sendable_list()
    # Without use_float, a number of thousands of digits leaves the C parser in a broken state.
    parser = ijson.basic_parse_coro(events, multiple_values=True, use_float=True)
    try:
        for chunk in filter(None, chunks):
            parser.send(chunk.encode())
            yield from events
            events.clear()
        if is_whole:
            parser.close()
    except (ijson.JSONError, ValueError):
        yield from events
        raise
    yield from events


def _built(
    events: Iterable[_Event], wanted: Collection[JsonPath], file: str
) -> Iterator[tuple[JsonValue, JsonValue]]:
    """ijson's own `items` has no bound on nesting, and needs memory by the square of it."""
    opened: list[Any] = []
    steps: list[str | None] = []
    depths = set(map(len, wanted))
    for event, value in events:
        if event == "map_key":
            steps[-1] = value
            continue
        if event in ("start_map", "start_array"):
            if len(opened) > MOST_DEPTH:
                raise too_deep(file)
            opened.append({} if event == "start_map" else [])
            steps.append(None)
            continue
        if event in ("end_map", "end_array"):
            steps.pop()
            value = opened.pop()
        if len(steps) in depths and tuple(steps) in wanted:
            yield opened[-2] if len(opened) > 1 else None, value
        elif steps and steps[-1] is None:
            opened[-1].append(value)
        elif steps:
            opened[-1][steps[-1]] = value
