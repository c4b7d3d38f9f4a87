"""Zip archives, which may be damaged or far larger than they look."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers import limits
from personajudge.core.readers.decoding import CHUNK_BYTES, is_held, read_bytes, readable
from personajudge.core.readers.notices import shown

ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")

_ENCRYPTED = 1
# zipfile cannot bound what one step of the other methods expands to.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_UNPACK = "unpack it yourself, and name the file inside"


def open_zip(file: PathArg) -> zipfile.ZipFile:
    """An archive within the limits. Reading a damaged member raises InputError."""
    name = os.fspath(file)
    with readable(name):
        content = io.BytesIO(read_bytes(file)) if is_held(file) else None
        size = len(content.getvalue()) if content else os.stat(name).st_size  # noqa: PTH116
        with _intact(name):
            archive = _Archive(content or name, name)
    expanded = sum(member.file_size for member in archive.infolist())
    if expanded > max(limits.ALWAYS_UNZIPPED_BYTES, limits.MOST_ZIP_EXPANSION * size):
        archive.close()
        raise InputError(
            f"this archive expands to more than {limits.MOST_ZIP_EXPANSION} times its size",
            file=name,
            fix=f"if you trust it, {_UNPACK}; save a workbook as CSV",
        )
    return archive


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


class _Archive(zipfile.ZipFile):
    def __init__(self, content: str | IO[bytes], file: str) -> None:
        self._file = file
        super().__init__(content)

    def open(self, name: str | zipfile.ZipInfo, *args: Any, **options: Any) -> IO[bytes]:
        member = name if isinstance(name, zipfile.ZipInfo) else self.getinfo(name)
        what = shown(member.filename)
        if member.flag_bits & _ENCRYPTED:
            raise InputError(f"{what} is encrypted", file=self._file, fix=_UNPACK)
        if member.compress_type not in _METHODS:
            raise InputError(f"{what} is not packed with deflate", file=self._file, fix=_UNPACK)
        if member.file_size > limits.MOST_FILE_BYTES:
            raise limits.too_large(self._file, what)
        with _intact(self._file):
            return io.BufferedReader(_Member(super().open(member, *args, **options), self._file))


class _Member(io.RawIOBase):
    """Reads in steps, so that a member stops at its stated size even if that is a lie."""

    def __init__(self, stream: IO[bytes], file: str) -> None:
        self._stream = stream
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._step(min(len(buffer), CHUNK_BYTES))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(self._step, b""))

    def close(self) -> None:
        self._stream.close()
        super().close()

    def _step(self, size: int = CHUNK_BYTES) -> bytes:
        with _intact(self._file):
            return self._stream.read(size)
