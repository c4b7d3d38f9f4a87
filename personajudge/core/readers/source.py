"""A path, with what its content does not tell about how to read it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.readers.notices import shown

DateOrder = Literal["dmy", "mdy", "ymd"]


class Content(NamedTuple):
    """Bytes that cannot be opened by name: what a pipe gave, or a member of a zip."""

    size: int
    chunks: Callable[[], Iterable[bytes]]


@dataclass
class _State:
    """What one reading of a source leaves for the next. Copies of the source share it."""

    contents: dict[str, Content] = field(default_factory=dict)
    column_pairs: tuple[dict[str, str], dict[str, str]] | None = None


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
    _: KW_ONLY
    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    subject: str | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    sheet: str | None = None
    _state: _State = field(default_factory=_State, repr=False, compare=False)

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


def named_format(source: Source, known: Sequence[str], of: str) -> str | None:
    """The format that the user named, if any, which must be one of those `known`."""
    name = None if source.format is None else source.format.strip().lower()
    if name is not None and name not in known:
        raise InputError(
            f"{shown(source.format)} is not a format of {of}",
            file=source,
            fix=f"give --format one of {', '.join(known)}",
        )
    return name


def held_contents(source: Source) -> dict[str, Content]:
    """By path, the contents that are read in place of a file."""
    return source._state.contents


def with_content(source: Source, path: str, content: Content) -> Source:
    """A source with the same options that is called `path`, and holds `content`."""
    return replace(source, path=path, _state=_State({path: content}))


def divide_columns(source: Source, own: dict[str, str], shared: dict[str, str]) -> None:
    source._state.column_pairs = own, shared


def are_columns_divided(source: Source) -> bool:
    return source._state.column_pairs is not None


def column_pairs(source: Source) -> tuple[Mapping[str, str], Mapping[str, str]]:
    """The pairs that this source must use, and those that may have been meant for another."""
    return source._state.column_pairs or (source.columns, {})


def subject_of(source: object) -> str | None:
    return source.subject if isinstance(source, Source) else None
