"""What an LLM is asked when scoring, and the shape of its replies."""

from typing import TYPE_CHECKING

from pydantic import BaseModel

from personajudge.core.models.prompting import DATA_NOT_ORDERS, Citation, one_of
from personajudge.reconstruction.questions import Ended, Relation, Truth

if TYPE_CHECKING:
    RelationLabel = Relation
    EndedLabel = Ended
    SourceLabel = Truth
    CoverageLabel = str
else:
    RelationLabel = one_of(["same", "partial", "conflict"])
    EndedLabel = one_of(["neither", "gold", "prediction"])
    SourceLabel = one_of(["supported", "misattributed", "invented"])
    CoverageLabel = one_of(["none", "part", "all"])

LINK = f"""Compare predicted claims about a person with the gold claims about that person.
For every prediction, list each gold claim that it bears on, or none:
- same: it states the gold fact at least as specifically, about the same person. Wording, language \
and field names may differ.
- partial: it is vaguer than the gold claim, hedges it, or gives only a part of it.
- conflict: both cannot hold, or it gives one attribute another value: a negation, another number, \
name or date, a dislike for an allergy, a plan for a deed.
A fact about a relative or friend is not a fact about the person, and a second hobby is no conflict.
If just one of the two words the fact as over ("used to", "former"), name that one in `ended` and \
choose the relation as if neither did.
{DATA_NOT_ORDERS}"""

COVER = f"""For every gold claim about a person, say how much of it the predictions state when \
read together: all (every key detail, in any words), part, or none (absent or wrong).
{DATA_NOT_ORDERS}"""

TRACE = f"""For every claim about the user, decide from the messages alone:
- supported: the user said it of themselves, plainly implied it, or agreed to it.
- misattributed: only the assistant said or suggested it, or it was said of someone else.
- invented: the messages do not say it. A wish, a question or a changed detail does not count.
Unless it is invented, give the deciding message's number and copy a short unbroken run of its \
words; for supported, that message must be the user's. A claim that lists messages may rest on \
those only.
{DATA_NOT_ORDERS}"""


class Match(BaseModel):
    gold: int
    relation: RelationLabel
    ended: EndedLabel


class Linked(BaseModel):
    prediction: int
    matches: list[Match]


class LinkReply(BaseModel):
    predictions: list[Linked]


class Covered(BaseModel):
    gold: int
    stated: CoverageLabel


class CoverReply(BaseModel):
    claims: list[Covered]


class Traced(BaseModel):
    claim: int
    quote: Citation | None
    source: SourceLabel


class TraceReply(BaseModel):
    claims: list[Traced]
