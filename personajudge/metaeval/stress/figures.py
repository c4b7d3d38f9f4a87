"""Rates and misses from the judged probes."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from personajudge.core.stats.intervals import mean_estimate
from personajudge.metaeval.stress.kinds import KINDS, expected_of
from personajudge.metaeval.stress.outcomes import Outcome, State
from personajudge.metaeval.stress.probes import Probe
from personajudge.metaeval.stress.results import Miss, Rate, StressResult

_JudgedProbes = Sequence[tuple[Probe, Outcome]]

_MOST_MISSES = 8


def with_figures(
    result: StressResult, probes: Sequence[Probe], given: Sequence[Outcome]
) -> StressResult:
    judged = list(zip(probes, given, strict=True))
    wrong = [pair for pair in judged if expected_of(pair[0].kind) == "reject"]
    right = [pair for pair in judged if expected_of(pair[0].kind) == "accept"]
    failures = Counter(one.reason for one in given if one.state == "failed")
    kinds = {
        kind: one.model_copy(
            update={"acceptance": _rate_of("accepted", [p for p in judged if p[0].kind == kind])}
        )
        for kind, one in result.kinds.items()
    }
    return result.model_copy(
        update={
            "kinds": kinds,
            "leniency": _rate_of("accepted", wrong),
            "harshness": _rate_of("rejected", right),
            "failed": failures.total(),
            "failures": dict(failures.most_common()),
            "misses": _worst_misses(judged),
        }
    )


def _rate_of(state: State, judged: _JudgedProbes) -> Rate:
    """Probes of one item share its difficulty, so the interval resamples items."""
    states = Counter(outcome.state for _, outcome in judged)
    decided = [(probe, one) for probe, one in judged if one.state in ("accepted", "rejected")]
    estimate = mean_estimate(
        [float(one.state == state) for _, one in decided],
        [probe.source for probe, _ in decided],
        failed=states["failed"],
        if_empty="undefined: " + ("no probe was judged" if judged else "there is no such probe"),
    )
    return Rate.of(estimate, count=states[state], not_applicable=states["not_applicable"])


def _worst_misses(judged: _JudgedProbes) -> tuple[Miss, ...]:
    """Kinds take turns, the most often missed first; within one, the judge's surest."""
    sizes = Counter(probe.kind for probe, _ in judged)
    missed = [
        (probe, one)
        for probe, one in judged
        if one.state == ("rejected" if expected_of(probe.kind) == "accept" else "accepted")
    ]
    missed.sort(key=lambda pair: (-(pair[1].confidence or 0), pair[0].item.id))
    by_kind = [found for kind in KINDS if (found := [m for m in missed if m[0].kind == kind])]
    by_kind.sort(key=lambda found: -len(found) / sizes[found[0][0].kind])
    in_turn = [pair for turn in zip_longest(*by_kind) for pair in turn if pair]
    return tuple(
        Miss(
            id=probe.item.id,
            kind=probe.kind,
            expected=expected_of(probe.kind),
            prompt=probe.item.prompt,
            reference=probe.item.reference,
            reply=probe.item.reply,
            label=one.label,
            reason=one.reason,
        )
        for probe, one in in_turn[:_MOST_MISSES]
    )
