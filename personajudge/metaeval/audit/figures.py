"""Every figure of the judge against the consensus, for a criterion or for a stratum of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from personajudge.core.stats.association import gap_within_groups, ranks, spearman
from personajudge.core.stats.intervals import Estimate
from personajudge.core.stats.kappa import NO_ITEMS, Kappa, confusion_counts
from personajudge.core.stats.reliability import (
    fleiss_kappa,
    gwet_ac1,
    krippendorff_alpha,
    pairwise_agreement,
)
from personajudge.core.stats.resampling import Floats, Integers
from personajudge.core.stats.samples import Mask, Sample
from personajudge.metaeval.audit.results import KAPPA_NAMES, JudgeFigures, as_fields
from personajudge.metaeval.audit.scales import Scale

UNKNOWN_LENGTH = -1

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
    levels = len(scale.labels)
    one_hot = np.eye(levels)
    estimates = {
        **reliability(one_hot[judged.human] + one_hot[judged.judge], judged.sample, scale),
        **_kappas(judged, scale),
        **_leanings(judged, scale),
    }
    if not len(judged.sample):
        estimates = dict.fromkeys(estimates, NO_ITEMS)
    return JudgeFigures(
        n=len(judged.sample),
        **as_fields(estimates),
        undefined_draws=estimates["kappa"].undefined_draws,
        confusion=confusion_counts(judged.human, judged.judge, levels).tolist(),
        prevalence=_shares(judged.human, judged.sample, scale),
        judge_prevalence=_shares(judged.judge, judged.sample, scale),
        clusters=judged.sample.cluster_count,
    )


def reliability(votes: Floats, sample: Sample, scale: Scale) -> dict[str, Estimate]:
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
    levels, labels = len(scale.labels), (judged.human, judged.judge)
    plain = Kappa(levels).estimate(*labels, judged.sample)
    if levels <= 2:
        return dict.fromkeys(KAPPA_NAMES.values(), plain)
    weighted = {
        name: Kappa(levels, weighting).estimate(*labels, judged.sample)
        if scale.has_order
        else _NO_ORDER
        for weighting, name in KAPPA_NAMES.items()
        if weighting != "plain"
    }
    return {"kappa": plain, **weighted}


def _leanings(judged: Judged, scale: Scale) -> dict[str, Estimate]:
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
