"""The free text of a Letta block as claims."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from personajudge.core.readers.dumps.envelopes import is_bookkeeping
from personajudge.core.readers.dumps.facts import (
    BULLET,
    HEADING,
    clauses,
    listed_facts,
    profile_claims,
)
from personajudge.core.readers.notices import listed, warn
from personajudge.core.readers.plain import plain
from personajudge.core.readers.rows import Cells
from personajudge.core.text import fold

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


def block_claims(text: str, what: str, file: str | None) -> list[Cells]:
    """A fact a sentence. In `Name: Ana`, and for bullets under `Hobbies:`, the key is the field."""
    with suppress(ValueError, RecursionError):
        if isinstance(document := plain(json.loads(text), file), dict):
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
