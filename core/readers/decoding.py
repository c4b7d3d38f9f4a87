"""From a path to text, whichever encoding saved it."""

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
from personajudge.core.readers.notices import shown, warn
from personajudge.core.readers.source import as_source, learned
from personajudge.core.spool import Spool

CHUNK_BYTES = 2**20

# The UTF-32 marks come first, since one of them starts with a UTF-16 mark.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CODE_PAGES = [*(f"cp125{n}" for n in range(8)), "cp874", "gb18030", "big5", "cp932", "cp949"]
_UNLIKE_WESTERN_TEXT = re.compile(r"[^\x00-\x7f]{4}|[¤¥¦¨¬¯³¸¹¼¾×÷]\w|\w[¤¥¦¨¬¯¸¹¿]|[¤¦¨¬¯¸\ufffd]")
_OPENING_FENCE = re.compile(r"(\s*)```\w* *(?=\n)")
# DOS programs end a file with Ctrl-Z.
_END_OF_FILE = "\x1a"
_FIX = "save the file as UTF-8, or name its encoding with --encoding"


def read_text(source: PathArg) -> str:
    """The text of a file, in the encoding that its Source names or else in the detected one."""
    return decode(read_bytes(source), source)


def opening_text(source: PathArg) -> str:
    """Enough of the text to tell its format. Letters outside ASCII may be wrong."""
    data = read_bytes(source, CHUNK_BYTES)
    return _tidied(data.decode(_unicode_encoding(data), "replace"))


def read_pieces(source: PathArg) -> Sequence[str]:
    """The text that `read_text` gives, in pieces of whole lines that wait on disk."""
    opening = read_bytes(source, CHUNK_BYTES)
    if len(opening) == CHUNK_BYTES:
        named = as_source(source).encoding
        encoding = _marked(opening) or named or _unicode_encoding(opening)
        # Guessing a code page, removing a fence and placing a fault all take the whole text.
        with suppress(LookupError, ValueError):
            "".encode(named or encoding)  # Raises for a name that is not a text encoding's.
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


def decode(data: bytes, source: PathArg) -> str:
    """Decode `data`; every line of the result ends in a bare line feed."""
    file = os.fspath(source)
    named = as_source(source).encoding
    text = _decode_as(named, data, file) if named else _decode_detected(data, file)
    if "\0" in text:
        raise InputError(
            "there is a NUL character, so this is not a text file, or a damaged one",
            file=file,
            row=text.count("\n", 0, text.index("\0")) + 1,
            fix="remove it, or export the file as CSV or JSONL",
        )
    return _tidied(text)


def _tidied(text: str) -> str:
    return _unfenced(_with_line_feeds(text.lstrip("\ufeff").rstrip(_END_OF_FILE)))


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _marked(data: bytes) -> str | None:
    return next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)


def _decode_as(encoding: str, data: bytes, file: str) -> str:
    # A mark leaves no doubt, and one --encoding serves all of a command's files.
    marked = _marked(data)
    try:
        codecs.lookup(encoding)
        return data.decode(marked or encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            f"this is not {marked or encoding} text",
            file=file,
            row=data.count(b"\n", 0, error.start) + 1,
            fix="give another --encoding, or leave it out",
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"{shown(encoding)} is not a text encoding",
            file=file,
            fix="give --encoding a name such as utf-8, utf-16, cp1252 or gbk",
        ) from None


def _decode_detected(data: bytes, file: str) -> str:
    encoding = _unicode_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8" or _is_mostly_utf8(data):
            row = data[: error.start].decode(encoding, "replace").count("\n") + 1
            raise InputError(
                f"this is {encoding.upper()} text with damaged or foreign bytes",
                file=file,
                row=row,
                fix=f"retype this line and {_FIX}",
            ) from None
        return _decode_code_page(data, file)


def _unfenced(text: str) -> str:
    """Models wrap what they write in a Markdown code fence. Line numbers stay as they are."""
    opening = _OPENING_FENCE.match(text)
    if opening is None or not text.rstrip().endswith("\n```"):
        return text
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```")


def _unicode_encoding(data: bytes) -> str:
    if marked := _marked(data):
        return marked
    # Without a mark, UTF-16 shows as a zero byte beside each ASCII character.
    even, odd = data[0:200:2].count(0), data[1:200:2].count(0)
    if abs(even - odd) * 4 > len(data[:200]):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - damaged >= damaged


def _decode_code_page(data: bytes, file: str) -> str:
    encoding = _guess_code_page(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        raise InputError("cannot tell how this text is encoded", file=file, fix=_FIX) from None
    warn(file, f"not UTF-8, so read as {encoding}; if letters look wrong, {_FIX}")
    return text


def _guess_code_page(data: bytes) -> str | None:
    # The detector misreads a few accents in English text, which is the commonest case.
    if not _UNLIKE_WESTERN_TEXT.search(data.decode("cp1252", "replace")):
        return "cp1252"
    from charset_normalizer import from_bytes

    telling = b"\n".join(line for line in data.splitlines() if not line.isascii())
    best = from_bytes(telling, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else None
