"""The audit of one criterion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from personajudge.core.records import Item, Label
from personajudge.core.stats.kappa import Kappa, Weighting
from personajudge.core.stats.resampling import Integers
from personajudge.core.stats.samples import Sample
from personajudge.metaeval.audit.ceiling import NO_CEILING, collect_ratings, human_ceiling
from personajudge.metaeval.audit.clusters import find_clusters
from personajudge.metaeval.audit.conclusion import conclude, labels_needed
from personajudge.metaeval.audit.disagreements import worst_disagreements
from personajudge.metaeval.audit.figures import UNKNOWN_LENGTH, Judged, judge_figures
from personajudge.metaeval.audit.gate import gate, worst_kappas
from personajudge.metaeval.audit.pairing import pair_items
from personajudge.metaeval.audit.renaming import unify_binary
from personajudge.metaeval.audit.results import KAPPA_NAMES, CriterionAudit
from personajudge.metaeval.audit.scales import Scale, choose_scale, require_order
from personajudge.metaeval.audit.sides import Side
from personajudge.metaeval.audit.strata import strata
from personajudge.metaeval.audit.weights import sampling_weights

_WEIGHTED = (
    "Figures are weighted by 1/inclusion_probability, so they describe all that was sampled "
    "from. n and the confusion matrix are plain counts."
)


@dataclass(frozen=True)
class Options:
    """The arguments of `audit`, read and checked. `whom` is what to call the raters."""

    scale: tuple[str, ...]
    cluster: str | None
    by: tuple[str, ...]
    items: Mapping[str, Item]
    weighting: Weighting
    min_kappa: float | None
    epsilon: float
    margin: float
    worst: int
    whom: str


def with_item_tags(judge: Side, items: Mapping[str, Item]) -> Side:
    """The verdicts, with their items' person and tags to group by."""

    def described(row: Label) -> Label:
        if (item := items.get(row.id)) is None:
            return row
        added = {"tags": {**item.tags, **row.tags}, "person": row.person or item.person}
        return row.model_copy(update=added)

    return replace(judge, rows=list(map(described, judge.rows))) if items else judge


def audit_criterion(human: Side, judge: Side, options: Options) -> CriterionAudit:
    human, judge, given_scale, notes = unify_binary(human, judge, options.scale)
    scale = choose_scale(human, judge, given_scale)
    require_order(scale, options.weighting)
    pairing = pair_items(human, judge)
    described = with_item_tags(judge, options.items)

    # Tied items have no consensus to set a verdict beside, but they count towards the ceiling.
    agreed = [pair.id for pair in pairing.pairs]
    rated = [*agreed, *pairing.left_out["ties"]]
    clusters = find_clusters(human, described, rated, options.cluster)
    weights = sampling_weights(human, rated)
    sample = Sample.of(len(rated), clusters.of_items, weights)
    verdicts = _positions([judge.label_of(judge.by_id[item][0]) for item in rated], scale)
    judged = Judged(
        human=_positions([pair.human for pair in pairing.pairs], scale),
        judge=verdicts[: len(agreed)],
        lengths=_lengths(agreed, options.items),
        sample=sample[np.arange(len(agreed))],
    )
    if options.items and (unknown := int((judged.lengths == UNKNOWN_LENGTH).sum())):
        notes.append(f"Not in the items, so left out of the length bias: {unknown:,}.")

    figures = judge_figures(judged, scale)
    kappa = Kappa(len(scale.labels), options.weighting)
    ceiling = human_ceiling(
        *collect_ratings(human, rated, scale),
        verdicts,
        sample,
        scale,
        weighting=options.weighting,
        epsilon=options.epsilon,
    )
    counts = {why: len(ids) for why, ids in pairing.left_out.items()}
    audit = CriterionAudit(
        **dict(figures),
        scale=scale.labels,
        scale_source=scale.source,
        cluster=clusters.column,
        weighted=weights is not None,
        most_raters=pairing.most_raters,
        missing_verdicts=counts["missing_from_judge"] + counts["failed"] + counts["blank"],
        missing_from_human=counts["missing_from_human"],
        missing_from_judge=counts["missing_from_judge"],
        failed=counts["failed"],
        not_applicable=counts["not_applicable"],
        blank=counts["blank"],
        ties=counts["ties"],
        left_out={why: tuple(ids) for why, ids in pairing.left_out.items() if ids},
        worst_case=worst_kappas(pairing, human, scale),
        ceiling=ceiling,
        ceiling_reason=None if ceiling else NO_CEILING,
        labels_needed=labels_needed(
            kappa.estimate(judged.human, judged.judge, judged.sample),
            figures.n,
            figures.clusters,
            options.margin,
        ),
        strata=strata(human, described, agreed, judged, scale, options.by),
        disagreements=worst_disagreements(
            pairing.pairs, human, judge, scale, options.items, options.worst
        ),
        notes=(*notes, *clusters.notes, *([_WEIGHTED] if weights else [])),
    )
    name = KAPPA_NAMES[options.weighting]
    return audit.model_copy(
        update={
            "conclusion": conclude(audit, name, options.whom),
            "gate": None if options.min_kappa is None else gate(audit, name, options.min_kappa),
        }
    )


def _positions(labels: Sequence[str | None], scale: Scale) -> Integers:
    return np.array([scale.labels.index(label) for label in labels], dtype=np.intp)


def _lengths(ids: Sequence[str], items: Mapping[str, Item]) -> Integers:
    lengths = [len(items[one].reply.strip()) if one in items else UNKNOWN_LENGTH for one in ids]
    return np.array(lengths, dtype=np.intp)
