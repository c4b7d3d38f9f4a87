"""The figures of an audit: the judge against the raters' consensus, and beside the raters."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean
from typing import Self

import numpy as np

from personajudge.core.stats import leave_one_out
from personajudge.core.stats.agreement import (
    NO_ITEMS,
    Kappa,
    Weighting,
    confusion_counts,
    fleiss_kappa,
    gap_within_groups,
    gwet_ac1,
    krippendorff_alpha,
    pairwise_agreement,
    ranks,
    spearman,
)
from personajudge.core.stats.intervals import (
    Estimate,
    Floats,
    Integers,
    Mask,
    Sample,
    clusters_needed,
)
from personajudge.core.stats.leave_one_out import FEWEST_ITEMS, Contest, Ratings
from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    AltTest,
    HumanCeiling,
    JudgeFigures,
    LabelsNeeded,
    RaterAudit,
    Reliability,
)
from personajudge.metaeval.grouping import sampling_weights
from personajudge.metaeval.labels import LabelSet
from personajudge.metaeval.pairing import Pairing
from personajudge.metaeval.scales import Scale

UNKNOWN_LENGTH = -1
NO_CEILING = "undefined: no judged item has labels from two raters"

_RATERS_ADVISED = 3
_NO_ORDER = Estimate(None, note="undefined: the labels have no known order; give it with --scale")
_NO_RATIO = Estimate(None, note="undefined: the labels are not numbers from 0 up")
_NO_REPLIES = Estimate(None, note="undefined: no reply is known; give the replies with --items")
_NO_CONTRAST = Estimate(None, note="undefined: no label has both longer and shorter replies")


@dataclass(frozen=True)
class Judged:
    """Items with the consensus and the verdict as positions on the scale, and replies' lengths."""

    human: Integers
    judge: Integers
    lengths: Integers
    sample: Sample

    def __getitem__(self, chosen: Mask) -> Self:
        return type(self)(
            self.human[chosen], self.judge[chosen], self.lengths[chosen], self.sample[chosen]
        )


def judge_figures(judged: Judged, scale: Scale) -> JudgeFigures:
    """For a criterion, or for one stratum of it."""
    levels = len(scale.labels)
    one_hot = np.eye(levels)
    estimates = {
        **_reliability(one_hot[judged.human] + one_hot[judged.judge], judged.sample, scale),
        **_kappas(judged, scale),
        **_ordered_figures(judged, scale),
    }
    if not len(judged.sample):
        estimates = dict.fromkeys(estimates, NO_ITEMS)
    return JudgeFigures.of(
        n=len(judged.sample),
        **estimates,
        undefined_draws=estimates["kappa"].undefined_draws,
        confusion=confusion_counts(judged.human, judged.judge, levels).tolist(),
        prevalence=_shares(judged.human, judged.sample, scale),
        judge_prevalence=_shares(judged.judge, judged.sample, scale),
        clusters=judged.sample.cluster_count,
    )


def _reliability(votes: Floats, sample: Sample, scale: Scale) -> dict[str, Estimate]:
    """The coefficients that take any number of raters."""
    numbers = scale.numbers
    nominal = krippendorff_alpha(votes, sample)
    ordinal = interval = nominal if scale.has_distances else _NO_ORDER
    ratio = nominal if numbers and min(numbers) >= 0 else _NO_RATIO
    # Two labels have only one distance, so every level of measurement gives the same alpha.
    if len(scale.labels) > 2 and scale.has_order:
        ordinal = krippendorff_alpha(votes, sample, "ordinal")
        interval = krippendorff_alpha(votes, sample, "interval", numbers)
        if ratio is not _NO_RATIO:
            ratio = krippendorff_alpha(votes, sample, "ratio", numbers)
    return {
        "agreement": pairwise_agreement(votes, sample),
        "fleiss_kappa": fleiss_kappa(votes, sample),
        "gwet_ac1": gwet_ac1(votes, sample),
        "alpha_nominal": nominal,
        "alpha_ordinal": ordinal,
        "alpha_interval": interval,
        "alpha_ratio": ratio,
    }


def _kappas(judged: Judged, scale: Scale) -> dict[str, Estimate]:
    levels, rated = len(scale.labels), (judged.human, judged.judge, judged.sample)
    if levels <= 2:
        return dict.fromkeys(KAPPA_NAMES.values(), Kappa(levels).estimate(*rated))
    return {
        name: Kappa(levels, how).estimate(*rated)
        if how == "plain" or scale.has_order
        else _NO_ORDER
        for how, name in KAPPA_NAMES.items()
    }


