"""Finding a system's records among the pages, wrappers and lists that hold them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from personajudge.core.readers.columns import folded
from personajudge.core.readers.dumps.system import ANY_KEY, Entry, System, first_of, keys_of
from personajudge.core.readers.rows import Cells, Origin, as_id, is_blank

Values = Sequence[tuple[int | None, JsonValue]]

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


def is_bookkeeping(key: str) -> bool:
    return _BOOKKEEPING.fullmatch(key) is not None


@dataclass
class Contents:
    """What a document holds, if it is a dump of `system`."""

    system: System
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

    @property
    def is_dump(self) -> bool:
        if self.has_other_content:
            return False
        if not self.entries:
            return self.has_own_holder and not self.unread and not self.strays
        return self.certain > 0 and len(self.strays) < len(self.entries)

    @property
    def tells_of_pages(self) -> bool:
        return any(not keys_of(page).isdisjoint((*_PAGING, *_TOTALS)) for page in self.pages)

    @property
    def has_next_page(self) -> bool:
        return bool(self.pages and first_of(self.pages[-1], *_PAGING))

    @property
    def total(self) -> int:
        """The most records that any page says there are."""
        totals = (first_of(page, *_TOTALS) for page in self.pages)
        return max((total for total in totals if isinstance(total, int)), default=0)

    def take(self, value: JsonValue, number: int | None, owner: str | None, under: str) -> None:
        value = self.system.as_record(value)
        if isinstance(value, list):
            for place, member in enumerate(value, 1):
                self.take(member, number or place, owner, under)
        elif not isinstance(value, dict):
            self.strays.append((number, value))
        elif (is_certain := self.system.is_record(value, under)) or not self._holders(value):
            self.certain += is_certain
            self.entries.append(Entry(number, value, self.origin, owner))
        else:
            self._open(value, number, owner)

    def take_document(self, document: JsonValue) -> None:
        """A whole document may also be a mapping from each person to that person's dump."""
        if not self._maps_people(document) or not isinstance(document, dict):
            self.take(document, None, None, "")
            return
        for person, dump in document.items():
            found, certain = len(self.entries) + len(self.strays), self.certain
            # A key alone may be only a name for the dump, so the records' own ids come first.
            owner = as_id(person) if len(document) > 1 else None
            self.take(dump, None, owner, ANY_KEY)
            is_empty = len(self.entries) + len(self.strays) == found
            self.has_other_content |= not is_empty and self.certain == certain
            self.owners += [owner] if owner else []
            self.default_owner = as_id(person)

    def _maps_people(self, document: JsonValue) -> bool:
        return (
            isinstance(document, dict)
            and keys_of(document).isdisjoint(("claims", "profile", "persona"))
            and not self.system.is_record(document, "")
            and not self._holders(document)
            and all(isinstance(value, list | dict) for value in document.values())
        )

    def _holders(self, cells: Cells) -> list[str]:
        known = (*self.system.holders, *_COMMON_HOLDERS)
        return [k for k, v in cells.items() if folded(k) in known and isinstance(v, list | dict)]

    def _open(self, envelope: Cells, number: int | None, owner: str | None) -> None:
        holders = self._holders(envelope)
        named = first_of(envelope, "person", "user_id", "user")
        if not isinstance(named, list | dict | None):
            owner = as_id(named)
            self.owners.append(owner)
        unread = [
            key
            for key, value in envelope.items()
            if key not in holders and not _says_nothing(key, value)
        ]
        is_own = any(folded(key) in self.system.holders for key in holders)
        self.has_own_holder |= is_own
        self.has_other_content |= bool(unread) and not is_own
        self.unread += unread
        self.pages.append(envelope)
        for key in holders:
            self.take(envelope[key], number, owner, folded(key))


def _says_nothing(key: str, value: JsonValue) -> bool:
    if folded(key) in ("person", "user") and isinstance(value, list | dict):
        return False
    return folded(key) in _ENVELOPE_KEYS or is_bookkeeping(key) or is_blank(value) or value == []


def contents_of(values: Values, system: System, origin: Origin) -> Contents:
    """`values` is one document without a number, or the numbered lines of a file."""
    contents = Contents(system, origin)
    for number, value in values:
        if number is None:
            contents.take_document(value)
        else:
            contents.take(value, number, None, "")
    return contents
