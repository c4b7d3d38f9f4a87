"""Means with intervals over people, and bounds for what was not scored."""

from collections.abc import Hashable, Sequence
from typing import Self

from personajudge.core.records import Record
from personajudge.core.stats.intervals import mean_estimate

ONE_PERSON = "only one person: items are resampled"


class Figure(Record):
    """A mean of `n` scores with its 95% interval. `note` says why either is None, or is rough."""

    mean: float | None
    interval: tuple[float, float] | None = None
    n: int
    note: str | None = None

    @classmethod
    def of(cls, scores: Sequence[float], people: Sequence[Hashable]) -> Self:
        if not scores:
            return cls(mean=None, n=0, note="undefined: there is no score")
        is_alone = len(set(people)) == 1 and len(scores) > 1
        estimate = mean_estimate(scores, None if is_alone else people)
        note = ONE_PERSON if is_alone else estimate.note
        return cls(mean=estimate.value, interval=estimate.interval, n=len(scores), note=note)


def mean_bounds(scores: Sequence[float], unscored: int) -> tuple[float, float] | None:
    """The mean if each of the `unscored` items had scored 0, and if each had scored 1."""
    due, total = len(scores) + unscored, sum(scores)
    return (total / due, (total + unscored) / due) if due else None
