"""An LLM's wording of a session, taken only if everything planted in it has survived."""

import re
from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel

from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.prompting import (
    DATA_NOT_ORDERS,
    estimate_tokens,
    numbered,
    require_each_once,
    tagged,
)
from personajudge.core.models.questions import Failure, Question
from personajudge.core.records import Record
from personajudge.core.text import plain
from personajudge.simulate.dialogue import ChatSession, ChatTurn
from personajudge.simulate.truth import Story

_REWORD = f"""Reword a chat between a user and an assistant so that it reads as one real, flowing \
conversation. Write the user in the given style, and let each reply follow from what was just said.
Return every message once, under its own number, without the speaker's label.
Each message must still say what it said: about the same person, at the same time, and no more or \
less surely. Add no fact about the user. Do not correct mistakes, and do not turn one occasion \
into a rule. Words listed under keep must stay in their message exactly.
{DATA_NOT_ORDERS}"""
_COMPARE = f"""Two versions of a chat follow. For each number under check, decide whether the new \
message tells the same things about the user and the people round them as the old one: the same \
person, value and time, equally sure, and denied or affirmed alike. Style does not matter.
Then say whether the new chat states any lasting fact about the user that the old one does not.
{DATA_NOT_ORDERS}"""
PROMPTS = (_REWORD, _COMPARE)


class Line(BaseModel):
    number: int
    text: str


class Reworded(BaseModel):
    messages: list[Line]


class Comparison(BaseModel):
    number: int
    same: bool


class Compared(BaseModel):
    messages: list[Comparison]
    adds_a_fact: bool


class KeptSession(Record):
    """A session left in its template wording, since the LLM's wording failed or was refused."""

    session: str
    kind: str
    reason: str


async def reword(model: LanguageModel, story: Story, session: ChatSession) -> KeptSession | None:
    """Change the session's texts in place, or say why they stay as they are."""
    outcome = await _new_texts(model, story, session.turns)
    if isinstance(outcome, Failure):
        return KeptSession(session=session.id, kind=outcome.kind, reason=outcome.reason)
    for turn, text in zip(session.turns, outcome, strict=True):
        turn.text = text
    return None


async def _new_texts(
    model: LanguageModel, story: Story, turns: Sequence[ChatTurn]
) -> list[str] | Failure:
    old = _chat(turns, [one.text for one in turns])
    keep = [f"[{at}] {'; '.join(one.keep)}" for at, one in enumerate(turns, start=1) if one.keep]
    style = story.life.voice.phrases["claims"][0]
    values = [one.slots.get("v", one.value) for one in story.life.facts]
    values += [one.value for one in story.plot.traps if one.value]
    answer = await model.ask(
        Question(
            _REWORD,
            tagged({"style": style, "chat": old, "keep": "\n".join(keep) or None}),
            Reworded,
            partial(_check_words, turns, values),
            max_tokens=2 * estimate_tokens(old) + 20 * len(turns) + 200,
        )
    )
    if isinstance(answer, Failure):
        return answer
    texts = _in_order(answer.reply)
    planted = [at for at, one in enumerate(turns, start=1) if one.facts or one.traps or one.keep]
    compared = await model.ask(
        Question(
            _COMPARE,
            tagged({"old": old, "new": _chat(turns, texts), "check": str(planted)}),
            Compared,
            partial(_check_numbers, planted),
            max_tokens=30 * len(turns) + 200,
        )
    )
    if isinstance(compared, Failure):
        return compared
    changed = [one.number for one in compared.reply.messages if not one.same]
    if lost := [turns[at - 1].id for at in planted if at in changed]:
        return Failure("fact_changed", f"the new wording changed the meaning of {', '.join(lost)}")
    if compared.reply.adds_a_fact:
        return Failure("fact_added", "the new wording adds a fact that is not in the truth")
    return texts


def _chat(turns: Sequence[ChatTurn], texts: Sequence[str]) -> str:
    return numbered(f"{turn.role}: {text}" for turn, text in zip(turns, texts, strict=True))


def _in_order(reply: Reworded) -> list[str]:
    lines = sorted(reply.messages, key=lambda one: one.number)
    return [re.sub(r"(?i)^(?:user|assistant):\s*", "", one.text.strip()) for one in lines]


def _has(text: str, words: str) -> bool:
    return re.search(rf"(?i)(?<!\w){re.escape(words)}(?!\w)", plain(text)) is not None


def _check_words(turns: Sequence[ChatTurn], values: Sequence[str], reply: Reworded) -> None:
    require_each_once((one.number for one in reply.messages), len(turns), "message")
    for at, (turn, text) in enumerate(zip(turns, _in_order(reply), strict=True), start=1):
        if not text:
            raise ValueError(f"message [{at}] is empty")
        if lost := [one for one in turn.keep if not _has(text, one)]:
            raise ValueError(f"message [{at}] must keep the words {lost[0]!r}")
        # An echo would add evidence, or put the assistant's false value in the user's mouth.
        if added := [one for one in values if _has(text, one) and not _has(turn.text, one)]:
            raise ValueError(f"message [{at}] must not mention {added[0]!r}")


def _check_numbers(wanted: Sequence[int], reply: Compared) -> None:
    if missing := sorted(set(wanted) - {one.number for one in reply.messages}):
        raise ValueError(f"answer for message [{missing[0]}] too")
