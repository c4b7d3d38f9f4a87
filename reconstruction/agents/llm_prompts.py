"""What the LLM reader asks, the shape of the replies, and how a history is cut to fit a prompt.

The prompts and the reply classes, with their names, are part of cache keys.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from personajudge.core.errors import InputError
from personajudge.core.models.prompting import (
    DATA_NOT_ORDERS,
    Citation,
    estimate_tokens,
    one_of,
    pack,
    question_tokens,
    transcript,
)
from personajudge.core.models.questions import Question
from personajudge.core.records import Message
from personajudge.core.text import sentence_spans
from personajudge.reconstruction.agents.template import Template, TemplateField

CONFIDENCE = {"low": 0.5, "medium": 0.75, "high": 0.95}
WHY_DROPPED = {
    "unsupported": "its quotes do not back it",
    "passing": "a passing state",
    "someone_else": "said of someone else",
    "not_taken_up": "a suggestion, wish or hypothetical",
}

if TYPE_CHECKING:
    Basis = str
    Sureness = str
    Ruling = str
    Relation = Literal["repeats", "replaces"]
else:
    Basis = one_of(["stated", "inferred"])
    Sureness = one_of(list(CONFIDENCE))
    Relation = one_of(["repeats", "replaces"])
    Ruling = one_of(["keep", *WHY_DROPPED])

WHAT_COUNTS = """- Leave out what was never said, passing states ("off sugar this month"), \
questions, hypotheticals, and whatever the assistant said or suggested that the user did not \
confirm or take up.
- A fact about a relative or friend is theirs: say whose it is."""

_READ = f"""Read this part of a chat, and list what it shows about the user: lasting facts that \
they state, and traits that you can infer from what they say and how.
- One fact a claim, in a short sentence that stands alone ("Works as a nurse"), in the user's \
language, under one of the fields below. Fields may stay empty.
- For each claim, copy a few unbroken words from one to three of the user's messages, with the \
message's number.
{WHAT_COUNTS}
- If a fact changed or ended, word it as it once held, and put the number of the message that \
ends it in `ended_in`. What holds now is a claim of its own.
- `since` and `until` are dates (YYYY, YYYY-MM or YYYY-MM-DD) if the chat tells them, else null.
- For a habit, give when it applies, its exceptions, and whether the user adopted it.
{DATA_NOT_ORDERS}
Fields:"""

MERGE = f"""These claims about one person come from different parts of a chat, oldest first. \
List each pair in which the later claim:
- repeats the earlier one: the same fact in any words, perhaps with more detail or marked as over.
- replaces it: the earlier one has stopped being true, as after a move, a new job or a habit given \
up.
Two facts that can both hold, such as a second hobby or another relative, are no pair. Most claims \
are in no pair.
{DATA_NOT_ORDERS}"""

REVIEW = f"""Each claim about the user comes with excerpts of the messages that it rests on. Read \
"last Friday" by the message's date. Give every claim one verdict:
- keep: the user said it or agreed to it, or it is a fair inference from their words. A claim \
marked as over need only have held once.
- passing: it held only for days or weeks.
- someone_else: it gives the user a fact that is someone else's.
- not_taken_up: it is only a suggestion, question, wish or hypothetical.
- unsupported: the excerpts do not show it.
{DATA_NOT_ORDERS}"""


class Habit(BaseModel):
    scope: str | None
    exceptions: list[str]
    adopted: bool


class Noted(BaseModel):
    quotes: list[Citation]
    field: str
    value: str
    basis: Basis
    confidence: Sureness
    since: str | None
    ended_in: int | None
    until: str | None
    habit: Habit | None


class ReadReply(BaseModel):
    claims: list[Noted]


class Pair(BaseModel):
    later: int
    earlier: int
    relation: Relation


class MergeReply(BaseModel):
    pairs: list[Pair]


class Reviewed(BaseModel):
    claim: int
    verdict: Ruling


class ReviewReply(BaseModel):
    claims: list[Reviewed]


def reading_instructions(template: Template) -> str:
    return "\n".join([_READ, *map(_field_line, template.fields)])


def _field_line(field: TemplateField) -> str:
    marks = {
        "one at a time": field.single,
        "inferred": field.layer == "persona",
        "habit": field.habit,
    }
    notes = ", ".join(mark for mark, applies in marks.items() if applies)
    description = f": {' '.join(field.description.split())}" if field.description else ""
    return field.path + description + (f" ({notes})" if notes else "")


# How much fits a prompt


_MOST_REPLY_TOKENS = 16_000
_REPLY_TOKENS_A_CLAIM = 25
_FRAME_TOKENS = 100
_LEAST_ROOM = 900
_NUMBER_TOKENS = 2
_MOST_LEAD_TOKENS = 120
_SHORTEST_PIECE = 80


@dataclass(frozen=True)
class Sizes:
    """Tokens for the content of a prompt, and for its reply."""

    room: int
    reply: int

    @property
    def most_claims(self) -> int:
        """How many claims one reply has room to rule on."""
        return max(1, self.reply // _REPLY_TOKENS_A_CLAIM)


def sizes_for(context: int, instructions: str, max_tokens: int | None) -> Sizes:
    """Space is kept for a re-ask, which sends the faulty reply back."""
    usual_reply = min(context // 6, _MOST_REPLY_TOKENS)
    reply = max_tokens or usual_reply
    fixed = question_tokens(Question(instructions, "", ReadReply))
    room = context - fixed - _FRAME_TOKENS - reply - min(reply, usual_reply)
    if room < _LEAST_ROOM:
        raise InputError(
            f"a context of {context} tokens leaves no room for messages beside the instructions "
            f"and template ({fixed}) and the reply ({reply})",
            fix="raise --context-tokens, lower --max-tokens, or shorten the template",
        )
    return Sizes(room, reply)


@dataclass(frozen=True)
class Piece:
    """The message at `position`, or the part of it that begins at `offset`."""

    position: int
    offset: int
    message: Message

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(transcript([self.message])) + _NUMBER_TOKENS

    def halves(self) -> list["Piece"]:
        """Nothing, if it is too short to divide."""
        text = self.message.text
        if len(text) < _SHORTEST_PIECE:
            return []
        middle = _break_near_the_middle(text)
        return [
            Piece(self.position, self.offset + at, self.message.model_copy(update={"text": part}))
            for at, part in ((0, text[:middle]), (middle, text[middle:]))
        ]


@dataclass(frozen=True)
class Window:
    """`lead` repeats the assistant's turn before the window, which its first words may answer."""

    pieces: Sequence[Piece]
    lead: Piece | None = None

    @property
    def shown(self) -> list[Piece]:
        return [self.lead, *self.pieces] if self.lead else list(self.pieces)

    def halves(self) -> list["Window"]:
        pieces = self.pieces if len(self.pieces) > 1 else self.pieces[0].halves()
        if not pieces:
            return []
        first, second = pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :]
        return [Window(first, self.lead), Window(second, _as_lead(first[-1]))]