def _ordered_figures(judged: Judged, scale: Scale) -> dict[str, Estimate]:
    """The figures that need to know which label is the better one."""
    human, judge, sample = judged.human, judged.judge, judged.sample
    correlation = spearman(human, judge, sample) if scale.has_distances else _NO_ORDER
    best = len(scale.labels) - 1
    if not scale.has_order or best < 1:
        names = ("sensitivity", "specificity", "leniency", "length_bias")
        return {"spearman": correlation, **dict.fromkeys(names, _NO_ORDER)}

    def share_matched(chosen: Mask, which: str) -> Estimate:
        if not chosen.any():
            return Estimate(None, note=f"undefined: {which} item is labelled '{scale.labels[-1]}'")
        return sample[chosen].mean(((judge == best) == (human == best))[chosen])

    return {
        "spearman": correlation,
        "sensitivity": share_matched(human == best, "no"),
        "specificity": share_matched(human != best, "every"),
        "leniency": sample.mean((judge - human) / best, lowest=-1.0),
        "length_bias": _length_bias(judged[judged.lengths != UNKNOWN_LENGTH], best),
    }


def _length_bias(judged: Judged, best: int) -> Estimate:
    """Compared within each human label, since longer replies may really be better or worse."""
    if not len(judged.sample):
        return _NO_REPLIES
    longer = ranks(judged.lengths, judged.sample.weights) > 0.5
    bias = gap_within_groups(judged.judge / best, longer, judged.human, judged.sample)
    return _NO_CONTRAST if bias.value is None else bias


def _shares(labels: Integers, sample: Sample, scale: Scale) -> dict[str, float]:
    if not len(sample):
        return {}
    totals = np.bincount(labels, sample.weights, len(scale.labels))
    return dict(zip(scale.labels, (totals / totals.sum()).tolist(), strict=True))


def collect_ratings(
    human: LabelSet, items: Sequence[str], scale: Scale
) -> tuple[Ratings, list[str]]:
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
    """The judge in each rater's place, against the other raters. None if no item has two.

    Raters who mostly settled ties are left out: their items were chosen for disagreement.
    """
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
    by_rater = {
        names[rater]: RaterAudit(
            n=int((paired.rater == rater).sum()),
            rater_kappa=own,
            judge_kappa=of_judge,
            **(contests[rater]._asdict() if rater in contests else {}),
        )
        for rater, (own, of_judge) in kappas.items()
    }
    return HumanCeiling.of(
        n=shared_items,
        rater_kappa=raters,
        judge_kappa=judges,
        gap=gap,
        among_raters=Reliability.of(n=shared_items, **_reliability(regular.votes, sample, scale)),
        raters=by_rater,
        tie_breakers=[names[rater] for rater in tie_breakers],
        alt_test=_alt_test(list(contests.values()), len(kappas), epsilon, by_distance),
    )


def _alt_test(contests: list[Contest], raters: int, epsilon: float, by_distance: bool) -> AltTest:
    reason = winning_rate = advantage = None
    if not contests:
        reason = f"undefined: no rater shares {FEWEST_ITEMS} items, in two or more clusters"
    else:
        winning_rate = fmean(one.judge_wins for one in contests)
        advantage = fmean(one.advantage_probability for one in contests)
        if raters < _RATERS_ADVISED:
            reason = "only two raters, so each is scored against the other alone"
    return AltTest(
        passed=None if winning_rate is None else winning_rate >= 0.5,
        winning_rate=winning_rate,
        advantage_probability=advantage,
        raters_tested=len(contests),
        epsilon=epsilon,
        scoring="neg_rmse" if by_distance else "accuracy",
        reason=reason,
    )


def worst_kappas(pairing: Pairing) -> dict[str, float]:
    """Each kappa, had every labelled item without a verdict got the one that lowers it most."""
    scale = pairing.scale
    levels, place = len(scale.labels), scale.labels.index
    if not pairing.unjudged or levels < 2:
        return {}
    weights = sampling_weights(pairing.human, [*pairing.pairs, *pairing.unjudged])
    judged, unjudged = np.zeros((levels, levels)), np.zeros(levels)
    for item, pair in pairing.pairs.items():
        judged[place(pair.human), place(pair.judge)] += weights.get(item, 1.0)
    for item, label in pairing.unjudged.items():
        unjudged[place(label)] += weights.get(item, 1.0)
    people = (judged.sum(axis=1) + unjudged) / (judged.sum() + unjudged.sum())

    def lowest(kappa: Kappa) -> float:
        # 1 - kappa is a ratio of two sums over items, which Dinkelbach's method maximises.
        by_chance, ratio = people @ kappa.costs, 0.0
        while True:
            worst = (kappa.costs - ratio * by_chance).argmax(axis=1)
            table = judged + np.eye(levels)[worst] * unjudged[:, np.newaxis]
            expected = table.sum(axis=0) @ by_chance
            if not expected or (found := (table * kappa.costs).sum() / expected) <= ratio + 1e-12:
                return float(1 - ratio)
            ratio = found

    return {
        name: lowest(Kappa(levels, weighting))
        for weighting, name in KAPPA_NAMES.items()
        if weighting == "plain" or scale.has_distances
    }


def labels_needed(kappa: Estimate, items: int, clusters: int, margin: float) -> LabelsNeeded | None:
    needed = clusters_needed(kappa, clusters, margin)
    if needed is None:
        return None
    total = ceil(items * needed / clusters)
    return LabelsNeeded(margin=margin, items=total, clusters=needed, more_items=total - items)
