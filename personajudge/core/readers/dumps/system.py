"""What a reader of one memory system provides, and what it is given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from personajudge.core.readers.columns import folded
from personajudge.core.readers.rows import Cells, Origin, Row, as_id, is_blank

ANY_KEY = "*"
"""Stands for a key that may be a person's name, or a part of an ordinary persona."""


@dataclass(frozen=True)
class Entry:
    """One record of a dump. `owner` is the person whom the objects round it name."""

    number: int | None
    cells: Cells
    origin: Origin
    owner: str | None = None

    def get(self, *keys: str) -> JsonValue:
        return first_of(self.cells, *keys)

    def has(self, key: str) -> bool:
        return folded(key) in keys_of(self.cells)

    def row(self, **keys: str) -> Row:
        """The record as a row, with each field taken from the key that is named for it."""
        spelt = {folded(key): key for key in self.cells}
        columns = {field: spelt[folded(key)] for field, key in keys.items() if self.has(key)}
        return Row(self.origin, self.number, self.cells, columns)

    def text(self, key: str) -> str:
        """The text of the memory, which may be empty but not absent."""
        row = self.row(text=key)
        if not row.columns:
            raise row.error(
                key, f"this record has no '{key}'", "dump it again, or give the right --format"
            )
        return row.text("text") or ""

    def name(self, *keys: str) -> str | None:
        value = self.get(*keys)
        return None if isinstance(value, list | dict | None) else as_id(value)


@dataclass(frozen=True)
class Memory:
    """The cells of the claims in one record, or why it is left out.

    `is_paged` is false for what does not count towards the size of a page.
    """

    entry: Entry
    person: str | None = None
    claims: Sequence[Cells] = ()
    left_out: str | None = None
    is_paged: bool = True


@dataclass(frozen=True)
class System:
    """
    Args:
        name: The name of the format.
        holders: The folded keys under which this system lists its records.
        is_record: Whether an object, found under a folded key, can only be this system's.
        memories: What the records say.
        page_sizes: The numbers of records at which the system's calls stop by default.
        to_get_all: How to take a whole dump.
        as_record: Rewrites a record that is not an object, and leaves all else alone.
        is_whole: Whether a record holds all that the system knows of a person.
    """

    name: str
    holders: tuple[str, ...]
    is_record: Callable[[Cells, str], bool]
    memories: Callable[[Sequence[Entry]], Iterable[Memory]]
    page_sizes: tuple[int, ...]
    to_get_all: str
    as_record: Callable[[JsonValue], JsonValue] = lambda value: value
    is_whole: Callable[[JsonValue], bool] = lambda _: False


def keys_of(cells: JsonValue) -> set[str]:
    return set(map(folded, cells)) if isinstance(cells, dict) else set()


def first_of(cells: JsonValue, *keys: str) -> JsonValue:
    """The first of these that is filled in. `user_id` and the `userId` of JavaScript are one."""
    values = {folded(key): one for key, one in cells.items()} if isinstance(cells, dict) else {}
    return next((values[key] for key in map(folded, keys) if not is_blank(values.get(key))), None)


def as_list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else []
