"""Paths, and JSON lines."""

import errno
import json
import os
from pathlib import Path

PathArg = str | os.PathLike[str]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def file_of(source: object) -> str | None:
    """The file to name in an error, or None for rows that were given in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def real_path(path: PathArg) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def json_line(data: object) -> str:
    return _ONE_LINE.encode(data) + "\n"
