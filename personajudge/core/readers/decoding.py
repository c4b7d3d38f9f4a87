"""From a path to text, as UTF-8 or in the encoding that its Source names."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import limits
from personajudge.core.readers.notices import shown
from personajudge.core.readers.source import as_source, learned
from personajudge.core.spool import Spool

CHUNK_BYTES = 2**20

_OPENING_FENCE = re.compile(r"(\s*)```\w* *(?=\n)")
# DOS programs end a file with Ctrl-Z.
_END_OF_FILE = "\x1a"
_FIX = (
    "save as CSV UTF-8 (other text as UTF-8), or name its encoding with --encoding, such as "
    "cp1252, gbk or utf-16; for one input among several, write --encoding INPUT=NAME"
)


def read_text(source: PathArg) -> str:
    return decode(read_bytes(source), source)


def opening_text(source: PathArg, opening: bytes | None = None) -> str:
    """Enough of the text to tell its format, even of a file that `decode` will refuse."""
    data = read_bytes(source, CHUNK_BYTES) if opening is None else opening
    try:
        text = data.decode(encoding_of(source, data), "replace")
    except UnicodeError as error:  # Some codecs cannot replace.
        raise undecodable(source, error) from None
    return _tidied(text.replace("\0", "").lstrip("\ufffd"))


def read_pieces(source: PathArg) -> Sequence[str]:
    """The text that `read_text` gives, in pieces of whole lines that wait on disk."""
    opening = read_bytes(source, CHUNK_BYTES)
    if len(opening) == CHUNK_BYTES:
        encoding = encoding_of(source, opening)
        # Removing a fence and placing a fault both take the whole text.
        with suppress(ValueError):
            return Spool(_plain_pieces(codecs.iterdecode(_chunks(source), encoding)))
    return [read_text(source)]


def opening_of(pieces: Iterable[str]) -> str:
    """The first million characters or more."""
    text = ""
    for piece in pieces:
        text += piece
        if len(text) >= CHUNK_BYTES:
            break
    return text


def _plain_pieces(texts: Iterable[str]) -> Iterator[str]:
    """Raises ValueError for a text that needs more than its line ends tidied."""
    held: list[str] = []
    for at, text in enumerate(texts):
        text = text if at else text.lstrip("\ufeff")
        if "\0" in text or (not at and _OPENING_FENCE.match(text)):
            raise ValueError("not plain text")
        lines, line_end, rest = text.rpartition("\n")
        if line_end:
            yield _with_line_feeds("".join([*held, lines, line_end]))
            held.clear()
        held.append(rest)
    yield _with_line_feeds("".join(held).rstrip(_END_OF_FILE))


def read_bytes(source: PathArg, most: int | None = None) -> bytes:
    """The content, or its first `most` bytes. A pipe can be read again through the same Source."""
    content = io.BytesIO()
    for chunk in _chunks(source, most):
        content.write(chunk)
        if most is not None and content.tell() >= most:
            content.truncate(most)
            break
    return content.getvalue()


def is_held(source: PathArg) -> bool:
    """True if the content is kept once it is read, and cannot be opened again by name."""
    return os.fspath(source) in learned(as_source(source)).piped or not Path(source).is_file()


def _chunks(source: PathArg, most: int | None = None) -> Iterator[bytes]:
    """A file may be of any size if only `most` bytes of it will be taken."""
    file = os.fspath(source)
    piped = learned(as_source(source)).piped
    if file not in piped:
        with readable(file), open(file, "rb") as stream:  # noqa: PTH123
            if not is_held(source):
                if most is None and os.fstat(stream.fileno()).st_size > limits.MOST_FILE_BYTES:
                    raise limits.too_large(file)
                yield from iter(lambda: stream.read(most or CHUNK_BYTES), b"")
                return
            piped[file] = Spool(_drained(stream, file))
    yield from piped[file]


def _drained(stream: BinaryIO, file: str) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(CHUNK_BYTES):
        size += len(chunk)
        if size > limits.MOST_FILE_BYTES:
            raise limits.too_large(file)
        yield chunk


@contextmanager
def readable(file: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError("there is no such file", file=file, fix="check the path") from None
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"cannot read this ({reason})", file=file, fix="name a readable file"
        ) from None


def encoding_of(source: PathArg, opening: bytes) -> str:
    """A file with the mark of UTF-8, as our own CSV has, says for itself what it is."""
    named = as_source(source).encoding or "utf-8"
    try:
        "".encode(named)
    except (LookupError, ValueError):
        raise InputError(
            f"{shown(named)} is not a text encoding",
            file=source,
            fix="give --encoding a name such as utf-8, utf-16, cp1252 or gbk",
        ) from None
    return "utf-8-sig" if opening.startswith(codecs.BOM_UTF8) else named


def decode(data: bytes, source: PathArg) -> str:
    """Every line of the result ends in a bare line feed."""
    try:
        text = data.decode(encoding_of(source, data))
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise undecodable(source, error, row) from None
    if "\0" in text:
        raise InputError(
            "there is a NUL character, so this is UTF-16, or damaged, or not a text file",
            file=source,
            row=text.count("\n", 0, text.index("\0")) + 1,
            fix=f"remove it, or {_FIX}",
        )
    return _tidied(text)


def undecodable(source: PathArg, error: UnicodeError, row: int | None = None) -> InputError:
    is_utf8 = getattr(error, "encoding", None) == "utf-8"
    name = "UTF-8" if is_utf8 else as_source(source).encoding
    return InputError(f"this is not {name} text", file=source, row=row, fix=_FIX)


def _tidied(text: str) -> str:
    return _unfenced(_with_line_feeds(text.lstrip("\ufeff").rstrip(_END_OF_FILE)))


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _unfenced(text: str) -> str:
    """Models wrap what they write in a Markdown code fence. Line numbers stay as they are."""
    opening = _OPENING_FENCE.match(text)
    if opening is None or not text.rstrip().endswith("\n```"):
        return text
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```")
