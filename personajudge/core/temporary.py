"""Temporary storage for users' text: private folders, and sequences that live on disk."""

import os
import pickle
import shutil
import tempfile
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Protocol, TypeVar, overload

from filelock import FileLock

from personajudge.core.errors import SetupError

_PREFIX = "personajudge-private-"


@contextmanager
def private_folder() -> Iterator[Path]:
    """An empty folder that only this user can read. Those of dead runs are removed first."""
    with TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        top = Path(name)
        _clear_leftovers(beside=top)
        with _lock(top):
            # Made under the lock, so `files` beside a free lock is never a live run's.
            (top / "files").mkdir(mode=0o700)
            yield top / "files"


def _lock(top: Path) -> FileLock:
    """The operating system frees it when its holder dies."""
    return FileLock(top / "lock", blocking=False, thread_local=False)


def _clear_leftovers(beside: Path) -> None:
    user = beside.stat().st_uid
    for top in beside.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # A held lock is one too.
            if top.lstat().st_uid == user and not top.is_symlink() and (top / "files").is_dir():
                with _lock(top):
                    shutil.rmtree(top / "files", ignore_errors=True)
                shutil.rmtree(top)


T = TypeVar("T")

_BYTES_IN_MEMORY = 2**20


class Keep(Protocol):
    """Where a reader puts what it has read: `list`, or `Spool`."""

    def __call__(self, values: Iterable[T], /) -> Sequence[T]: ...


class Lazy(Sequence[T]):
    """Stands in for a tuple, but makes each member when it is asked for. It pickles as a tuple."""

    def _at(self, position: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...

    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        chosen = range(len(self))[index]
        return self._at(chosen) if isinstance(chosen, int) else tuple(map(self._at, chosen))

    def __iter__(self) -> Iterator[T]:
        return map(self._at, range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Lazy | tuple):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __add__(self, other: Iterable[T]) -> tuple[T, ...]:
        return (*self, *other)

    def __radd__(self, other: Iterable[T]) -> tuple[T, ...]:
        return (*other, *self)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return tuple, (list(self),)

    def __repr__(self) -> str:
        first = ", ".join(map(repr, self[:3]))
        return f"({first}, ... and {len(self) - 3:,} more)" if len(self) > 3 else repr(self[:])


class Spool(Lazy[T]):
    """Beyond its first megabyte, a spool is in a temporary file.

    Only its owner may read that file. It has no name, so it is gone once the spool is, and also
    if the process is killed.
    """

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._starts = array("Q", [0])
        self._unwritten = bytearray()
        self._written = 0
        self._file: IO[bytes] | None = None
        self._turn = threading.Lock()
        for value in values:
            self.append(value)

    def append(self, value: T) -> None:
        self._unwritten += pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self._starts.append(self._written + len(self._unwritten))
        if len(self._unwritten) > _BYTES_IN_MEMORY:
            self._write()

    def __len__(self) -> int:
        return len(self._starts) - 1

    def _at(self, position: int) -> T:
        start, end = self._starts[position], self._starts[position + 1]
        value: T = pickle.loads(self._read(start, end))
        return value

    def _read(self, start: int, end: int) -> bytes | bytearray:
        if self._file is None or start >= self._written:
            return self._unwritten[start - self._written : end - self._written]
        # Forked processes share the file's position. Linux reads under 2 GiB in one call.
        if hasattr(os, "pread") and end - start < 2**30:
            return os.pread(self._file.fileno(), end - start, start)
        with self._turn:
            self._file.seek(start)
            return self._file.read(end - start)

    def _write(self) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="personajudge-")  # noqa: SIM115
                weakref.finalize(self, _discard, self._file)
            self._file.seek(self._written)
            self._file.write(self._unwritten)
            self._file.flush()
        except OSError as error:
            raise SetupError(
                f"cannot write a temporary file ({error.strerror})",
                fix="free some disk space, or set TMPDIR to a folder with room",
            ) from None
        self._written += len(self._unwritten)
        self._unwritten = bytearray()


def _discard(file: IO[bytes]) -> None:
    # Closing tries again to write what a full disk refused.
    with suppress(OSError):
        file.close()
