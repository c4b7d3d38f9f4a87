"""From a dump to personas, with a warning for all that is left out or may be missing."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import JsonValue

from personajudge.core.errors import InputError
from personajudge.core.readers.binding import bind
from personajudge.core.readers.claims import CLAIM_COLUMNS, read_claims
from personajudge.core.readers.dumps import langmem, letta, mem0, memobase, zep
from personajudge.core.readers.dumps.envelopes import Contents, Values, contents_of
from personajudge.core.readers.dumps.system import Entry, Memory
from personajudge.core.readers.notices import listed, shown, skip, warn
from personajudge.core.readers.plain import plain
from personajudge.core.readers.rows import Origin
from personajudge.core.records import Claim, Persona

SYSTEMS = (mem0.SYSTEM, memobase.SYSTEM, zep.SYSTEM, letta.SYSTEM, langmem.SYSTEM)


def find_dump(values: Values, origin: Origin, named: str | None = None) -> Contents | None:
    """The contents under the system that is `named`, or else under the one that fits."""
    if len(values) == 1:
        values = [(values[0][0], _decoded_again(values[0][1], origin))]
    if named in (None, "memobase"):
        memobase.refuse_failure(values, origin)
        values = memobase.from_lines(values, origin, is_named=named is not None) or values
    if named is not None:
        return contents_of(values, next(one for one in SYSTEMS if one.name == named), origin)
    tried = [contents_of(values, system, origin) for system in SYSTEMS]
    if found := [contents for contents in tried if contents.is_dump]:
        return max(found, key=lambda contents: contents.certain)
    for contents in tried:
        if contents.certain:
            name = contents.system.name
            warn(
                origin.file,
                f"this holds {name} records among other content, so all of it is read as an "
                f"ordinary persona; to read the records alone, give --format {name}",
            )
    return None


def is_bare_dump(values: Values) -> bool:
    """Whether this is records, or one envelope of them, and no collection of dumps."""
    for system in SYSTEMS:
        contents = contents_of(values, system, Origin())
        if not contents.is_dump or contents.default_owner:
            continue
        members = [system.as_record(value) for _, value in values]
        is_flat = not contents.pages and all(isinstance(member, dict) for member in members)
        # An agent file or a whole profile is one record, and yet a run of its own.
        if values[0][0] is None or (is_flat and not any(map(system.is_whole, members))):
            return True
    return False


def _decoded_again(value: JsonValue, origin: Origin) -> JsonValue:
    """Letta's client returns an agent file as text, which people then save as JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return plain(json.loads(value), origin.file)
    return value


def read_dump(contents: Contents) -> list[Persona]:
    file, system = contents.origin.file, contents.system
    for number, stray in contents.strays[:1]:
        raise InputError(
            f"{shown(stray)} is not a record of {system.name}",
            file=file,
            row=number,
            fix="remove it, or give the right --format",
        )
    if contents.unread:
        warn(file, f"skipped beside the memories: {listed(list(dict.fromkeys(contents.unread)))}")
    memories = [
        replace(memory, person=memory.entry.owner or memory.person)
        for memory in system.memories(_without_repeats(contents.entries))
    ]
    if contents.default_owner and not any(memory.person for memory in memories):
        memories = [replace(memory, person=contents.default_owner) for memory in memories]
    _warn_if_cut(contents, memories)
    personas = _personas(memories, contents)
    if not any(persona.claims for persona in personas):
        warn(file, "this dump holds no claim")
    return personas


def _without_repeats(entries: Sequence[Entry]) -> list[Entry]:
    """Pages overlap when the store changes between two calls."""
    first: dict[object, Entry] = {}
    repeats = []
    for place, entry in enumerate(entries):
        has_id = entry.name("id", "uuid", "key") is not None
        key = (entry.owner, json.dumps(entry.cells, sort_keys=True)) if has_id else place
        if first.setdefault(key, entry) is not entry:
            repeats.append(entry)
    if repeats:
        _warn_of(repeats, "listed a second time, with the same id")
    return list(first.values())


def _warn_if_cut(contents: Contents, memories: Sequence[Memory]) -> None:
    system = contents.system
    sizes = Counter(memory.person for memory in memories if memory.is_paged)
    full = [size for size in (*sizes.values(), sizes.total()) if size in system.page_sizes]
    if contents.total > sizes.total():
        sign = f"this holds {sizes.total()} of {contents.total} records"
    elif contents.has_next_page:
        sign = "this says that there is a next page"
    elif full and not contents.tells_of_pages:
        sign = f"exactly {full[0]} records is a usual page of {system.name}, so this may be cut"
    else:
        return
    warn(contents.origin.file, f"{sign}; missing memories lower recall, so {system.to_get_all}")


def _personas(memories: Sequence[Memory], contents: Contents) -> list[Persona]:
    claims: dict[str | None, list[Claim]] = {
        person: [] for person in (*contents.owners, *(one.person for one in memories)) if person
    }
    left_out: dict[str, list[Entry]] = defaultdict(list)
    for memory in memories:
        if memory.left_out:
            left_out[memory.left_out].append(memory.entry)
        elif claims and memory.person is None and None not in claims:
            left_out["filed under no person, unlike the rest"].append(memory.entry)
        elif found := list(_claims(memory)):
            claims.setdefault(memory.person, []).extend(found)
        else:
            left_out["empty or unknown"].append(memory.entry)
    for reason, entries in left_out.items():
        _warn_of(entries, reason)
    personas = [Persona(person=person, claims=tuple(own)) for person, own in claims.items()]
    return personas or [Persona(person=contents.default_owner)]


def _claims(memory: Memory) -> Iterator[Claim]:
    entry = memory.entry
    rows = bind([(entry.number, cells) for cells in memory.claims], CLAIM_COLUMNS, entry.origin)
    for _, claims in read_claims(rows, whole=False):
        yield from claims


def _warn_of(entries: Sequence[Entry], reason: str) -> None:
    rows = list(dict.fromkeys(entry.number for entry in entries if entry.number))
    place = f" (row {listed(rows)})" if rows else ""
    notice = f"left out {len(entries)} record(s){place}: {reason}"
    skip(entries[0].origin.file, {reason: len(entries)}, notice)
