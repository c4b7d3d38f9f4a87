"""Several judges against the same human labels, on the items that all of them labelled."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from math import comb
from statistics import fmean

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.core.stats.agreement import Weighting, kappa_estimate
from personajudge.core.stats.paired import kappa_difference
from personajudge.metaeval.compare.results import JudgePair, JudgeRank, Ranking
from personajudge.metaeval.compare.systems import chosen_criteria
from personajudge.metaeval.grouping import find_clusters, sampling_weights, weights_of
from personajudge.metaeval.labels import UNNAMED, LabelSet
from personajudge.metaeval.pairing import (
    MISSING_VERDICTS,
    Pairing,
    pair_criteria,
    pair_items,
    require_shared_id,
)

# For each judge's name, the people's rows and its own.
_Judges = Mapping[str, tuple[LabelSet, LabelSet]]

_WEIGHTED = (
    "Figures are weighted by 1/inclusion_probability, so they describe all that was sampled from."
)


def rank_judges(
    judges: _Judges,
    wanted: Sequence[str],
    scale: tuple[str, ...],
    cluster: str | None,
    weighting: Weighting,
) -> tuple[dict[str, Ranking], list[str]]:
    by_judge = {name: pair_criteria(*sides).shared for name, sides in judges.items()}
    if len(named := {name for own in by_judge.values() for name in own} - {UNNAMED}) == 1:
        only = named.pop()
        by_judge = {judge: {only: own.get(only) or own[UNNAMED]} for judge, own in by_judge.items()}
    offered = list(dict.fromkeys(name for own in by_judge.values() for name in own))
    shared = [name for name in offered if all(name in own for own in by_judge.values())]
    if not shared:
        raise InputError(
            f"none of {listed(offered)} has labels from every judge",
            fix="give each file a 'criterion' column with the same names",
        )
    criteria = chosen_criteria(shared, wanted)
    rankings, notes = {}, []
    if not wanted and (partly := [name for name in offered if name not in shared]):
        notes.append(f"Not ranked, since a judge lacks it: {listed(partly)}.")
    for name in criteria:
        sides = {judge: own[name] for judge, own in by_judge.items()}
        count = len(criteria) * comb(len(judges), 2)
        rankings[name], found = _rank_on_criterion(sides, scale, cluster, weighting, count)
        notes += found
    return rankings, notes


def _rank_on_criterion(
    judges: _Judges,
    scale: tuple[str, ...],
    cluster: str | None,
    weighting: Weighting,
    comparisons: int,
) -> tuple[Ranking, list[str]]:
    pairings, weights, notes = {}, dict[str, float](), []
    for name, (human, judge) in judges.items():
        require_shared_id([(human, judge)])
        pairings[name] = pairing = pair_items(human, judge, scale, weighting)
        stated = sampling_weights(human, [*pairing.pairs, *pairing.left_out_as(*MISSING_VERDICTS)])
        weights |= stated
        notes += [*pairing.notes, _WEIGHTED] if stated else pairing.notes
    items = sorted(set.intersection(*(set(one.pairs) for one in pairings.values())))
    human, first = next(iter(judges.values()))
    clusters = find_clusters(human, first, items, cluster, split_one_person=True)
    ranks = _in_order(
        [
            _standing(name, pairing, items, clusters.of_items, weights, weighting)
            for name, pairing in pairings.items()
        ]
    )
    rated = {name: one.rated(items) for name, one in pairings.items()}
    pairs = []
    for higher, lower in combinations([one.judge for one in ranks], 2):
        found = kappa_difference(
            rated[higher],
            rated[lower],
            clusters.of_items,
            weighting=weighting,
            weights=weights_of(items, weights),
            comparisons=comparisons,
        )
        pairs.append(JudgePair.of(found, judge=lower, against=higher))
    ranking = Ranking(
        n=len(items),
        labelled=len({row.id for row in human.rows if human.label_of(row)}),
        weighting=weighting,
        weighted=bool(weights),
        cluster=clusters.column,
        clusters=clusters.distinct,
        judges=tuple(ranks),
        pairs=tuple(pairs),
    )
    return ranking, [*notes, *clusters.notes]


def _standing(
    name: str,
    pairing: Pairing,
    items: Sequence[str],
    clusters: Sequence[Hashable],
    weights: Mapping[str, float],
    weighting: Weighting,
) -> JudgeRank:
    rated, shared = pairing.rated(items), weights_of(items, weights)
    kappa = kappa_estimate(*rated, weighting=weighting, clusters=clusters, weights=shared)
    same = [human == judge for human, judge in zip(rated.human, rated.judge, strict=True)]
    matching = (item for item, pair in pairing.pairs.items() if pair.human == pair.judge)
    agreed = sum(weights_of(matching, weights))
    missing = sum(weights_of(pairing.left_out_as(*MISSING_VERDICTS), weights))
    total = sum(weights_of(pairing.pairs, weights)) + missing
    return JudgeRank(
        judge=name,
        rank=None,
        kappa=kappa.value,
        kappa_interval=kappa.interval,
        kappa_reason=kappa.note,
        agreement=fmean(same, shared) if same else None,
        agreement_bounds=(agreed / total, (agreed + missing) / total) if total else None,
        left_out=pairing.left_out,
    )


def _in_order(judges: Sequence[JudgeRank]) -> list[JudgeRank]:
    """Equal kappas share a rank. An undefined one has none, and comes last."""
    kappas = {one.judge: round(one.kappa, 12) for one in judges if one.kappa is not None}
    ranks = {name: 1 + sum(k > own for k in kappas.values()) for name, own in kappas.items()}
    ranked = [one.model_copy(update={"rank": ranks.get(one.judge)}) for one in judges]
    return sorted(ranked, key=lambda one: one.rank or len(judges) + 1)
