"""Checking the persona that a user's own agent gives, be it a function or a command.

Its bad claims are marked and kept, since dropping them would flatter the agent under test.
"""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from personajudge.core.errors import InputError
from personajudge.core.masking import masked
from personajudge.core.people import match_people
from personajudge.core.quotes import find_quote
from personajudge.core.readers import PersonaSource, read_personas
from personajudge.core.readers.notices import collecting, skip, warn
from personajudge.core.records import Claim, Message, Quote, Record
from personajudge.reconstruction.agents.protocol import Task

R = TypeVar("R", bound=Record)

_PROBLEMS = "citation_problems"


def checked_claims(
    persona: PersonaSource, task: Task, origin: str, secrets: Collection[str] = ()
) -> list[Claim]:
    """With secrets masked and citations checked. Raises InputError if it cannot be read.

    `origin` names the persona in warnings. `secrets` are masked beside the environment's.
    """
    with collecting() as notices:
        personas = {one.person: one for one in read_personas(persona)}
    for _file, notice in notices.warnings:
        warn(origin, masked(notice, secrets))
    skip(origin, masked(dict(notices.skipped), secrets))
    own = [*personas] if len(personas) == 1 else [*match_people(personas, [task.person])]
    if len(own) != 1:
        raise InputError(
            f"it describes several people, and '{task.person}' is not clearly one of them",
            file=persona if isinstance(persona, Path) else None,
            fix="have it describe the user alone",
        )
    messages = {one.id: one for one in task.history}
    claims = without_secrets(personas[own[0]], secrets).claims
    return [_with_checked_citations(claim, messages) for claim in claims]


def bad_citations(claims: Sequence[Claim]) -> int:
    return sum(_PROBLEMS in claim.tags for claim in claims)


def without_secrets(record: R, secrets: Collection[str]) -> R:
    given = record.model_dump()
    clean = masked(given, secrets, is_data=True)
    return record if clean == given else record.model_validate(clean)


def _with_checked_citations(claim: Claim, messages: Mapping[str, Message]) -> Claim:
    """Only quotes that code found remain, with true offsets. Each fault is listed in a tag.

    Besides full `quotes`, a `quote` of bare words is looked for in the claim's `evidence`.
    """
    tags = {name: value for name, value in claim.tags.items() if name not in ("quote", _PROBLEMS)}
    given = claim.tags.get("quote")
    bare = [str(one) for one in (given if isinstance(given, list) else [given]) if one]
    evidence = tuple(dict.fromkeys([*claim.evidence, *(one.message for one in claim.quotes)]))
    cited = [messages[one] for one in evidence if one in messages]
    problems = [f"there is no message {one}" for one in evidence if one not in messages]
    if cited and all(one.role != "user" for one in cited):
        problems.append("it cites only the assistant")
    quotes: list[Quote] = []
    for words, named in [*((one.text, one) for one in claim.quotes), *((w, None) for w in bare)]:
        places = [one for one in cited if named is None or one.id == named.message]
        places.sort(key=lambda one: one.role != "user")
        found = next(filter(None, (find_quote(words, one) for one in places)), None)
        if found is None:
            problems.append(f"no message that it cites says {words!r}")
        elif named and named.speaker not in (found.speaker, messages[found.message].role):
            problems.append(f"{words!r} was said by {found.speaker}, not {named.speaker}")
        else:
            quotes.append(found)
    if problems:
        tags[_PROBLEMS] = list(problems)
    return claim.model_copy(update={"evidence": evidence, "quotes": tuple(quotes), "tags": tags})
