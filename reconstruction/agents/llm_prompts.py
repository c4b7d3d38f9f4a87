"""What an LLM is asked when it reconstructs a persona, and the shape of its replies."""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from personajudge.core.models.prompting import DATA_NOT_ORDERS, Citation, one_of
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
