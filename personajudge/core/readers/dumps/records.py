"""The records of a memory system, and finding them among the pages and wrappers that hold them."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from pydantic import JsonValue

from personajudge.core.readers.columns import folded
from personajudge.core.readers.notices import listed, warn
from personajudge.core.readers.objects import as_json
from personajudge.core.readers.persona_shapes import NumberedValues, flatten
from personajudge.core.readers.rows import Cells, Origin, Row, as_id, is_blank
from personajudge.core.readers.times import TimeReader

ANY_KEY = "*"
"""Stands for a key that may be a person's name, or a part of an ordinary persona."""

# Ordinary personas use these words too, so beside them only bookkeeping may stand.
_COMMON_HOLDERS = ("items", "data", "memories", "memory", "facts", "pages")
_PAGING = ("next", "nextcursor", "nextpagetoken", "hasmore")
_TOTALS = ("count", "total", "totalsize", "totalcount")
_ENVELOPE_KEYS = {
    *(*_PAGING, *_TOTALS, "previous", "page", "pagesize", "limit", "offset", "errno", "errmsg"),
    *("person", "user", "version", "formatversion", "metadata", "prompttemplate"),
}
_BOOKKEEPING = re.compile(
    r"(?i:(?:.*[_ ])?(?:(?:uu)?ids?|hash|embedding|timestamp)_?"
    r"|(?:created|updated|modified|exported|dumped|last[_ ]?(?:updated|modified))[_ ]?(?:at|on)?)"
    r"|.*[a-z](?:Id|Uuid)s?"
)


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

    def validity(self, **keys: str) -> Cells:
        """A claim's `valid_from` and `valid_to`, each from the key that is named for it."""
        row = self.row(**keys)
        times = TimeReader([row], *keys)
        return {field: time.isoformat() for field in keys if (time := times.read(row, field))}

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
class DumpFormat:
    """How one memory system dumps its records.

    Args:
        name: What `--format` calls it.
        read: What the records say.
        is_record: Whether an object, found under a folded key, can only be this system's.
        to_get_all: How to take a whole dump.
        holders: The folded keys under which this system lists its records.
        page_sizes: The numbers of records at which the system's calls stop by default.
        prepare: Turns a file that holds no objects, such as text, into records. Its last
            argument says whether the user named this format.
        as_record: Rewrites a record that is not an object, and leaves all else alone.
        is_whole: Whether a record holds all that the system knows of a person.
    """

    name: str
    read: Callable[[Sequence[Entry]], Iterable[Memory]]
    is_record: Callable[[Cells, str], bool]
    to_get_all: str
    holders: tuple[str, ...] = ()
    page_sizes: tuple[int, ...] = ()
    prepare: Callable[[NumberedValues, Origin, bool], NumberedValues] = (
        lambda values, _origin, _is_named: values
    )
    as_record: Callable[[JsonValue], JsonValue] = lambda value: value
    is_whole: Callable[[JsonValue], bool] = lambda _: False


