"""From numbered cells to rows: what each column means, and what only all rows together show."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from personajudge.core.readers.columns import Columns, Layout
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import (
    SPREADSHEET_ERRORS,
    Cells,
    Origin,
    Row,
    as_id,
    refuse_repeats,
)
from personajudge.core.spool import Lazy
from personajudge.core.text import fold

Entry = tuple[int | None, Cells]

_NAMING = ("person", "rater")
_TEXTS = ("reply", "prompt", "reference", "text", "value")
_BUCKETS = 256


class Rows(Lazy[Row]):
    """`fields` are those that any row has a column for."""

    def __init__(self, entries: Sequence[Entry], columns: Columns, origin: Origin) -> None:
        first_rows: dict[Layout, int | None] = {}
        for number, cells in entries:
            first_rows.setdefault(tuple(cells), number)
        self._entries = entries
        self._assigned = columns.assign(first_rows, origin.file)
        self.origin = origin
        self.fields = {field for held in self._assigned.values() for field in held}
        self._check()

    def __len__(self) -> int:
        return len(self._entries)

    def _at(self, position: int) -> Row:
        number, cells = self._entries[position]
        return Row(self.origin, number, cells, self._assigned[tuple(cells)])

    def __iter__(self) -> Iterator[Row]:
        for number, cells in self._entries:
            yield Row(self.origin, number, cells, self._assigned[tuple(cells)])

    def having(self, field: str) -> Iterable[Row]:
        """Spares a long table a pass for a column that it does not have."""
        return self if field in self.fields else ()

    def _check(self) -> None:
        names: dict[str, set[str]] = {field: set() for field in _NAMING if field in self.fields}
        texts = [field for field in _TEXTS if field in self.fields and self.origin.grid]
        lost = []
        for row in self:
            row.check_version()
            for field, found in names.items():
                if isinstance(cell := row.get(field), str):
                    found.add(cell)
            # A spreadsheet takes a text that starts with = or - for a formula, and saves the error.
            for cell in map(row.get, texts):
                if isinstance(cell, str) and cell in SPREADSHEET_ERRORS:
                    lost.append(row.number)
        for field, found in names.items():
            _warn_of_near_twins(found, field, self.origin.file)
        if lost:
            problem = "a spreadsheet's error, such as #NAME?, stands for a text"
            warn(self.origin.file, f"{problem}: row {listed(lost)}")


def bind(entries: Iterable[Entry], columns: Columns, origin: Origin) -> list[Row]:
    """Make rows of numbered cells, deciding over all of them what each column means."""
    return list(Rows(list(entries), columns, origin))


def _warn_of_near_twins(names: set[str], field: str, file: str | None) -> None:
    """'Ana' and 'ana.' are probably a slip, but merging them would be a guess."""
    seen: dict[str, str] = {}
    for name in sorted(map(as_id, names)):
        twin = seen.setdefault(fold(name), name)
        if twin != name:
            warn(file, f"{shown(twin)} and {shown(name)} are read as different values of {field}")


def refuse_repeats_among_many(
    keyed: Callable[[], Iterable[tuple[Row, Hashable]]], field: str, fix: str
) -> None:
    """As `refuse_repeats`, at 8 bytes a row: only rows whose keys share a hash are compared."""
    buckets: dict[int, array[int]] = defaultdict(lambda: array("q"))
    for _, key in keyed():
        buckets[hash(key) % _BUCKETS].append(hash(key))
    shared = {one for hashes in buckets.values() for one, n in Counter(hashes).items() if n > 1}
    if shared:
        refuse_repeats((pair for pair in keyed() if hash(pair[1]) in shared), field, fix)
