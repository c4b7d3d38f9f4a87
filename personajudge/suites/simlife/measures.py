"""Outcomes, summed up."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import numpy as np

from personajudge.core.stats.intervals import pooled_estimate
from personajudge.suites.simlife.results import Measure, Outcome
from personajudge.suites.systems import Figure
from personajudge.suites.systems.means import mean_bounds

Count = Callable[[Outcome], float]


def scored(outcome: Outcome) -> float:
    return outcome.score or 0.0


def missed(outcome: Outcome) -> float:
    return 1 - scored(outcome)


def fell_for(fault: str) -> Count:
    return lambda outcome: float(outcome.fault == fault)


def measure(outcomes: Sequence[Outcome], count: Count = scored) -> Measure:
    if not outcomes:
        return Measure(reason="undefined: these lives have no such check")
    done = [one for one in outcomes if one.failure is None]
    checks = _by_check(done, count)
    figure = Figure.of(list(checks.values()), [person for person, _ in checks])
    failed = len(outcomes) - len(done)
    repeats = [
        [count(one) for one in done if one.repeat == repeat]
        for repeat in sorted({one.repeat for one in outcomes})
    ]
    by_repeat = tuple(fmean(one) if one else None for one in repeats)
    return Measure(
        mean=figure.mean,
        interval=figure.interval,
        n=figure.n,
        failed=failed,
        bounds=mean_bounds([count(one) for one in done], failed),
        by_repeat=by_repeat,
        spread=_spread(by_repeat),
        reason=None if done else "undefined: every answer failed",
        interval_note=figure.note if done else None,
    )


def health(kinds: Mapping[str, Sequence[Outcome]]) -> Measure:
    """The mean of each kind's share of right answers. Silence is not right, so it earns nothing.

    With a failed answer there are only bounds, or a system could gain by raising when unsure.
    """
    parts = [measure(outcomes) for outcomes in kinds.values() if outcomes]
    lows, highs = zip(*(one.bounds for one in parts if one.bounds), strict=True)
    known = Measure(
        n=sum(one.n for one in parts),
        failed=sum(one.failed for one in parts),
        bounds=(fmean(lows), fmean(highs)),
    )
    if known.failed:
        return known.model_copy(update={"reason": f"undefined: {known.failed} answer(s) failed"})
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(parts), 2)))
    for at, outcomes in enumerate(filter(None, kinds.values())):
        for (person, _), score in _by_check(outcomes, scored).items():
            totals[person][at] += (score, 1)
    estimate = pooled_estimate(
        [one.ravel() for one in totals.values()],
        lambda sums: np.mean(sums[..., ::2] / sums[..., 1::2], axis=-1),
        sizes=[one[:, 1].sum() for one in totals.values()],
    )
    by_repeat = tuple(map(fmean, zip(*(one.by_repeat for one in parts), strict=True)))
    return known.model_copy(
        update={
            "mean": estimate.value,
            "interval": estimate.interval,
            "by_repeat": by_repeat,
            "spread": _spread(by_repeat),
            "interval_note": estimate.note,
        }
    )


def _by_check(outcomes: Sequence[Outcome], count: Count) -> dict[tuple[str, str], float]:
    """Repeats of a check are averaged: asking again gives no new evidence about other checks."""
    counts: dict[tuple[str, str], list[float]] = defaultdict(list)
    for one in outcomes:
        counts[one.person, one.id].append(count(one))
    return {check: fmean(own) for check, own in counts.items()}


def _spread(by_repeat: Sequence[float | None]) -> float | None:
    known = [one for one in by_repeat if one is not None]
    return max(known) - min(known) if len(known) > 1 else None
