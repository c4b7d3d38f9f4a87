"""Splitting the texts and objects into which a system packs several facts."""

import re
from collections.abc import Iterator

from personajudge.core.english.verbs import starts_with_verb
from personajudge.core.readers.dumps.envelopes import is_bookkeeping
from personajudge.core.readers.nested import flatten
from personajudge.core.readers.notices import listed, warn
from personajudge.core.readers.rows import Cells
from personajudge.core.text import sentences

BULLET = re.compile(r"\A(?:[-*+–—](?:\s+|\Z)|[•‣◦▪·]\s*|[0-9]{1,3}[.)]\s+)")
HEADING = re.compile(r"#+\s")

# Brackets keep what they hold together.
_OUTSIDE_BRACKETS = r"(?![^()]{0,200}\))"
_SEMICOLON = re.compile(rf"[;；]{_OUTSIDE_BRACKETS}")
_COMMA = re.compile(rf"(?:, (?:and )?|[，、]){_OUTSIDE_BRACKETS}")
_HOLDS_A_LIST = re.compile(r"(?i)^interest\.|(?<![su])(?<!ic)s$")
_LONGEST_MEMBER = 3


def clauses(text: str) -> list[str]:
    """Sentences, and their parts between semicolons."""
    parts = (part for one in sentences(text) or [text] for part in _SEMICOLON.split(one))
    return [part.strip() for part in parts if part.strip()]


def listed_facts(field: str | None, text: str) -> Iterator[Cells]:
    """`hobbies: chess, fado` is two facts, while `city: Nelson, New Zealand` is one."""
    members = [member.strip() for member in _COMMA.split(text.removesuffix("."))]
    is_list = (
        len(members) > 1
        and _HOLDS_A_LIST.search(field or "")
        and not any(len(one.split()) > _LONGEST_MEMBER or starts_with_verb(one) for one in members)
    )
    for value in members if is_list else [text]:
        yield {"field": field, "value": value}


def profile_claims(profile: Cells, what: str, file: str | None) -> list[Cells]:
    """The leaves of an object that a system keeps as its picture of the person."""
    claims: list[Cells] = []
    skipped = []
    for cells in flatten(profile, file):
        field = str(cells.get("field"))
        if is_bookkeeping(field.rpartition(".")[2]):
            skipped.append(field)
        else:
            claims.append(cells)
    if skipped:
        warn(file, f"left out of {what} as ids or times: {listed(list(dict.fromkeys(skipped)))}")
    return claims
