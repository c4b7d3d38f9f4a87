"""People's labels beside a judge's verdicts: criterion by criterion, and then item by item."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from personajudge.core.errors import InputError
from personajudge.core.readers import LabelSource
from personajudge.core.readers.columns import folded
from personajudge.core.readers.notices import listed
from personajudge.core.stats.agreement import Weighting
from personajudge.core.stats.paired import Rated
from personajudge.metaeval.labels import (
    UNNAMED,
    JudgeSource,
    LabelSet,
    declared_labels,
    nothing_in_common,
    read_human_labels,
    read_label_set,
    rename_labels,
)
from personajudge.metaeval.scales import Scale, choose_scale, unify_spellings
from personajudge.rubrics import Rubric

Sides = tuple[LabelSet, LabelSet]
"""People's rows, and a judge's."""

LeftOut = Literal[
    "missing_from_human", "missing_from_judge", "failed", "not_applicable", "blank", "ties"
]
# The causes for which the judge is to blame.
MISSING_VERDICTS: tuple[LeftOut, ...] = ("missing_from_judge", "failed", "blank")


class Pair(NamedTuple):
    """The label that most raters gave an item, and the judge's."""

    human: str
    judge: str


@dataclass(frozen=True)
class Pairing:
    """One criterion's items. Each is in `pairs`, or under one cause in `left_out`.

    Attributes:
        human: People's rows, in the words of `scale`.
        judge: The judge's rows, likewise.
        unjudged: People's label of each item that the judge gave none.
        notes: How labels were read to get one scale.
    """

    human: LabelSet
    judge: LabelSet
    scale: Scale
    pairs: dict[str, Pair]
    left_out: dict[LeftOut, tuple[str, ...]]
    unjudged: dict[str, str]
    notes: list[str]

    def left_out_as(self, *causes: LeftOut) -> list[str]:
        return [item for cause in causes for item in self.left_out.get(cause, ())]

    def rated(self, items: Sequence[str]) -> Rated:
        """These paired items' labels, as the statistics take them."""
        return Rated(
            self.scale.positions(self.pairs[item].human for item in items),
            self.scale.positions(self.pairs[item].judge for item in items),
            len(self.scale.labels),
        )


def read_both(
    human: LabelSource,
    judge: JudgeSource,
    scale: tuple[str, ...],
    label_map: Mapping[str, str] | None,
    *,
    rubric: Rubric | None = None,
    raters: Sequence[str] = (),
) -> tuple[LabelSet, LabelSet, list[str]]:
    """People's labels, the judge's, and notes on what the map renamed."""
    scales = declared_labels(scale, label_map, rubric)
    verdicts = read_label_set(judge, "judge's", scales=scales)
    people = read_human_labels(human, [verdicts], raters=raters, scales=scales)
    return rename_labels(people, verdicts, label_map)


def pair_criteria(
    human: LabelSet, judge: LabelSet
) -> tuple[dict[str, Sides], list[str], list[str]]:
    """The rows by shared criterion, notes on the other criteria, and those that lack verdicts."""
    humans, judges = _by_criterion(human, judge), _by_criterion(judge, human)
    humans = _spelt_as(humans, judges)
    shared = {name: (humans[name], judges[name]) for name in judges if name in humans}
    if not shared:
        sides = ((side.source, sorted(side.criteria)) for side in (human, judge))
        fix = "give both a 'criterion' column with the same names"
        raise nothing_in_common("criterion", *sides, fix=fix)
    notes = [
        f"Not audited, since only in {side.source}: {listed(alone)}."
        for side, criteria in ((human, humans), (judge, judges))
        if (alone := [name for name in criteria if name not in shared])
    ]
    unjudged = [name for name, side in humans.items() if name not in judges and side.labels]
    return shared, notes, unjudged


def require_criteria(wanted: Sequence[str], offered: Sequence[str]) -> None:
    if unknown := [name for name in wanted if name not in offered]:
        problem = f"there is no criterion '{unknown[0]}' that all sides have"
        raise InputError(problem, fix=f"give --criterion one of {listed(offered)}")


def require_shared_id(pairs: Collection[Sides]) -> None:
    """Raises InputError unless the two sides of some pair have an item in common."""
    if all(human.by_id.keys().isdisjoint(judge.by_id) for human, judge in pairs):
        sides = ((side.source, side.by_id) for side in next(iter(pairs)))
        fix = "label the items that were judged, under the same ids"
        raise nothing_in_common("id", *sides, fix=fix)


def pair_items(
    human: LabelSet, judge: LabelSet, given: tuple[str, ...], weighting: Weighting = "plain"
) -> Pairing:
    """Both sides are of one criterion. `given` is the user's scale, and may be empty.

    Raises InputError if the labels fit no one scale, or `weighting` needs an order that it lacks.
    """
    human, judge, given, notes = unify_spellings(human, judge, given)
    scale = choose_scale(human, judge, given)
    if weighting != "plain" and not scale.has_distances:
        raise InputError(
            f"{weighting} kappa needs the order of the labels {listed(scale.labels)}",
            fix="list them worst first with --scale, or leave out --weighting",
        )
    pairs, unjudged = {}, {}
    causes: dict[LeftOut, list[str]] = {cause: [] for cause in get_args(LeftOut)}
    for item in sorted(human.by_id.keys() | judge.by_id.keys()):
        votes, verdict = human.votes(item), judge.verdict(item)
        if not votes:
            causes["missing_from_human"].append(item)
            continue
        majority, *tied = most_voted(votes)
        judged = judge.label_of(verdict) if verdict and verdict.status == "scored" else None
        if not tied and judged is None:
            unjudged[item] = majority
        if verdict is None:
            causes["missing_from_judge"].append(item)
        elif verdict.status != "scored":
            causes[verdict.status].append(item)
        elif judged is None:
            causes["blank"].append(item)
        elif tied:
            causes["ties"].append(item)
        else:
            pairs[item] = Pair(majority, judged)
    left_out = {cause: tuple(items) for cause, items in causes.items() if items}
    return Pairing(human, judge, scale, pairs, left_out, unjudged, notes)


def most_voted(votes: Counter[str]) -> list[str]:
    """Several labels, if they tie for first place."""
    most = max(votes.values())
    return [label for label, count in votes.items() if count == most]


def _by_criterion(labels: LabelSet, other: LabelSet) -> dict[str, LabelSet]:
    """Rows that name no criterion take the other side's, if it has only one."""
    offered = {row.criterion or UNNAMED for row in other.rows}
    return labels.by_criterion(offered.pop() if len(offered) == 1 else UNNAMED)


def _spelt_as(criteria: dict[str, LabelSet], others: Mapping[str, LabelSet]) -> dict[str, LabelSet]:
    """'Content Match' is the other side's content_match, unless either side has both."""
    spelt = {}
    for name, side in criteria.items():
        own, theirs = (
            [one for one in c if folded(one) == folded(name)] for c in (criteria, others)
        )
        spelt[theirs[0] if len(own) == len(theirs) == 1 else name] = side
    return spelt
