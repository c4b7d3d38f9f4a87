"""Any judge's rows as scores from 0 to 1, and a system's runs as one score an item."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from personajudge.core.readers.notices import listed
from personajudge.core.records import Label
from personajudge.metaeval.audit.scales import KNOWN_PAIRS
from personajudge.metaeval.audit.sides import Side
from personajudge.metaeval.audit.spelling import as_fraction

Scoring = Callable[[Side, Label], float]
State = Literal["scored", "not_applicable", "failed", "missing"]

_TWO_WORDS = (*KNOWN_PAIRS, ("wrong", "correct"))
_STEPS = {label: float(step) for pair in _TWO_WORDS for step, label in enumerate(pair)}


@dataclass(frozen=True)
class ItemScore:
    """The mean over runs lies from `low` to `high`, which are equal when the state is scored.

    `applies` is the share of runs in which the criterion applied.
    """

    state: State
    low: float
    high: float
    applies: float
    labels: str = ""
    reason: str = ""


def choose_scoring(sides: Sequence[Side], scale: tuple[str, ...]) -> Scoring:
    """One rule for all sides: the given scale, else the rows' scores, else what the labels show."""
    rows = [(side, row) for side in sides for row in side.rows if side.label_of(row)]
    if not scale and all(as_fraction(row.tags.get("score")) is not None for _, row in rows):
        return lambda _side, row: as_fraction(row.tags["score"]) or 0.0
    carried = {tuple(map(side.spell, row.scale)) for side, row in rows}
    scale = scale or (carried.pop() if len(carried) == 1 else ())
    labels = {side.label_of(row) or "" for side, row in rows}
    if len(scale) > 1:
        scores = {label: step / (len(scale) - 1) for step, label in enumerate(scale)}
    else:
        scores = _STEPS | {one: part for one in labels if (part := as_fraction(one)) is not None}
    for side, row in rows:
        if side.label_of(row) not in scores:
            problem = (
                f"is not on the scale {listed(scale)}" if scale else "has no score from 0 to 1"
            )
            fix = f"give the order of {listed(sorted(labels))}, worst first, with --scale"
            raise side.error(row, "label", f"'{row.label}' {problem}", fix)
    return lambda side, row: scores[side.label_of(row) or ""]


def item_score(item: str, runs: Sequence[Side], scoring: Scoring) -> ItemScore:
    """Runs in which the criterion did not apply are not in the mean."""
    found = [(side, _only_row(side, item)) for side in runs]
    applies = [(side, row) for side, row in found if not row or row.status != "not_applicable"]
    if not applies:
        return ItemScore("not_applicable", 0, 1, 0)
    known = [(scoring(side, row), row) for side, row in applies if row and side.label_of(row)]
    scores, unknown = sorted(score for score, _ in known), len(applies) - len(known)
    low, high = (fmean([*scores, *[end] * unknown]) for end in (0.0, 1.0))
    share = len(applies) / len(runs)
    if unknown:
        state: State = "failed" if all(row for _, row in applies) else "missing"
        return ItemScore(state, low, high, share)
    worst = min(known, key=lambda one: one[0])[1]
    labels = tallied([row.label or "" for _, row in known])
    return ItemScore("scored", low, high, share, labels, str(worst.tags.get("reason") or ""))


def tallied(labels: Sequence[str]) -> str:
    """What several runs said, such as `correct x2, omission x1`."""
    counts = Counter(labels)
    if len(counts) == 1:
        return labels[0]
    return ", ".join(f"{label} x{count}" for label, count in counts.most_common())


def _only_row(side: Side, item: str) -> Label | None:
    rows = side.by_id.get(item, [])
    if len(rows) > 1:
        fix = "keep one row for each item and criterion; give several runs as SYSTEM=FILE each"
        raise side.error(rows[1], "id", f"'{item}' has two verdicts", fix)
    return rows[0] if rows else None
