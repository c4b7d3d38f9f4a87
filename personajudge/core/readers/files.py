"""The bytes and the text of a file, a pipe or a member of a zip.

Text is UTF-8, or in the encoding that its Source names. A pipe can be read more than once
through the same Source.
"""

import codecs
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import limits
from personajudge.core.readers.notices import shown
from personajudge.core.readers.source import Content, Source, as_source, held_contents, with_content
from personajudge.core.temporary import Spool

CHUNK_BYTES = 2**20

_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")

_ENCRYPTED = 1
# zipfile cannot bound what one step of the other methods expands to.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_UNPACK = "unpack it yourself, and name the file inside"

_LINE = re.compile(r".*\n|.+")

_OPENING_FENCE = re.compile(r"(\s*)```\w* *(?=\n)")
# DOS programs end a file with Ctrl-Z.
_END_OF_FILE = "\x1a"
_HAS_NUL = "there is a NUL character, so this is UTF-16, or damaged, or not a text file"
_ENCODING_FIX = (
    "save as CSV UTF-8 (other text as UTF-8), or name its encoding with --encoding, such as "
    "cp1252, gbk or utf-16; for one input among several, write --encoding INPUT=NAME"
)


def read_text(source: PathArg) -> str:
    return "".join(read_lines(source))


def read_lines(source: PathArg) -> Iterator[str]:
    """Lines that end in a bare line feed, without a Markdown code fence around them.

    Models wrap what they write in such a fence. Line numbers stay as they are.
    """
    lines = _decoded_lines(as_source(source))
    for line in lines:
        if fence := _OPENING_FENCE.match(line):
            text = "".join([line, *lines])
            if text.rstrip().endswith("\n```"):
                text = text[fence.end() :].rstrip().removesuffix("```")
            yield from _LINE.findall(text)
            return
        yield line
        if line.strip():
            break
    yield from lines


def read_chunks(source: Source) -> Iterator[str]:
    """The text as it is, in pieces of one size, for a file that may be one vast line."""
    with _open_text(_within_limit(source)) as stream:
        yield from iter(lambda: stream.read(CHUNK_BYTES), "")


def opening_text(source: Source) -> str:
    """Enough of the text to tell its format, even of a file that `read_lines` will refuse."""
    with _open_text(source, errors="replace") as stream:
        text = stream.read(CHUNK_BYTES).replace("\0", "").lstrip("\ufffd\ufeff")
    text = _with_line_feeds(text.rstrip(_END_OF_FILE))
    fence = _OPENING_FENCE.match(text)
    return fence[1] + text[fence.end() :] if fence else text


def _decoded_lines(source: Source) -> Iterator[str]:
    row = 0
    with _open_text(_within_limit(source)) as stream:
        try:
            for row, line in enumerate(stream, 1):
                if "\0" in line:
                    fix = f"remove it, or {_ENCODING_FIX}"
                    raise InputError(_HAS_NUL, file=source, row=row, fix=fix)
                line = (line.lstrip("\ufeff") if row == 1 else line).rstrip(_END_OF_FILE)
                yield from _LINE.findall(_with_line_feeds(line)) if "\r" in line else [line]
        except UnicodeDecodeError as error:
            # The stream decodes ahead of the line that it hands out.
            row += error.object.count(b"\n", 0, error.start) + 1
            raise _undecodable(source, error, row) from None


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def _open_text(source: Source, errors: str = "strict") -> Iterator[TextIO]:
    with open_bytes(source) as raw:
        encoding = _encoding_of(source, raw.peek(len(codecs.BOM_UTF8)))
        try:
            with io.TextIOWrapper(raw, encoding, errors, newline="\n") as stream:
                yield stream
        except UnicodeError as error:
            raise _undecodable(source, error) from None


def _encoding_of(source: Source, opening: bytes) -> str:
    """A file with the mark of UTF-8, as our own CSV has, says for itself what it is."""
    named = source.encoding or "utf-8"
    try:
        "".encode(named)
    except (LookupError, ValueError):
        raise InputError(
            f"{shown(named)} is not a text encoding",
            file=source,
            fix="give --encoding a name such as utf-8, utf-16, cp1252 or gbk",
        ) from None
    if opening.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    # Unlike `bytes.decode`, a stream of UTF-16 insists on a mark.
    is_unmarked = not opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "utf-16-le" if is_unmarked and codecs.lookup(named).name == "utf-16" else named


