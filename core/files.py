"""Paths, and JSON lines."""

import errno
import json
import os

PathArg = str | os.PathLike[str]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def file_of(source: object) -> str | None:
    """The file to name in an error, or None for rows that were given in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def json_line(data: object) -> str:
    return _ONE_LINE.encode(data) + "\n"
