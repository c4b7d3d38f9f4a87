"""Telling apart the shapes in which JSON and YAML hold one persona or several."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.binding import bind
from personajudge.core.readers.bookkeeping import META, bookkeeping_in
from personajudge.core.readers.claims import CLAIM_COLUMNS, read_claims
from personajudge.core.readers.columns import PERSON_NAMES, Columns, folded
from personajudge.core.readers.nested import flatten
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import Cells, Origin, Row, refuse_repeats
from personajudge.core.records import Claim, Persona

_Entries = Sequence[tuple[int | None, JsonValue]]

_ALONE = Columns({"person": (), "claims": ()})
# One of several needs a name, so an id will do. In a persona alone, the file's stem must win.
_AMONG_OTHERS = Columns(
    {"person": PERSON_NAMES, "claims": ()}, last_resorts={"person": ("uuid", "id")}
)
_OUR_METADATA = "run"


def from_document(document: JsonValue, origin: Origin) -> list[Persona]:
    if isinstance(document, list):
        return from_members(list(enumerate(document, 1)), origin)
    if isinstance(document, str):
        return from_members([(None, document)], origin)
    if not isinstance(document, dict):
        raise InputError(
            f"{shown(document)} is not a persona",
            file=origin.file,
            fix='write it like {"person": "ana", "claims": ["Lives in Porto"]}',
        )
    (row,) = bind([(None, document)], _ALONE, origin)
    if people := _wrapped_people(row):
        return from_members(list(enumerate(people, 1)), origin)
    if _is_claim(document) and all(CLAIM_COLUMNS.fields_in([key]) for key in document):
        return from_members([(None, document)], origin)
    return _personas(row)


def from_members(members: _Entries, origin: Origin) -> list[Persona]:
    """Read a list, or the lines of a file: all of them claims, or all of them personas."""
    objects = [(number, member) for number, member in members if isinstance(member, dict)]
    has_claims = len(objects) < len(members) or any(_is_claim(cells) for _, cells in objects)
    if has_claims or not members:
        return from_claim_rows(_claim_rows(members, origin), whole=False)
    rows = bind(objects, _AMONG_OTHERS, origin)
    read = [(row, persona) for row in rows for persona in _personas(row)]
    for row, persona in read:
        if persona.person is None and len(read) > 1:
            raise row.error(
                "person",
                "this is one of several objects, and has neither a person nor a value",
                "give each persona a 'person', or each claim a 'value'",
            )
    refuse_repeats(((row, one.person) for row, one in read), "person", "merge the two personas")
    return [persona for _, persona in read]


def from_claim_rows(rows: Sequence[Row], *, whole: bool) -> list[Persona]:
    """Group claims by the person they name. No rows at all are one persona with no claims."""
    named = any(row.name("person") for row in rows)
    claims: dict[str | None, list[Claim]] = {} if named else {None: []}
    for row, found in read_claims(rows, whole=whole):
        claims.setdefault(row.required_name("person") if named else None, []).extend(found)
    return [Persona(person=person, claims=tuple(found)) for person, found in claims.items()]


def _is_claim(cells: Cells) -> bool:
    keys = set(map(folded, cells))
    if not keys.isdisjoint(("claims", "profile", "persona")):
        return False
    # A list or object under a word such as `memory` is a part of a nested persona.
    flat = [key for key, value in cells.items() if not isinstance(value, list | dict)]
    return "value" in keys or "value" in CLAIM_COLUMNS.fields_in(flat)


def _lists_claims(value: JsonValue) -> bool:
    return isinstance(value, dict) and "claims" in map(folded, value)


def _wrapped_people(row: Row) -> list[JsonValue]:
    """The personas of {"ana": {"claims": ...}, ...} or {"people": [{"claims": ...}, ...]}."""
    if "claims" in row.columns or "person" in row.columns:
        return []
    aside = {row.columns.get("format_version"), *bookkeeping_in(row.cells, ())}
    content = {
        key: value
        for key, value in row.cells.items()
        if _lists_claims(value) or not (key in aside or META.fullmatch(folded(key)))
    }
    values = list(content.values())
    if len(values) == 1 and isinstance(values[0], list):
        return values[0] if all(map(_lists_claims, values[0])) else []
    if not all(map(_lists_claims, values)):
        return []
    return [{"person": key, **one} for key, one in content.items() if isinstance(one, dict)]


def _personas(row: Row) -> list[Persona]:
    # Some schemas keep the facts themselves under "person".
    person = None if isinstance(row.get("person"), dict) else row.name("person")
    not_claims = {row.columns.get(field) for field in ("claims", "format_version")}
    if person is not None:
        not_claims.add(row.columns["person"])
    content = {key: value for key, value in row.cells.items() if key not in not_claims}
    if "claims" not in row.columns:
        leaves = [(row.number, cells) for cells in flatten(content, row.origin.file)]
        return [_owned_by(person, _claim_rows(leaves, row.origin), whole=False)]
    if unread := [key for key in content if key != _OUR_METADATA]:
        warn(row.origin.file, f"only 'claims' is read, so skipped {listed(unread)}")
    record = content.get(_OUR_METADATA)
    mark = {"is_incomplete": isinstance(record, dict) and record.get("status") == "incomplete"}
    return [one.model_copy(update=mark) for one in _listed_claims(row, person)]


def _listed_claims(row: Row, person: str | None) -> list[Persona]:
    claims = row.get("claims")
    is_nested = isinstance(claims, dict) and not _is_claim(claims)
    members = (
        list(flatten(claims, row.origin.file))
        if isinstance(claims, dict) and is_nested
        else row.members("claims")
    )
    rows = _claim_rows(
        [(row.number or place, member) for place, member in enumerate(members, 1)], row.origin
    )
    if person is None:
        return from_claim_rows(rows, whole=True)
    return [_owned_by(person, rows, whole=True)]


def _owned_by(person: str | None, rows: Iterable[Row], *, whole: bool) -> Persona:
    """Within one persona, a claim's own `person` is whom it mentions, and so a tag."""
    rows = [
        replace(row, columns={f: name for f, name in row.columns.items() if f != "person"})
        for row in rows
    ]
    claims = [claim for _, found in read_claims(rows, whole=whole) for claim in found]
    return Persona(person=person, claims=tuple(claims))


def _claim_rows(members: _Entries, origin: Origin) -> list[Row]:
    entries: list[tuple[int | None, Cells]] = [
        (number, member if isinstance(member, dict) else {"value": member})
        for number, member in members
    ]
    return bind(entries, CLAIM_COLUMNS, origin)
