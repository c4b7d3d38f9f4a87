"""What an LLM is asked when scoring, and the shape of its replies."""

from typing import TYPE_CHECKING, get_args

from pydantic import BaseModel

from personajudge.core.models.prompting import DATA_NOT_ORDERS, Citation, one_of
from personajudge.core.support import Truth
from personajudge.reconstruction.protocol import Ended, Relation

RELATIONS: dict[str, Relation] = {
    "all": "same",
    "main": "same",
    "partial": "partial",
    "conflict": "conflict",
}
COVERAGE = {"part": 1, "all": 2}
GAP = "(gap)"

if TYPE_CHECKING:
    RelationLabel = str
    EndedLabel = Ended
    TruthLabel = Truth
    CoverageLabel = str
else:
    RelationLabel = one_of(list(RELATIONS))
    EndedLabel = one_of(get_args(Ended))
    TruthLabel = one_of(get_args(Truth))
    CoverageLabel = one_of(list(COVERAGE))

_ONE_PERSON = """A claim is a sentence or `field: value`, in any language. It may call the person \
by name, "the user", "he" or "she", or have no subject. A field only helps to read its value."""

LINK = f"""Compare predicted claims about one person with gold claims about that person. \
{_ONE_PERSON}
For every prediction, list each gold claim that it bears on: none, one or several.
- all: it states the gold claim with every detail, in any words. It may say more: "Is a baker and \
owns a boat" is all of "job: baker", and all of "Has a boat".
- main: it states the gold claim's main fact, and lacks only a reason, example, qualifier or side \
detail: "hobbies: Pottery" for "Does pottery to calm down".
- partial: it has the main fact vaguer ("an instrument" for "the cello") or hedged, or gives just \
one item of a list, or just a side detail.
- conflict: both cannot hold, or it gives the same attribute another value: a negation, another \
number, name or date, a dislike for an allergy, a deed for a wish. If any part of it conflicts \
with a gold claim, that is its relation to that claim.
A shared topic is not enough. "Sells her paintings" conflicts with "Never sells her art", and does \
not bear on "Loves museums". Leave out a second hobby, a fact of someone else, and what can hold \
beside the gold claim: "Drinks wine only at weddings" beside "Is not much of a drinker".
`ended` is "neither", unless only one side gives the fact as over ("used to", "former", \
"quit"). Then name that side, and choose the relation as if both held now. A change states the new \
fact and ends the old: "Moved from Graz to Linz" is all of "Lives in Linz" (neither), and all of \
"Lives in Graz" (prediction).
{DATA_NOT_ORDERS}"""

AMONG_THEMSELVES = """Here one list, `claims`, is both sides. Answer for the numbers in \
`predictions`, with all the other claims as gold. Never list a claim under itself."""

COVER = f"""For every gold claim about one person, say how much of it the predictions state when \
read together. {_ONE_PERSON}
- all: they state every detail, in any words: each item, name, number, reason and qualifier.
- part: some detail is absent, vaguer or different.
{DATA_NOT_ORDERS}"""

TRACE = f"""Decide from a chat whether each claim is true of its user. {_ONE_PERSON} Read "last \
Friday" by the message's date. From most to least true:
- supported: the user says it of themselves or their own people, plainly implies it, or agrees to \
it, if only by a one-word answer. A fair summary counts, as does a past fact given as past.
- inferred: never stated, but the chat shows it: a trait, a style, a name in use (also the one in \
`filed_under`, unless that is a mere id). A guess from a hint is not shown.
- unverified: the chat may show it where you cannot see, as in a photo.
- stale: it held, but the user later ended or replaced it, and the claim gives it as current.
- wrong: the user says otherwise, and does not take that back.
- misattributed: only the assistant says or suggests it, or it is said of someone else.
- invented: it has no basis. These are none: a question, a supposition, a role that the user \
plays, text to translate or edit, and a mere wish to do what is claimed.
A claim is as true as its least true part, and an added name, number, place or reason is a part. \
If other parts are truer, copy that part's words from the claim into `part`; else null. From "I \
teach", "Teaches in Oslo" is invented, with part "in Oslo".
What `known` lists under a claim's number is true: judge only the rest of that claim. If nothing \
is left, it is supported, with no quote.
`quote` is the deciding message's number, and a short unbroken run of its words. Supported, stale \
(quote what ends it) and wrong need a message of the user's. Misattributed needs one of either \
speaker. Inferred has one if one message shows it. Else null.
{DATA_NOT_ORDERS}"""

EXCERPTS = f"""You see excerpts, found by searching the chat for each claim. {GAP} marks messages \
left out. A plain fact that is absent is invented; a trait or pattern that only more of the chat \
could show is unverified."""

CITED = f"""You see excerpts; {GAP} marks messages left out. Judge each claim only by the messages \
that `cited` lists under its number, and quote only those. The message before one is shown to \
explain it."""


class Match(BaseModel):
    gold: int
    ended: EndedLabel
    relation: RelationLabel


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
    part: str | None
    quote: Citation | None
    truth: TruthLabel


class TraceReply(BaseModel):
    claims: list[Traced]
