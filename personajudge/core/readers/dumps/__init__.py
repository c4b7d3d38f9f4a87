"""The dumps of memory systems as personas, told apart by their content.

A warning names all that is left out or may be missing. To add a system, write a module with its
`DumpFormat`, and list that in `FORMATS`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from personajudge.core.errors import InputError
from personajudge.core.readers.claims import CLAIM_COLUMNS, read_claims
from personajudge.core.readers.dumps import langmem, letta, mem0, memobase, zep
from personajudge.core.readers.dumps.records import (
    Dump,
    Entry,
    Memory,
    json_inside,
    left_out_notice,
)
from personajudge.core.readers.notices import listed, shown, skip, warn
from personajudge.core.readers.persona_shapes import NumberedValues
from personajudge.core.readers.rows import Origin, Rows
from personajudge.core.records import Claim, Persona

FORMATS = (mem0.FORMAT, memobase.FORMAT, zep.FORMAT, letta.FORMAT, langmem.FORMAT)
DUMP_FORMATS = tuple(one.name for one in FORMATS)
OTHER_NAMES = {"graphiti": "zep"}


def find_dump(values: NumberedValues, origin: Origin, named: str | None = None) -> Dump | None:
    """The values as a dump in the format that is `named`, or else in the one that fits."""
    if len(values) == 1:
        # Letta's client returns an agent file as text, which people then save as JSON.
        values = [(values[0][0], json_inside(values[0][1], origin.file))]
    tried = [
        Dump.of(one.prepare(values, origin, named is not None), one, origin)
        for one in FORMATS
        if named in (None, one.name)
    ]
    if found := [dump for dump in tried if named or dump.is_dump]:
        return max(found, key=lambda dump: dump.certain)
    for name in (dump.format.name for dump in tried if dump.certain):
        warn(
            origin.file,
            f"this holds {name} records among other content, so all of it is read as an "
            f"ordinary persona; to read the records alone, give --format {name}",
        )
    return None


def is_bare_dump(values: NumberedValues) -> bool:
    """Whether this is records, or one envelope of them, and no collection of dumps."""
    for system in FORMATS:
        dump = Dump.of(values, system, Origin())
        if not dump.is_dump or dump.default_owner:
            continue
        members = [system.as_record(value) for _, value in values]
        is_flat = not dump.pages and all(isinstance(member, dict) for member in members)
        # An agent file or a whole profile is one record, and yet a run of its own.
        if values[0][0] is None or (is_flat and not any(map(system.is_whole, members))):
            return True
    return False


def read_dump(dump: Dump) -> list[Persona]:
    file, system = dump.origin.file, dump.format
    for number, stray in dump.strays[:1]:
        raise InputError(
            f"{shown(stray)} is not a record of {system.name}",
            file=file,
            row=number,
            fix="remove it, or give the right --format",
        )
    if dump.unread:
        warn(file, f"skipped beside the memories: {listed(dict.fromkeys(dump.unread))}")
    memories = [
        replace(memory, person=memory.entry.owner or memory.person)
        for memory in system.read(_without_repeats(dump.entries))
    ]
    if dump.default_owner and not any(memory.person for memory in memories):
        memories = [replace(memory, person=dump.default_owner) for memory in memories]
    if sign := dump.sign_of_a_cut(Counter(one.person for one in memories if one.is_paged)):
        warn(file, f"{sign}; missing memories lower recall, so {system.to_get_all}")
    personas = _personas(memories, dump)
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


def _personas(memories: Sequence[Memory], dump: Dump) -> list[Persona]:
    claims: dict[str | None, list[Claim]] = {
        person: [] for person in (*dump.owners, *(one.person for one in memories)) if person
    }
    left_out: dict[str, list[Entry]] = defaultdict(list)
    for memory in memories:
        if memory.left_out:
            left_out[memory.left_out].append(memory.entry)
        elif claims and memory.person is None and None not in claims:
            left_out["filed under no person, unlike the rest"].append(memory.entry)
        elif found := _claims(memory):
            claims.setdefault(memory.person, []).extend(found)
        else:
            left_out["empty or unknown"].append(memory.entry)
    for reason, entries in left_out.items():
        _warn_of(entries, reason)
    personas = [Persona(person=person, claims=tuple(own)) for person, own in claims.items()]
    return personas or [Persona(person=dump.default_owner)]


def _claims(memory: Memory) -> list[Claim]:
    entry = memory.entry
    rows = Rows([(entry.number, cells) for cells in memory.claims], CLAIM_COLUMNS, entry.origin)
    return [claim for _, claims in read_claims(rows, whole=False) for claim in claims]


def _warn_of(entries: Sequence[Entry], reason: str) -> None:
    notice = left_out_notice([entry.number for entry in entries], "record", reason)
    skip(entries[0].origin.file, {reason: len(entries)}, notice)
