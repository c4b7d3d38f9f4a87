"""Letta: the blocks that describe the user, and archival passages, whose free text is split."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import JsonValue

from personajudge.core.readers.claims import BULLET, HEADING, clauses, listed_facts
from personajudge.core.readers.dumps.records import (
    DumpFormat,
    Entry,
    Memory,
    as_list,
    first_of,
    is_bookkeeping,
    json_inside,
    keys_of,
    profile_claims,
)
from personajudge.core.readers.notices import listed, shown, warn
from personajudge.core.readers.rows import Cells
from personajudge.core.text import fold

_BLOCK_HOLDERS = ("corememory", "memoryblocks", "blocks", "memory")
_AGENT_KEYS = ("agenttype", "llmconfig", "embeddingconfig", "blockids")
_PASSAGE_KEYS = ("embeddingconfig", "archiveid")
_THE_USER = {"human", "user", "customer", "preferences", "profile"}
_THE_AGENT = {"agent", "assistant", "ai", "instructions", "guidelines", "policy", "policies"}
_DESCRIBES_THE_USER = re.compile(r"(?i)\babout (?:the|this|your|my) (?:user|human|person)\b")

# Letta's templates, placeholders, and questions that the agent means to ask.
_STARTER = re.compile(
    r"^this is (?:my section of core memory|what i know so far)|^i (?:don't|do not) (?:yet )?know"
    r"|^i (?:should|will|'ll) (?:update|expand|fill)|^there's nothing here|^who are they"
    r"|^i haven't (?:learned|met)|^i currently know the following|^\[[^\[\]]*\]$|\w\?$"
)
_DEFAULT_HUMAN = "first name: chad"
_KEY = re.compile(r"([^\W\d_][\w'’/&-]*(?: [\w'’/&-]+){0,3}):(?:\s++(.*)|$)")
_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.Z+-]*?)?"
_STAMP = re.compile(rf"^(?:\[{_DATE}\]:?|{_DATE}(?::| -))\s+")
_THE_HUMAN = re.compile(r"^((?:[Tt]he )?)[Hh]uman(?='s|’s| (?:is|has|was|\w+[^s]s|\w+ed)\b)")
_WHOSE = re.compile(r"(?i)^(?:the )?(?:user|human)(?:['’]s)? ")
_NO_FIELD = ("note", "notes", "update", "important", "fact", "facts", "user", "human")


def _is_record(cells: Cells, under: str) -> bool:
    keys, name = keys_of(cells), str(first_of(cells, "id"))
    if {"label", "value"} <= keys:
        has_settings = "limit" in keys and not keys.isdisjoint(("istemplate", "readonly"))
        return first_of(cells, "label") == "human" or name.startswith("block-") or has_settings
    if "text" in keys:
        return name.startswith("passage-") or not keys.isdisjoint(_PASSAGE_KEYS)
    if under == "corememory" and "human" in keys:
        return True
    return _is_agent(cells) or (
        "blocks" in keys and any(map(_is_agent, as_list(first_of(cells, "agents"))))
    )


def _is_agent(cells: JsonValue) -> bool:
    keys = keys_of(cells)
    return not keys.isdisjoint(_AGENT_KEYS) and not keys.isdisjoint((*_BLOCK_HOLDERS, "blockids"))


def _read(entries: Sequence[Entry]) -> Iterator[Memory]:
    blocks: list[Entry] = []
    agents: list[tuple[Entry, list[Entry]]] = []
    for entry in entries:
        if entry.has("text") and not entry.has("value"):
            yield _passage(entry)
        elif found := as_list(entry.get("agents")) or [entry.cells] * _is_agent(entry.cells):
            shared = _blocks(entry, entry.get("blocks")) if entry.has("agents") else []
            agents += [
                _agent(replace(entry, cells=a), shared) for a in found if isinstance(a, dict)
            ]
            blocks += [one for one in shared if not any(one in own for _, own in agents)]
        else:
            blocks += _blocks(entry, entry.cells) if entry.has("human") else [entry]
    if messages := sum(len(as_list(agent.get("messages"))) for agent, _ in agents):
        warn(entries[0].origin.file, f"left out {messages} message(s): they are not memory")
    labels = Counter(block.owner for block in blocks if block.name("label") == "human")
    if max(labels.values(), default=0) > 1:
        warn(entries[0].origin.file, "several 'human' blocks are read as one person's")
    yield from (_block(block, None) for block in blocks)
    yield from _of_agents(agents)


def _agent(agent: Entry, shared: Sequence[Entry]) -> tuple[Entry, list[Entry]]:
    own = [block for block in shared if block.get("id") in as_list(agent.get("block_ids"))]
    return agent, own + [one for key in _BLOCK_HOLDERS for one in _blocks(agent, agent.get(key))]


def _blocks(entry: Entry, held: JsonValue) -> list[Entry]:
    """From a list of blocks, or from the {label: block or text} of older versions."""
    if isinstance(held, dict):
        if (inner := first_of(held, *_BLOCK_HOLDERS)) is not None:
            return _blocks(entry, inner)
        held = [
            {"label": label, **(one if isinstance(one, dict) else {"value": one})}
            for label, one in held.items()
        ]
    return [replace(entry, cells=one) for one in as_list(held) if isinstance(one, dict)]


def _of_agents(agents: Sequence[tuple[Entry, list[Entry]]]) -> Iterator[Memory]:
    """Agents that share a block about the user serve one person. Others serve one each."""
    people: list[tuple[Entry, list[Entry]]] = []
    for agent, blocks in agents:
        theirs = [block for block in blocks if _is_about_the_user(block)]
        known = next((own for _, own in people if any(one in own for one in theirs)), None)
        if known is None:
            people.append((agent, known := []))
        for block in blocks:
            known += [] if block in known else [block]
    serving = [agent for agent, blocks in people if any(map(_is_about_the_user, blocks))]
    names = Counter(agent.name("name") for agent in serving)
    for agent, blocks in people:
        is_one_of_several = len(serving) > 1 and agent in serving
        keys = ("name", "id") if names[agent.name("name")] == 1 else ("id", "name")
        yield from (_block(one, agent.name(*keys) if is_one_of_several else None) for one in blocks)


def _is_about_the_user(block: Entry) -> bool:
    words = set(re.findall("[a-z]+", (block.name("label") or "").lower()))
    if not words.isdisjoint(_THE_AGENT):
        return False
    if "persona" in words:
        return not words.isdisjoint(("human", "user", "customer"))
    described = _DESCRIBES_THE_USER.search(block.name("description") or "")
    return not words.isdisjoint(_THE_USER) or described is not None


def _block(block: Entry, person: str | None) -> Memory:
    text, label = block.text("value"), block.name("label")
    if _is_about_the_user(block):
        claims = _text_claims(text, f"the block {shown(label)}", block.origin.file)
        return Memory(block, person, claims, is_paged=False)
    unlabelled = "is not labelled as the user's, as 'user_notes' would be"
    why = "describes the agent" if label == "persona" else unlabelled
    return Memory(block, person, left_out=f"the block {shown(label)} {why}", is_paged=False)


def _passage(passage: Entry) -> Memory:
    if passage.get("is_deleted"):
        return Memory(passage, left_out="deleted")
    if passage.get("file_id", "source_id"):
        return Memory(passage, left_out="passages of uploaded files")
    claims = _text_claims(passage.text("text"), "a passage", passage.origin.file)
    return Memory(passage, claims=claims)


def _text_claims(text: str, what: str, file: str | None) -> list[Cells]:
    """A fact a sentence. In `Name: Ana`, and for bullets under `Hobbies:`, the key is the field."""
    if isinstance(document := json_inside(text, file), dict):
        return profile_claims(document, what, file)
    claims: list[Cells] = []
    skipped = [text.strip()] if fold(text) == _DEFAULT_HUMAN else []
    for field, fact in () if skipped else _facts(text):
        if HEADING.match(fact) or _STARTER.search(fold(fact)) or is_bookkeeping(field or ""):
            skipped.append(f"{field}: {fact}" if field else fact)
        else:
            # The matcher knows the person as "the user".
            claims += listed_facts(field, _THE_HUMAN.sub(r"\1user", fact))
    if skipped:
        warn(file, f"left out of {what} as headings, starter text or ids: {listed(skipped)}")
    return claims


def _facts(text: str) -> Iterator[tuple[str | None, str]]:
    above: str | None = None
    for written in text.split("\n"):
        line = written.strip().replace("**", "")
        if HEADING.match(line):
            above = None
            yield None, line
            continue
        above = above if BULLET.match(line) or not line else None
        field = above
        for clause in clauses(_STAMP.sub("", BULLET.sub("", line))):
            keyed = _KEY.fullmatch(clause)
            if keyed:
                field = _field(keyed[1], above)
            if keyed and not keyed[2]:
                above = _field(keyed[1], None) if not BULLET.match(line) else above
                continue
            yield field, keyed[2].removesuffix(".") if keyed else clause
            # A key holds to the end of its sentence.
            field = above if clause.endswith((".", "!")) else field


def _field(key: str, above: str | None) -> str | None:
    name = _WHOSE.sub("", key).lower().replace(" ", "_")
    return ".".join(part for part in (above, name) if part and part not in _NO_FIELD) or None


FORMAT = DumpFormat(
    "letta",
    _read,
    _is_record,
    holders=("blocks", "corememory", "memoryblocks", "passages", "archivalmemory", "agents"),
    page_sizes=(100,),
    to_get_all="list the passages with a larger limit, or save every page in one list",
    is_whole=lambda record: _is_agent(record) or "agents" in keys_of(record),
)
