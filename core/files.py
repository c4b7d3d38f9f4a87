"""Writing results so that a file is whole or absent."""

import errno
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from personajudge.core.errors import InputError

PathArg = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


@contextmanager
def whole_file(path: PathArg) -> Iterator[TextIO]:
    """Open `path` for writing; it appears only if the block ends without an error.

    Enter the block before the costly work, so that a bad path is found while nothing is spent.
    """
    with _explained(path):
        target = Path(os.path.realpath(path))
        if os.path.lexists(target) and not target.is_file():
            raise InputError("this is not a regular file", file=path, fix="name a file to write")
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            target.stat()  # Raises if the name is too long.
        draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
        stream = draft.open("x", encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        with stream:
            with suppress(OSError):
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with _explained(path):
            draft.replace(target)
    except OSError as error:
        # Other errors may be the block's own.
        if error.errno not in _NO_ROOM:
            raise
        raise InputError(
            f"cannot write here ({error.strerror})", file=path, fix="free some disk space"
        ) from None
    finally:
        draft.unlink(missing_ok=True)


def refuse_overwriting(out: PathArg, *inputs: object) -> None:
    """Stop if `out` is one of the inputs that were given as paths, or a file in such a folder."""
    for one in inputs:
        if not isinstance(one, str | os.PathLike):
            continue
        # A text that is no path, or a file that is not there, cannot be overwritten.
        with suppress(OSError, ValueError):
            target = Path(os.path.realpath(out))
            if target.samefile(one) or target.parent.samefile(one):
                raise InputError(
                    "this is also an input", file=out, fix="write the result to another file"
                )


def file_of(source: object) -> str | None:
    """The file to name in an error, or None for rows that were given in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def json_line(data: object) -> str:
    return _ONE_LINE.encode(data) + "\n"


def write_json(path: PathArg, data: object) -> None:
    with whole_file(path) as stream:
        stream.write(json.dumps(data, ensure_ascii=False, allow_nan=False, indent=2) + "\n")


@contextmanager
def _explained(path: PathArg) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot write here ({cause})", file=path, fix="name a file in a writable folder"
        ) from None
