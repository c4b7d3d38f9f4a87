"""LangMem: the items of a LangGraph store, and the pairs that extraction returns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from personajudge.core.readers.columns import folded
from personajudge.core.readers.dumps.records import (
    DumpFormat,
    Entry,
    Memory,
    first_of,
    is_bookkeeping,
    keys_of,
    profile_claims,
)
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import Cells, as_id, is_blank, scalar_text

_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
_BEFORE_THE_PERSON = ("memories", "memory", "users", "user", "chat")
_NO_PERSON = {
    *(*_BEFORE_THE_PERSON, "profile", "profiles", "userprofile", "triples", "facts", "semantic"),
    *("episodes", "episodic", "preferences", "instructions", "collection", "default", ""),
}
_TEXT_KEYS = ("content", "fact", "memory", "text", "statement", "preference", "data")
_TRIPLE = ("subject", "predicate", "object")
# What a schema says of a memory, and not of the person.
_REMARKS = {"context", "category", "topic", "importance", "confidence", "source", "kind", "type"}
_AGENTS_OWN = ({"observation", "action", "result"}, {"prompt"}, {"instructions"})


def _pair_as_record(value: JsonValue) -> JsonValue:
    """A pair is a tuple, which JSON writes as a list."""
    if isinstance(value, list) and len(value) == 2 and _is_pair(*value):
        return {"id": value[0], "content": value[1]}
    return value


def _is_pair(name: JsonValue, content: JsonValue) -> bool:
    if not isinstance(name, str) or not isinstance(content, dict):
        return False
    return _UUID.fullmatch(name) is not None or list(content) == ["content"]


def _is_record(cells: Cells, under: str) -> bool:
    if keys_of(cells) == {"id", "content"}:
        return _is_pair(first_of(cells, "id"), first_of(cells, "content"))
    return {"namespace", "key", "value"} <= keys_of(cells)


def _read(entries: Sequence[Entry]) -> Iterator[Memory]:
    spaces: dict[str | None, set[str]] = defaultdict(set)
    remarks: dict[str, None] = {}
    for entry in entries:
        parts = _namespace(entry)
        person = entry.name("person") or _person(parts)
        spaces[entry.owner or person].add("/".join(parts))
        content = _content(entry)
        if any(keys <= keys_of(content) for keys in _AGENTS_OWN):
            reason = "episodes and instructions, which are about the agent"
            yield Memory(entry, person, left_out=reason)
            continue
        claims, unread = _claims(content, entry)
        remarks |= dict.fromkeys(unread)
        yield Memory(entry, person, claims, is_paged=entry.has("namespace"))
    if remarks:
        warn(entries[0].origin.file, f"skipped beside each memory's text: {listed(remarks)}")
    for person, own in spaces.items():
        if len(own) > 1:
            whose = shown(person) if person else "one person"
            warn(entries[0].origin.file, f"the namespaces {listed(sorted(own))} all go to {whose}")


def _namespace(entry: Entry) -> list[str]:
    written = entry.get("namespace")
    # The SQL stores join the parts with dots.
    parts = written if isinstance(written, list) else str(written or "").split(".")
    return [as_id(part) for part in parts]


def _person(parts: Sequence[str]) -> str | None:
    """The part after "memories" or "users", or else the last that is not such a word."""
    named = [at for at, part in enumerate(parts) if folded(part) not in _NO_PERSON]
    marked = [at for at in named if at and folded(parts[at - 1]) in _BEFORE_THE_PERSON]
    return parts[(marked or named)[-1]] if named else None


def _content(entry: Entry) -> JsonValue:
    """The manager stores {"kind": ..., "content": object}; the tool stores {"content": ...}."""
    if not entry.has("value") and not entry.has("content"):
        entry.text("value")  # Raises.
    content = entry.get("value", "content")
    while keys_of(content) in ({"content"}, {"kind", "content"}):
        content = first_of(content, "content")
    return content


def _claims(content: JsonValue, entry: Entry) -> tuple[list[Cells], list[str]]:
    """The claims, and the keys that only remark on them."""
    if not isinstance(content, dict):
        return [{"value": one} for one in (content if isinstance(content, list) else [content])], []
    filled = [key for key, value in content.items() if not is_blank(value)]
    remarks = [key for key in filled if folded(key) in _REMARKS or is_bookkeeping(key)]
    said = {folded(key): content[key] for key in filled if key not in remarks}
    if said.keys() == set(_TRIPLE) and not any(isinstance(v, list | dict) for v in said.values()):
        subject, predicate, thing = (scalar_text(said[key]) for key in _TRIPLE)
        return [{"value": f"{subject} {predicate.replace('_', ' ').lower()} {thing}"}], remarks
    if len(said) == 1 and isinstance(text := first_of(said, *_TEXT_KEYS), str):
        return [{"value": text}], remarks
    return profile_claims(content, "a profile", entry.origin.file), []


FORMAT = DumpFormat(
    "langmem",
    _read,
    _is_record,
    page_sizes=(10,),
    to_get_all="call store.search with a larger limit",
    as_record=_pair_as_record,
)
