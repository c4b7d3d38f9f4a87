"""Several judges against the same human labels, on the items that all of them labelled."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from statistics import fmean

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.core.stats.kappa import Weighting, kappa_estimate
from personajudge.core.stats.paired import Rated, kappa_difference
from personajudge.metaeval.audit.overlap import pair_criteria, require_a_shared_id
from personajudge.metaeval.audit.pairing import Pair, pair_items
from personajudge.metaeval.audit.renaming import unify_binary
from personajudge.metaeval.audit.scales import choose_scale, require_order
from personajudge.metaeval.audit.sides import UNNAMED, Side
from personajudge.metaeval.audit.weights import sampling_weights
from personajudge.metaeval.compare.grades import chosen
from personajudge.metaeval.compare.grouping import group_items
from personajudge.metaeval.compare.results import JudgePair, JudgeRank, Ranking

# For each judge's name, the people's rows and its own.
Sides = Mapping[str, tuple[Side, Side]]

_UNJUDGED = ("missing_from_judge", "failed", "blank")
_WEIGHTED = (
    "Figures are weighted by 1/inclusion_probability, so they describe all that was sampled from."
)


@dataclass(frozen=True)
class _Judged:
    """`weights` has each item's sampling weight, and is empty if the labels give none."""

    pairs: dict[str, Pair]
    scale: tuple[str, ...]
    left_out: dict[str, tuple[str, ...]]
    weights: dict[str, float]
    notes: list[str]

    def weights_of(self, items: Iterable[str]) -> list[float]:
        return [self.weights.get(item, 1.0) for item in items]

    def on(self, items: Sequence[str]) -> Rated:
        position = {label: place for place, label in enumerate(self.scale)}
        return Rated(
            [position[self.pairs[item].human] for item in items],
            [position[self.pairs[item].judge] for item in items],
            len(self.scale),
        )


def rank_judges(
    judges: Sides,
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
    criteria = chosen(shared, wanted)
    rankings, notes = {}, []
    if not wanted and (partly := [name for name in offered if name not in shared]):
        notes.append(f"Not ranked, since a judge lacks it: {listed(partly)}.")
    for name in criteria:
        sides = {judge: own[name] for judge, own in by_judge.items()}
        count = len(criteria) * comb(len(judges), 2)
        rankings[name], found = rank_on_criterion(sides, scale, cluster, weighting, count)
        notes += found
    return rankings, notes


def rank_on_criterion(
    judges: Sides,
    scale: tuple[str, ...] = (),
    cluster: str | None = None,
    weighting: Weighting = "plain",
    comparisons: int = 1,
) -> tuple[Ranking, list[str]]:
    judged = {name: _judged(*sides, scale, weighting) for name, sides in judges.items()}
    items = sorted(set.intersection(*(set(one.pairs) for one in judged.values())))
    human, first = next(iter(judges.values()))
    groups = group_items(human, first, items, cluster)
    rated = {name: one.on(items) for name, one in judged.items()}
    ranks = _in_order(
        [_standing(name, judged[name], items, groups.of_items, weighting) for name in judged]
    )
    pairs = []
    for higher, lower in combinations([one.judge for one in ranks], 2):
        found = kappa_difference(
            rated[higher],
            rated[lower],
            groups.of_items,
            weighting=weighting,
            weights=judged[higher].weights_of(items),
            comparisons=comparisons,
        )
        pairs.append(JudgePair.of(found, judge=lower, against=higher))
    ranking = Ranking(
        n=len(items),
        labelled=len({row.id for row in human.rows if human.label_of(row)}),
        weighting=weighting,
        weighted=any(one.weights for one in judged.values()),
        cluster=groups.column,
        clusters=len(set(groups.of_items)),
        judges=tuple(ranks),
        pairs=tuple(pairs),
    )
    return ranking, [*(note for one in judged.values() for note in one.notes), *groups.notes]


def _judged(human: Side, judge: Side, given: tuple[str, ...], weighting: Weighting) -> _Judged:
    require_a_shared_id([(human, judge)])
    human, judge, given, notes = unify_binary(human, judge, given)
    scale = choose_scale(human, judge, given)
    require_order(scale, weighting)
    pairing = pair_items(human, judge)
    left_out = {str(why): tuple(ids) for why, ids in pairing.left_out.items() if ids}
    pairs = {pair.id: pair for pair in pairing.pairs}
    due = [*pairs, *_unjudged(left_out)]
    stated = sampling_weights(human, due)
    weights = dict(zip(due, stated, strict=True)) if stated else {}
    return _Judged(pairs, scale.labels, left_out, weights, [*notes, _WEIGHTED] if stated else notes)


def _unjudged(left_out: Mapping[str, Sequence[str]]) -> list[str]:
    return [item for why in _UNJUDGED for item in left_out.get(why, ())]


def _standing(
    name: str,
    judged: _Judged,
    items: Sequence[str],
    clusters: Sequence[Hashable],
    weighting: Weighting,
) -> JudgeRank:
    rated, weights = judged.on(items), judged.weights_of(items)
    kappa = kappa_estimate(*rated, weighting=weighting, clusters=clusters, weights=weights)
    matching = (item for item, pair in judged.pairs.items() if pair.human == pair.judge)
    agreed = sum(judged.weights_of(matching))
    unjudged = sum(judged.weights_of(_unjudged(judged.left_out)))
    total = sum(judged.weights_of(judged.pairs)) + unjudged
    same = [human == judge for human, judge in zip(rated.human, rated.judge, strict=True)]
    return JudgeRank(
        judge=name,
        rank=None,
        kappa=kappa.value,
        kappa_interval=kappa.interval,
        kappa_reason=kappa.note,
        agreement=fmean(same, weights) if same else None,
        agreement_bounds=(agreed / total, (agreed + unjudged) / total) if total else None,
        left_out=judged.left_out,
    )


def _in_order(judges: Sequence[JudgeRank]) -> list[JudgeRank]:
    """Equal kappas share a rank. An undefined one has none, and comes last."""
    kappas = {one.judge: round(one.kappa, 12) for one in judges if one.kappa is not None}
    ranks = {name: 1 + sum(k > own for k in kappas.values()) for name, own in kappas.items()}
    ranked = [one.model_copy(update={"rank": ranks.get(one.judge)}) for one in judges]
    return sorted(ranked, key=lambda one: one.rank or len(judges) + 1)
