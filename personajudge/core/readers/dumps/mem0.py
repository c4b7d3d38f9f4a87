"""mem0: the memories of `get_all`, and the relations of its graph mode."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from personajudge.core.english.verbs import starts_with_verb
from personajudge.core.readers.claims import CLAIM_COLUMNS
from personajudge.core.readers.dumps.records import (
    ANY_KEY,
    DumpFormat,
    Entry,
    Memory,
    first_of,
    keys_of,
)
from personajudge.core.readers.rows import Cells

_STORE_KEYS = {"createdat", "updatedat", "categories", "attributedto", "expirationdate", "event"}
_USER_NODE = re.compile(r"user_id:_?([^,]+)")
_PREPOSITIONS = ("in", "at", "to", "of", "with", "for", "as", "on", "from", "about", "by")


def _is_record(cells: Cells, under: str) -> bool:
    keys = keys_of(cells)
    if under == "relations":
        return {"source", "relationship"} <= keys and not keys.isdisjoint(("target", "destination"))
    if not {"id", "memory"} <= keys or isinstance(first_of(cells, "memory"), list | dict):
        return False
    # A table of claims may also call its value `memory`, and then has more of our fields.
    has_our_fields = bool(CLAIM_COLUMNS.fields_in(keys - {"memory"}) - {"person", "tags"})
    signs = {"userid"} if under == ANY_KEY else _STORE_KEYS
    is_stored = under == "results" or not keys.isdisjoint(signs)
    return "hash" in keys or (is_stored and not has_our_fields)


def _read(entries: Sequence[Entry]) -> Iterator[Memory]:
    relations = [entry for entry in entries if _is_record(entry.cells, "relations")]
    memories = [_memory(entry) for entry in entries if not _is_record(entry.cells, "relations")]
    yield from memories
    said: dict[str | None, list[set[str]]] = defaultdict(list)
    for memory in memories:
        words = _words(memory.entry.text("memory")) if memory.claims else set()
        said[memory.entry.owner or memory.person].append(words)
    nodes = {entry.name(end) or "" for entry in relations for end in ("source", "target")}
    users = {node: user for node in nodes if (user := _user_called(node, list(said)))}
    yield from (_relation(entry, users, said) for entry in relations)


def _memory(entry: Entry) -> Memory:
    text, person = entry.text("memory"), entry.name("person", "user_id")
    if (entry.name("attributed_to", "role") or "").lower() == "assistant":
        return Memory(entry, person, left_out="attributed to the assistant")
    if first_of(entry.get("metadata"), "memory_type") == "procedural_memory":
        return Memory(entry, person, left_out="procedural, and so about the agent")
    if entry.name("event") == "DELETE":
        return Memory(entry, person, left_out="deleted")
    return Memory(entry, person, [{"value": text, **entry.validity(valid_to="expiration_date")}])


def _user_called(node: str, people: Sequence[str | None]) -> str | None:
    """The graph names the user after their id, in lower case and with `_` for a space."""
    marked = _USER_NODE.match(node)
    name = marked[1] if marked else node
    known = (one for one in people if one and _words(one) == _words(name))
    return next(known, name if marked or name == "user" else None)


def _relation(
    entry: Entry, users: dict[str, str], said: dict[str | None, list[set[str]]]
) -> Memory:
    source, target = entry.name("source") or "", entry.name("target", "destination") or ""
    user = users.get(source) or users.get(target)
    people = [person for person in said if person]
    person = entry.owner or (people[0] if len(people) == 1 else None)
    person = person or (None if user == "user" else user)
    if users and not user:
        return Memory(entry, person, left_out="relations between others", is_paged=False)
    things = _words(" ".join(node for node in (source, target) if node not in users))
    if any(things <= words for words in said.get(person, ())):
        return Memory(entry, person, left_out="relations that repeat a memory", is_paged=False)
    subject, thing = ("the user" if one in users else _spaced(one) for one in (source, target))
    relation = _spaced(entry.text("relationship")).lower()
    claim: Cells = {"value": f"{subject} {relation} {thing}"}
    if source in users and not starts_with_verb(f"{relation} {thing}"):
        is_adjective = relation.rpartition(" ")[2] in _PREPOSITIONS
        claim = (
            {"value": f"the user is {relation} {thing}"}
            if is_adjective
            else {"field": relation.replace(" ", "_"), "value": thing}
        )
    return Memory(entry, person, [claim], is_paged=False)


def _spaced(name: str) -> str:
    return name.replace("_", " ").strip()


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


FORMAT = DumpFormat(
    "mem0",
    _read,
    _is_record,
    holders=("results", "relations"),
    page_sizes=(20, 100),
    to_get_all="call get_all with a larger top_k (or limit), or save every page in one list",
)
