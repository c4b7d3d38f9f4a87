"""A path, with what its content does not tell about how to read it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from personajudge.core.files import PathArg


@dataclass(frozen=True)
class Source:
    """Stands wherever a path does.

    Args:
        path: The file or folder.
        format: Its format, in place of the detected one.
        columns: For each field, the column that holds it, such as `{"reply": "bot_said"}`.
        subject: In a chat between people, the one whose history this is.
        date_order: How to read `01/02/2025`.
        encoding: The text encoding, in place of the detected one.
        sheet: The sheet of a workbook.
    """

    path: PathArg
    format: str | None = field(default=None, kw_only=True)
    columns: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    subject: str | None = field(default=None, kw_only=True)
    date_order: Literal["dmy", "mdy", "ymd"] | None = field(default=None, kw_only=True)
    encoding: str | None = field(default=None, kw_only=True)
    sheet: str | None = field(default=None, kw_only=True)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)


def as_source(path: PathArg) -> Source:
    return path if isinstance(path, Source) else Source(path)
