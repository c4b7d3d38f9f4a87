"""The human ceiling: the judge beside a rater, under the same conditions."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from personajudge.core.stats import leave_one_out
from personajudge.core.stats.kappa import Kappa, Weighting
from personajudge.core.stats.leave_one_out import FEWEST_ITEMS, Contest, Ratings
from personajudge.core.stats.resampling import Integers
from personajudge.core.stats.samples import Sample
from personajudge.metaeval.audit.figures import reliability
from personajudge.metaeval.audit.results import (
    AltTest,
    HumanCeiling,
    RaterAudit,
    Reliability,
    as_fields,
)
from personajudge.metaeval.audit.scales import Scale
from personajudge.metaeval.audit.sides import Side

NO_CEILING = "undefined: no judged item has labels from two raters"

_RATERS_ADVISED = 3


def collect_ratings(human: Side, items: Sequence[str], scale: Scale) -> tuple[Ratings, list[str]]:
    """The items' labels, and the names of the raters in the order that they are numbered."""
    given = [
        (row.rater or "(unnamed)", place, scale.labels.index(label))
        for place, item in enumerate(items)
        for row in human.by_id[item]
        if (label := human.label_of(row))
    ]
    names = sorted({name for name, _, _ in given})
    numbers = {name: number for number, name in enumerate(names)}
    rows = sorted((numbers[name], place, label) for name, place, label in given)
    rater, item, position = np.array(rows, dtype=np.intp).reshape(-1, 3).T
    return Ratings(rater, item, position, len(items), len(scale.labels)), names


def human_ceiling(
    ratings: Ratings,
    names: Sequence[str],
    judge: Integers,
    sample: Sample,
    scale: Scale,
    *,
    weighting: Weighting,
    epsilon: float,
) -> HumanCeiling | None:
    """Raters who mostly settled ties are left out: their items were chosen for disagreement."""
    if not len(ratings.paired().item):
        return None
    tie_breakers = leave_one_out.tie_breakers(ratings)
    regular = ratings[~np.isin(ratings.rater, tie_breakers)]
    if not len(regular.paired().item):
        regular, tie_breakers = ratings, []
    paired = regular.paired()
    shared_items = len(np.unique(paired.item))

    kappa = Kappa(len(scale.labels), weighting)
    raters, judges, gap = leave_one_out.ceiling(paired, judge, kappa, sample)
    by_distance = len(scale.labels) > 2 and (scale.numbers is not None or weighting != "plain")
    values = np.array(scale.numbers or range(len(scale.labels)), dtype=np.float64)
    contests = leave_one_out.alt_test(
        paired, judge, sample, epsilon=epsilon, values=values if by_distance else None
    )
    kappas = leave_one_out.kappas_by_rater(paired, judge, kappa, sample)
    return HumanCeiling(
        n=shared_items,
        **as_fields({"rater_kappa": raters, "judge_kappa": judges, "gap": gap}),
        among_raters=Reliability(
            n=shared_items, **as_fields(reliability(regular.votes, sample, scale))
        ),
        raters={
            names[rater]: _rater(int((paired.rater == rater).sum()), pair, contests.get(rater))
            for rater, pair in kappas.items()
        },
        tie_breakers=tuple(names[rater] for rater in tie_breakers),
        alt_test=_alt_test(list(contests.values()), len(kappas), epsilon, by_distance),
    )


def _rater(items: int, kappas: list[float | None], contest: Contest | None) -> RaterAudit:
    advantage, p_value, won = contest or (None, None, None)
    return RaterAudit(
        n=items,
        rater_kappa=kappas[0],
        judge_kappa=kappas[1],
        advantage_probability=advantage,
        p_value=p_value,
        judge_wins=won,
    )


def _alt_test(contests: list[Contest], raters: int, epsilon: float, by_distance: bool) -> AltTest:
    reason = None
    if not contests:
        reason = f"undefined: no rater shares {FEWEST_ITEMS} items, in two or more clusters"
    elif raters < _RATERS_ADVISED:
        reason = "only two raters, so each is scored against the other alone"
    winning_rate = fmean(one.won for one in contests) if contests else None
    return AltTest(
        passed=None if winning_rate is None else winning_rate >= 0.5,
        winning_rate=winning_rate,
        advantage_probability=fmean(one.advantage for one in contests) if contests else None,
        raters_tested=len(contests),
        epsilon=epsilon,
        scoring="neg_rmse" if by_distance else "accuracy",
        reason=reason,
    )
