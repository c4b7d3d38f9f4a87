"""Turning what an LLM noted in a window into claims whose quotes code has checked."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from personajudge.core.models.prompting import Citation, checked_quote, estimate_tokens
from personajudge.core.quotes import quote_of
from personajudge.core.readers.claims import means_no_claim
from personajudge.core.records import Claim, Message, Quote
from personajudge.reconstruction.agents.llm_prompts import CONFIDENCE, WHY_DROPPED, Noted
from personajudge.reconstruction.agents.results import Dropped
from personajudge.reconstruction.agents.template import Template
from personajudge.reconstruction.agents.timeline import Finding, closed
from personajudge.reconstruction.agents.windows import Piece

# With this bound, any two claims fit one prompt of the merge.
_MOST_CLAIM_TOKENS = 200


def checked_finding(
    noted: Noted, shown: Sequence[Piece], history: Sequence[Message], template: Template
) -> Finding | Dropped:
    """A faulty claim is dropped rather than asked for again: three faults would lose the window."""
    quotes: dict[Quote, int] = {}
    problem = "it quotes nothing"
    for citation in noted.quotes:
        try:
            quote = _users_quote(citation, shown, history)
        except ValueError as error:
            problem = str(error)
        else:
            quotes[quote] = shown[citation.message - 1].position
    evidence = tuple(dict.fromkeys(quote.message for quote in quotes))
    field = template.field(noted.field)
    reason = _flaw(noted) if quotes else problem
    if reason or field is None:
        reason = reason or "its field is not in the template"
        return Dropped(value=noted.value, field=noted.field, evidence=evidence, reason=reason)
    position = min(quotes.values())
    habit = noted.habit
    claim = Claim(
        value=noted.value.strip(),
        field=field.path,
        layer="profile" if noted.basis == "stated" else "persona",
        evidence=evidence,
        quotes=tuple(quotes),
        confidence=CONFIDENCE[noted.confidence],
        valid_from=_date(noted.since) or history[position].time,
        scope=(habit.scope or None) if habit else None,
        exceptions=tuple(filter(None, habit.exceptions)) if habit else (),
        endorsed=True if habit or field.habit else None,
    )
    until = _date(noted.until)
    if noted.ended_in is not None or until:
        is_shown = noted.ended_in is not None and 1 <= noted.ended_in <= len(shown)
        end = shown[(noted.ended_in or 0) - 1].position if is_shown else max(quotes.values())
        claim = closed(claim, history[end], until)
    return Finding(claim, position)


def _users_quote(citation: Citation, shown: Sequence[Piece], history: Sequence[Message]) -> Quote:
    """Raises ValueError with the reason. Offsets are those of the whole message."""
    if not 1 <= citation.message <= len(shown):
        raise ValueError("it quotes a message that does not exist")
    piece = shown[citation.message - 1]
    try:
        found = checked_quote(citation, [one.message for one in shown], near=True)
    except ValueError:
        raise ValueError(f"message {piece.message.id} does not say {citation.text!r}") from None
    if piece.message.role != "user":
        raise ValueError(f"it quotes the assistant, in message {piece.message.id}")
    return quote_of(history[piece.position], piece.offset + found.start, piece.offset + found.end)


def _flaw(noted: Noted) -> str | None:
    if means_no_claim(noted.value):
        return "it has no value"
    if estimate_tokens(noted.value) > _MOST_CLAIM_TOKENS:
        return "it is too long to be one fact"
    if noted.habit and not noted.habit.adopted:
        return WHY_DROPPED["not_taken_up"]
    return None


def _date(text: str | None) -> datetime | None:
    if found := re.match(r"\s*([12]\d{3})(?:-(\d\d?)(?:-(\d\d?))?)?(?!\d)", text or ""):
        with suppress(ValueError):
            return datetime(int(found[1]), int(found[2] or 1), int(found[3] or 1))
    return None
