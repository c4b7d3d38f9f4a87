"""JSON too large to hold: only one record is in memory at a time."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import ijson
from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.decoding import CHUNK_BYTES
from personajudge.core.readers.limits import MOST_DEPTH
from personajudge.core.readers.notices import warn
from personajudge.core.readers.plain import too_deep

Steps = tuple[str | None, ...]
"""A way into a document: a key, or None for each member of a list."""
Event = tuple[str, Any]

_SAMPLED_AT_ONCE = 2**16
_SAMPLED_EVENTS = 20_000
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)
_OPEN_ESCAPE = re.compile(r"(?:\\ud[89ab]..)?(?:\\(?:u\w{0,3})?)?\Z", re.IGNORECASE)
_UNLIKE_JSON = re.compile(r"\bNaN\b|-?\bInfinity\b|(?<![\w.])-?\d{19,}")
_SPACES = dict.fromkeys((*range(32), 0xFEFF), " ")


def streamed(
    stream: IO[bytes], encoding: str, wanted: Collection[Steps], file: str
) -> Iterator[tuple[JsonValue, JsonValue]]:
    """Each wanted value, after the object that holds its list, which fills as reading goes on."""
    found = 0
    try:
        for pair in _built(_events(_text(stream, encoding, file), is_whole=True), wanted, file):
            found += 1
            yield pair
    except UnicodeError:
        raise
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


def _text(stream: IO[bytes], encoding: str, file: str) -> Iterator[str]:
    """The parser fails on half of a surrogate pair, which a cut emoji leaves in real exports."""
    held, is_mended = "", False
    for chunk in codecs.iterdecode(iter(lambda: stream.read(CHUNK_BYTES), b""), encoding):
        text = held + chunk
        cut = _before_last_escape(text)
        text, held = text[:cut], text[cut:]
        whole = _ESCAPE.sub(_mended, text) if "\\ud" in text or "\\uD" in text else text
        is_mended |= whole != text
        yield whole
    yield held
    if is_mended:
        warn(file, "replaced half of a character (a cut emoji?) with U+FFFD")


def _before_last_escape(text: str) -> int:
    """What follows may be the start of an escape or of a pair, so it waits for the next chunk."""
    found = _OPEN_ESCAPE.search(text, max(len(text) - 12, 0))
    cut = found.start() if found else len(text)
    backslashes = cut - len(text[:cut].rstrip("\\"))
    return cut - backslashes % 2


def _mended(escape: re.Match[str]) -> str:
    return "\ufffd" if escape[1] else escape[0]


def _events(chunks: Iterable[str], *, is_whole: bool) -> Iterator[Event]:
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
    events: Iterable[Event], wanted: Collection[Steps], file: str
) -> Iterator[tuple[JsonValue, JsonValue]]:
    """ijson's own `items` has no bound on nesting, and needs memory by the square of it."""
    opened: list[Any] = []
    steps: list[str | None] = []
    depths = set(map(len, wanted))
    for event, given in events:
        if event == "map_key":
            steps[-1] = given
            continue
        if event == "start_map" or event == "start_array":
            if len(opened) > MOST_DEPTH:
                raise too_deep(file)
            opened.append({} if event == "start_map" else [])
            steps.append(None)
            continue
        if event == "end_map" or event == "end_array":
            steps.pop()
            value = opened.pop()
        else:
            value = given
        if len(steps) in depths and tuple(steps) in wanted:
            yield opened[-2] if len(opened) > 1 else None, value
        elif steps and steps[-1] is None:
            opened[-1].append(value)
        elif steps:
            opened[-1][steps[-1]] = value
