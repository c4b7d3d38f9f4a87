"""The gate on kappa. It does not pass on verdicts that are not there."""

from collections.abc import Iterator, Sequence

import numpy as np

from personajudge.core.signature import Signature
from personajudge.core.stats.kappa import Kappa
from personajudge.metaeval.audit.pairing import Pairing
from personajudge.metaeval.audit.results import KAPPA_NAMES, CriterionAudit, Gate
from personajudge.metaeval.audit.scales import Scale
from personajudge.metaeval.audit.sides import Side
from personajudge.metaeval.audit.weights import sampling_weights
from personajudge.rubrics.loading import built_in_rubric


def worst_kappas(pairing: Pairing, human: Side, scale: Scale) -> dict[str, float]:
    """Each kappa, had every labelled item without a verdict got the one that lowers it most."""
    levels, place = len(scale.labels), scale.labels.index
    if not pairing.unjudged or levels < 2:
        return {}
    ids = [*(pair.id for pair in pairing.pairs), *pairing.unjudged]
    weights = dict(zip(ids, sampling_weights(human, ids) or [1.0] * len(ids), strict=True))
    judged, unjudged = np.zeros((levels, levels)), np.zeros(levels)
    for pair in pairing.pairs:
        judged[place(pair.human), place(pair.judge)] += weights[pair.id]
    for item, label in pairing.unjudged.items():
        unjudged[place(label)] += weights[item]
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


def gate(audit: CriterionAudit, name: str, min_kappa: float) -> Gate:
    """The lower end counts, less all that the absent verdicts could take from the figure."""
    kappa, title = audit.estimate(name), name.replace("_", " ")
    if kappa.value is None or kappa.interval is None:
        reason = f"{title} cannot be shown to reach {min_kappa:g} ({kappa.note})"
        return Gate(min_kappa=min_kappa, passed=False, reason=reason)
    low, assuming = kappa.interval[0], ""
    if name in audit.worst_case:
        low = max(-1, low - max(0, kappa.value - audit.worst_case[name]))
        absent = audit.missing_verdicts + audit.not_applicable
        assuming = f"if the {absent:,} labelled item(s) without a verdict were judged wrongly, "
    relation = "reaches" if low >= min_kappa else "is below"
    reason = f"{assuming}the lower end of {title}, {low:.3f}, {relation} {min_kappa:g}"
    return Gate(min_kappa=min_kappa, passed=low >= min_kappa, reason=reason)


def owed(unjudged: Sequence[str], signatures: Sequence[Signature]) -> Iterator[str]:
    """Of the labelled criteria that the judge lacks, all but those it was surely not asked."""
    ours = all(one.get("task") for one in signatures) and bool(signatures)
    rubrics = filter(None, map(built_in_rubric, signatures))
    asked = {criterion.id for rubric in rubrics for criterion in rubric.criteria}
    return (name for name in unjudged if name in asked or not ours)
