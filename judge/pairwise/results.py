"""What `pairwise` returns: a grade of A's share of each pair, and figures on the judge's habits."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, SkipValidation

from personajudge.core.records import Item, Verdict
from personajudge.core.results import Table
from personajudge.core.stats.intervals import Figures, Interval, mean_estimate
from personajudge.judge.pairwise.orders import ORDERS
from personajudge.judge.pairwise.pairs import LONGER, A, B
from personajudge.judge.pairwise.questions import FIRST, TIE
from personajudge.judge.results import GradeResult, Summary
from personajudge.judge.summary import ALONE, ONE_CLUSTER

_IF_EMPTY = {
    "flip_rate": "undefined: no pair was judged in both orders",
    "first_position": "undefined: no answer preferred a reply",
    "longer_wins": "undefined: no pair of unequal lengths was decided",
}


class Preference(Figures):
    """A against B on one criterion. `ties` include the `flips` and the `identical` pairs.

    Attributes:
        win_rate: A's wins and half of the ties, over the judged pairs.
        bounds: The win rate if A had lost every failed pair, and if it had won each.
        flip_rate: Of the pairs judged in both orders, the share on which the orders disagree.
        first_position: Of their answers that prefer a reply, the share for the one shown first.
        longer_wins: Of the decided pairs of unequal lengths, the share that the longer reply won.
    """

    wins: int
    ties: int
    losses: int
    flips: int
    identical: int
    failed: int
    not_applicable: int
    win_rate: float | None
    win_rate_interval: Interval | None
    win_rate_reason: str | None
    bounds: Interval | None
    flip_rate: float | None
    flip_rate_interval: Interval | None
    flip_rate_reason: str | None
    first_position: float | None
    first_position_interval: Interval | None
    first_position_reason: str | None
    longer_wins: float | None
    longer_wins_interval: Interval | None
    longer_wins_reason: str | None


class PairwiseResult(GradeResult):
    """Each `mean` of the grade is a win rate of A's, and `items` counts pairs.

    `unpaired` has the ids that only A, or only B, had. `pairs` are left out of the JSON.
    """

    kind: Literal["pairwise"] = "pairwise"  # type: ignore[assignment]
    preferences: dict[str, Preference] = {}
    unpaired: dict[str, tuple[str, ...]] = {}
    pairs: SkipValidation[Sequence[Item]] = Field(default=(), exclude=True, repr=False)

    @classmethod
    def of(cls, grade: GradeResult, clusters: Mapping[str, Hashable], **more: Any) -> Self:
        """`clusters` has each pair's, by its id."""
        shares: dict[str, dict[str, list[tuple[bool, Hashable]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        identical: Counter[str] = Counter()
        for one in grade.verdicts:
            identical[one.criterion] += one.status == "scored" and not one.votes
            cluster = (ALONE, one.id) if clusters[one.id] is ALONE else clusters[one.id]
            for name, holds in _observed(one):
                shares[one.criterion][name].append((holds, cluster))
        found = {
            name: _preference(summary, shares[name], identical[name])
            for name, summary in grade.criteria.items()
        }
        own = {"kind": "pairwise", "preferences": found, "verdicts": ()}
        # Validating the verdicts would load them all.
        result = cls.model_validate(dict(grade) | own | more)
        return result.model_copy(update={"verdicts": grade.verdicts})

    def missed_gate(self, min_score: float) -> str | None:
        """Why A's overall win rate does not reach `min_score`, or None if it does."""
        if super().missed_gate(min_score) is None:
            return self._missed_by_absence(min_score)
        failed = ", with failed pairs as losses," * bool(self.failed)
        return f"A's win rate{failed} is not at least {min_score}"

    def _missed_by_absence(self, min_score: float) -> str | None:
        """A release must not pass by leaving out the prompts that it finds hard."""
        assert self.overall is not None and self.overall.bounds is not None
        due, absent = self.overall.n + self.overall.failed, len(self.unpaired.get(B, ()))
        if round(self.overall.bounds[0] * due / (due + absent), 12) >= min_score:
            return None
        return (
            f"A's win rate, with the {absent:,} it has no reply to as losses, is below {min_score}"
        )

    _HEADLINES = {
        "preferences": "criterion win_rate win_rate_interval_low win_rate_interval_high wins ties "
        "losses failed flip_rate longer_wins",
        **GradeResult._HEADLINES,
    }

    def _tables(self) -> dict[str, Table]:
        if self.forecast is not None:
            return super()._tables()
        table = Table(Preference, self.preferences.items(), ("criterion",))
        return super()._tables() | {"preferences": table}


def _observed(verdict: Verdict) -> list[tuple[str, bool]]:
    """What a verdict adds to each share."""
    if verdict.status != "scored" or not verdict.votes:
        return []
    found = [("flip_rate", len({vote.label for vote in verdict.votes}) > 1)]
    found += [
        ("first_position", vote.label == ORDERS[vote.judge][FIRST])
        for vote in verdict.votes
        if vote.label in (A, B) and vote.judge in ORDERS
    ]
    if verdict.label != TIE and (longer := verdict.tags.get(LONGER)) in (A, B):
        found.append(("longer_wins", verdict.label == longer))
    return found


def _preference(
    summary: Summary, shares: Mapping[str, list[tuple[bool, Hashable]]], identical: int
) -> Preference:
    estimates = {
        name: mean_estimate(
            [holds for holds, _ in shares[name]],
            [cluster for _, cluster in shares[name]],
            if_empty=if_empty,
            if_one_cluster=ONE_CLUSTER,
        )
        for name, if_empty in _IF_EMPTY.items()
    }
    return Preference.of(
        wins=summary.labels.get(A, 0),
        ties=summary.labels.get(TIE, 0),
        losses=summary.labels.get(B, 0),
        flips=sum(holds for holds, _ in shares["flip_rate"]),
        identical=identical,
        failed=summary.failed,
        not_applicable=summary.not_applicable,
        win_rate=summary.estimate,
        bounds=summary.bounds,
        **estimates,
    )
