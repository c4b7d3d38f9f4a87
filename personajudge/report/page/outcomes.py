"""What each outcome of a claim means, in a line."""

from typing import NamedTuple

from personajudge.core.records import ClaimValue
from personajudge.report.page.panels import Tone


class Meaning(NamedTuple):
    tone: Tone
    text: str


TRUTH = {
    "supported": Meaning("good", "The person said it of themselves."),
    "inferred": Meaning("good", "Never stated, but the history shows it."),
    "unverified": Meaning("none", "This engine cannot tell. It counts neither way."),
    "stale": Meaning("bad", "Was true once, but is given as current."),
    "wrong": Meaning("bad", "The person said otherwise."),
    "misattributed": Meaning("bad", "The assistant's words, or another's fact."),
    "invented": Meaning("bad", "The history gives it no basis."),
}
PREDICTED = {
    "correct": Meaning("good", "States a current gold claim."),
    "partial": Meaning("part", "Vaguer than a gold claim, or a part of it."),
    "supported": Meaning("extra", "Not in gold, but the person did say it."),
    "inferred": Meaning("extra", "Not in gold, but the history shows it."),
    "unverified": Meaning("none", "Not in gold, and this engine cannot tell."),
    "wrong": Meaning("bad", "Conflicts with gold, or with the person's words."),
    "stale": TRUTH["stale"],
    "misattributed": TRUTH["misattributed"],
    "invented": Meaning("bad", "Not in gold, and not found in the history."),
    "extra": Meaning("extra", "Not in gold, and not traced in a history."),
    "duplicate": Meaning("none", "Repeats a claim already counted."),
    "past": Meaning("none", "Rightly marked as past. It costs nothing."),
    "failed": Meaning("failed", "Could not be judged. It is never a score."),
}
WITHOUT_GOLD = TRUTH | {
    "extra": Meaning("failed", "Could not be traced in the history."),
    **{kind: PREDICTED[kind] for kind in ("duplicate", "past", "failed")},
}
GOLD = {
    "recovered": Meaning("good", "A correct prediction states it."),
    "partial": Meaning("part", "Stated only in part."),
    "wrong": Meaning("bad", "A wrong or stale prediction took its place."),
    "missed": Meaning("none", "No prediction states it."),
    "failed": Meaning("failed", "Unknown, since a judgment failed."),
}


def worded(value: ClaimValue) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
