"""Joined to `files`. This goes once its importers name that module."""

from personajudge.core.files import PathArg
from personajudge.core.readers.files import read_bytes as read_bytes
from personajudge.core.readers.files import read_text as read_text
from personajudge.core.readers.source import Content, as_source, with_content


def decode(data: bytes, path: PathArg) -> str:
    return read_text(with_content(as_source(path), str(path), Content(len(data), [data])))
