"""A path, with what its content does not tell about how to read it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.notices import shown

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass
class Learned:
    """What one look at a source leaves for the next. Copies of the source share it."""

    piped: dict[str, Sequence[bytes]] = field(default_factory=dict)
    """A pipe gives its content only once, so its chunks are kept."""
    shared_columns: Mapping[str, str] | None = None
    """Once a mapping was checked against several inputs, the pairs that this one may ignore."""
    own_columns: dict[str, str] = field(default_factory=dict)
    """The other pairs, which it must use."""


@dataclass(frozen=True)
class Source:
    """Stands wherever a path does.

    Args:
        path: The file or folder.
        format: Its format, in place of the detected one.
        columns: For each field, the column that holds it, such as `{"reply": "bot_said"}`.
        subject: In a chat between people, the one whose history this is.
        date_order: How to read `01/02/2025`.
        encoding: The text encoding, if it is not UTF-8.
        sheet: The sheet of a workbook.
    """

    path: PathArg
    format: str | None = field(default=None, kw_only=True)
    columns: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    subject: str | None = field(default=None, kw_only=True)
    date_order: DateOrder | None = field(default=None, kw_only=True)
    encoding: str | None = field(default=None, kw_only=True)
    sheet: str | None = field(default=None, kw_only=True)
    _learned: Learned = field(default_factory=Learned, kw_only=True, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.date_order not in (None, *get_args(DateOrder)):
            raise InputError(
                f"{shown(self.date_order)} is not a date order",
                file=self,
                fix="give --date-order dmy, mdy or ymd",
            )
        if not isinstance(self.columns, Mapping) or not all(
            isinstance(name, str) for pair in self.columns.items() for name in pair
        ):
            raise InputError(
                f"{shown(self.columns)} does not map fields to columns",
                file=self,
                fix='write columns={"reply": "bot_said"}',
            )

    def __hash__(self) -> int:
        return hash(os.fspath(self))

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)


def as_source(path: PathArg) -> Source:
    return path if isinstance(path, Source) else Source(path)


def learned(source: Source) -> Learned:
    return source._learned


def own_columns(source: Source) -> Mapping[str, str]:
    """The pairs of the mapping that this source must use."""
    known = learned(source)
    return source.columns if known.shared_columns is None else known.own_columns


def shared_columns(source: Source) -> Mapping[str, str]:
    """The pairs that may have been meant for another input."""
    return learned(source).shared_columns or {}