def windows(history: Sequence[Message], room: int) -> list[Window]:
    """Every character of the history lands in exactly one."""
    whole = [Piece(at, 0, message) for at, message in enumerate(history)]
    if sum(one.tokens for one in whole) <= room:
        return [Window(whole)]
    room -= _MOST_LEAD_TOKENS
    pieces = [piece for one in whole for piece in _fitted(one, room)]
    sizes = [one.tokens for one in pieces]
    batches = pack(sizes, [()] * len(sizes), [], room=room, most_questions=len(sizes))
    return [
        Window(
            [pieces[at] for at in batch.questions],
            _as_lead(pieces[batch.questions[0] - 1]) if batch.questions[0] else None,
        )
        for batch in batches
    ]


def _fitted(piece: Piece, room: int) -> Iterator[Piece]:
    halves = piece.halves() if piece.tokens > room else []
    if not halves:
        yield piece
    for half in halves:
        yield from _fitted(half, room)


def _as_lead(piece: Piece) -> Piece | None:
    is_short = piece.tokens <= _MOST_LEAD_TOKENS
    return piece if piece.message.role == "assistant" and is_short else None


def _break_near_the_middle(text: str) -> int:
    """Between sentences if possible, else between words."""
    middle = len(text) // 2
    start = max(middle // 2, middle - 500)
    near = text[start:middle]
    if len(spans := sentence_spans(near)) > 1:
        return start + spans[-1][0]
    return start + near.rindex(" ") + 1 if " " in near else middle