def _undecodable(source: Source, error: UnicodeError, row: int | None = None) -> InputError:
    is_utf8 = getattr(error, "encoding", None) == "utf-8"
    name = "UTF-8" if is_utf8 else source.encoding
    return InputError(f"this is not {name} text", file=source, row=row, fix=_ENCODING_FIX)


def read_bytes(source: PathArg, most: int | None = None) -> bytes:
    """The content, or its first `most` bytes."""
    source = as_source(source)
    with open_bytes(_within_limit(source) if most is None else source) as stream:
        return stream.read(most)


@contextmanager
def open_bytes(source: Source) -> Iterator["io.BufferedReader[Any]"]:
    held = _held(source)
    with (
        readable(source),
        io.BufferedReader(_ChunkStream(held.chunks()) if held else io.FileIO(source)) as stream,
    ):
        yield stream


def file_size(source: Source) -> int:
    held = _held(source)
    with readable(source):
        return held.size if held else Path(source).stat().st_size


def is_folder(source: PathArg) -> bool:
    # Unlike Path.is_dir, this does not raise on a bad name or take "" for this folder.
    return os.path.isdir(source)  # noqa: PTH112


@contextmanager
def readable(file: PathArg) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError("there is no such file", file=file, fix="check the path") from None
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"cannot read this ({reason})", file=file, fix="name a readable file or folder"
        ) from None


def _within_limit(source: Source) -> Source:
    if file_size(source) > limits.MOST_FILE_BYTES:
        raise limits.too_large(str(source))
    return source


def _held(source: Source) -> Content | None:
    """None for an ordinary file. A pipe gives its content only once, so that is kept on disk."""
    file, contents = str(source), held_contents(source)
    with readable(file):
        if file not in contents and not Path(file).is_file():
            chunks, size = Spool[bytes](), 0
            with open(file, "rb") as pipe:  # noqa: PTH123
                while chunk := pipe.read(CHUNK_BYTES):
                    if (size := size + len(chunk)) > limits.MOST_FILE_BYTES:
                        raise limits.too_large(file)
                    chunks.append(chunk)
            contents[file] = Content(size, lambda: chunks)
    return contents.get(file)


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        unread = self._unread or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(unread))
        buffer[:size], self._unread = unread[:size], unread[size:]
        return size


def is_zip(source: Source) -> bool:
    return read_bytes(source, len(_ZIP_MARKS[0])) in _ZIP_MARKS


@contextmanager
def open_zip(source: Source) -> Iterator[dict[str, Source]]:
    """By name, the members of an archive, which may be damaged or far larger than it looks."""
    file = str(source)
    content = io.BytesIO(read_bytes(source)) if _held(source) else file
    with readable(file), _intact(file):
        archive = zipfile.ZipFile(content)
    with archive:
        expanded = sum(member.file_size for member in archive.infolist())
        allowed = max(limits.ALWAYS_UNZIPPED_BYTES, limits.MOST_ZIP_EXPANSION * file_size(source))
        if expanded > allowed:
            raise InputError(
                f"this archive expands to more than {limits.MOST_ZIP_EXPANSION} times its size",
                file=file,
                fix=f"if you trust it, {_UNPACK}; save a workbook as CSV",
            )
        yield {
            member.filename: with_content(
                source,
                f"{file}/{member.filename}",
                Content(member.file_size, partial(_unpacked, archive, member, file)),
            )
            for member in archive.infolist()
            if not member.filename.endswith("/")
        }


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, file: str) -> Iterator[bytes]:
    """In steps, so that a member stops at its stated size even if that is a lie."""
    name = shown(member.filename)
    if member.flag_bits & _ENCRYPTED:
        raise InputError(f"{name} is encrypted", file=file, fix=_UNPACK)
    if member.compress_type not in _METHODS:
        raise InputError(f"{name} is not packed with deflate", file=file, fix=_UNPACK)
    if member.file_size > limits.MOST_FILE_BYTES:
        raise limits.too_large(file, name)
    with _intact(file), archive.open(member) as stream:
        yield from iter(lambda: stream.read(CHUNK_BYTES), b"")


@contextmanager
def _intact(file: str) -> Iterator[None]:
    try:
        yield
    except (PermissionError, IsADirectoryError):
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError):
        raise InputError(
            "this zip archive or xlsx workbook is damaged or cut short",
            file=file,
            fix="download or save it again",
        ) from None