@dataclass
class Dump:
    """What a document holds, read as a dump in one format.

    Args:
        entries: The objects that may be records, of which `certain` can only be this format's.
        owners: The people whom the wrappers name, who may have no record.
        default_owner: The key of a lone dump, which names the person if no record does.
        strays: The values that stand where a record should, and are no object.
        unread: The keys beside the records that hold something else.
        pages: The wrappers.
    """

    format: DumpFormat
    origin: Origin
    entries: list[Entry] = field(default_factory=list)
    owners: list[str] = field(default_factory=list)
    default_owner: str | None = None
    strays: list[tuple[int | None, JsonValue]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    pages: list[Cells] = field(default_factory=list)
    certain: int = 0
    has_own_holder: bool = False
    has_other_content: bool = False

    @classmethod
    def of(cls, values: NumberedValues, format: DumpFormat, origin: Origin) -> Self:
        dump = cls(format, origin)
        for number, value in values:
            if number is None:
                dump._take_document(value)
            else:
                dump._take(value, number, None, "")
        return dump

    @property
    def is_dump(self) -> bool:
        if self.has_other_content:
            return False
        if not self.entries:
            return self.has_own_holder and not self.unread and not self.strays
        return self.certain > 0 and len(self.strays) < len(self.entries)

    def sign_of_a_cut(self, sizes: Counter[str | None]) -> str | None:
        """Why records may be missing, given how many there are of each person."""
        totals = (first_of(page, *_TOTALS) for page in self.pages)
        total = max((total for total in totals if isinstance(total, int)), default=0)
        if total > sizes.total():
            return f"this holds {sizes.total()} of {total} records"
        if self.pages and first_of(self.pages[-1], *_PAGING):
            return "this says that there is a next page"
        full = [size for size in (*sizes.values(), sizes.total()) if size in self.format.page_sizes]
        if not full or any(keys_of(page) & {*_PAGING, *_TOTALS} for page in self.pages):
            return None
        name = self.format.name
        return f"exactly {full[0]} records is a usual page of {name}, so this may be cut"

    def _take(self, value: JsonValue, number: int | None, owner: str | None, under: str) -> None:
        value = self.format.as_record(value)
        if isinstance(value, list):
            for place, member in enumerate(value, 1):
                self._take(member, number or place, owner, under)
        elif not isinstance(value, dict):
            self.strays.append((number, value))
        elif (is_certain := self.format.is_record(value, under)) or not self._holders(value):
            self.certain += is_certain
            self.entries.append(Entry(number, value, self.origin, owner))
        else:
            self._open(value, number, owner)

    def _take_document(self, document: JsonValue) -> None:
        """A whole document may also be a mapping from each person to that person's dump."""
        if not self._maps_people(document) or not isinstance(document, dict):
            self._take(document, None, None, "")
            return
        for person, dump in document.items():
            found, certain = len(self.entries) + len(self.strays), self.certain
            # A key alone may be only a name for the dump, so the records' own ids come first.
            owner = as_id(person) if len(document) > 1 else None
            self._take(dump, None, owner, ANY_KEY)
            is_empty = len(self.entries) + len(self.strays) == found
            self.has_other_content |= not is_empty and self.certain == certain
            self.owners += [owner] if owner else []
            self.default_owner = as_id(person)

    def _maps_people(self, document: JsonValue) -> bool:
        return (
            isinstance(document, dict)
            and keys_of(document).isdisjoint(("claims", "profile", "persona"))
            and not self.format.is_record(document, "")
            and not self._holders(document)
            and all(isinstance(value, list | dict) for value in document.values())
        )

    def _holders(self, cells: Cells) -> list[str]:
        known = (*self.format.holders, *_COMMON_HOLDERS)
        return [k for k, v in cells.items() if folded(k) in known and isinstance(v, list | dict)]

    def _open(self, envelope: Cells, number: int | None, owner: str | None) -> None:
        holders = self._holders(envelope)
        named = first_of(envelope, "person", "user_id", "user")
        if not isinstance(named, list | dict | None):
            owner = as_id(named)
            self.owners.append(owner)
        unread = [k for k, v in envelope.items() if k not in holders and not _says_nothing(k, v)]
        is_own = any(folded(key) in self.format.holders for key in holders)
        self.has_own_holder |= is_own
        self.has_other_content |= bool(unread) and not is_own
        self.unread += unread
        self.pages.append(envelope)
        for key in holders:
            self._take(envelope[key], number, owner, folded(key))


def _says_nothing(key: str, value: JsonValue) -> bool:
    if folded(key) in ("person", "user") and isinstance(value, list | dict):
        return False
    return folded(key) in _ENVELOPE_KEYS or is_bookkeeping(key) or is_blank(value) or value == []


def is_bookkeeping(key: str) -> bool:
    return _BOOKKEEPING.fullmatch(key) is not None


def keys_of(cells: JsonValue) -> set[str]:
    return set(map(folded, cells)) if isinstance(cells, dict) else set()


def first_of(cells: JsonValue, *keys: str) -> JsonValue:
    """The first of these that is filled in. `user_id` and the `userId` of JavaScript are one."""
    values = {folded(key): one for key, one in cells.items()} if isinstance(cells, dict) else {}
    return next((values[key] for key in map(folded, keys) if not is_blank(values.get(key))), None)


def as_list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else []


def json_inside(value: JsonValue, file: str | None) -> JsonValue:
    """The object or list that a text spells in JSON. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return as_json(json.loads(value), file)
    return value


def profile_claims(profile: Cells, what: str, file: str | None) -> list[Cells]:
    """The leaves of an object that a system keeps as its picture of the person."""
    leaves = list(flatten(profile, file))
    fields = dict.fromkeys(str(cells.get("field")) for cells in leaves)
    if skipped := [field for field in fields if is_bookkeeping(field.rpartition(".")[2])]:
        warn(file, f"left out of {what} as ids or times: {listed(skipped)}")
    unwanted = set(skipped)
    return [cells for cells in leaves if str(cells.get("field")) not in unwanted]


def left_out_notice(numbers: Sequence[int | None], unit: str, reason: str) -> str:
    rows = listed(dict.fromkeys(filter(None, numbers)))
    return f"left out {len(numbers)} {unit}(s){f' (row {rows})' if rows else ''}: {reason}"
