"""What each outcome of a claim means, in a line."""

from typing import NamedTuple

from personajudge.core.records import ClaimValue
from personajudge.report.page.panels import Tone


class Meaning(NamedTuple):
    tone: Tone
    text: str


PREDICTED = {
    "correct": Meaning("good", "States a current gold claim."),
    "partial": Meaning("part", "Vaguer than a gold claim, or a part of it."),
    "wrong": Meaning("bad", "Conflicts with a gold claim."),
    "stale": Meaning("bad", "Was true once, but is given as current."),
    "misattributed": Meaning("bad", "The assistant's words, or another's fact."),
    "invented": Meaning("bad", "Not in gold, and not found in the history."),
    "supported": Meaning("extra", "Not in gold, but the person did say it."),
    "extra": Meaning("extra", "Not in gold, and not traced in a history."),
    "duplicate": Meaning("none", "Repeats a claim already counted."),
    "past": Meaning("none", "Rightly marked as past. It costs nothing."),
    "failed": Meaning("failed", "Could not be judged. It is never a score."),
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
