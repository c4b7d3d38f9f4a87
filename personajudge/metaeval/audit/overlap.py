"""Which criteria and items the two sides have in common."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from personajudge.core.errors import InputError
from personajudge.core.readers.columns import folded
from personajudge.core.readers.notices import listed
from personajudge.metaeval.audit.sides import UNNAMED, Side


class Criteria(NamedTuple):
    """`notes` name those that are not shared. Of these, people labelled the `unjudged`."""

    shared: dict[str, tuple[Side, Side]]
    notes: list[str]
    unjudged: list[str]


def pair_criteria(human: Side, judge: Side) -> Criteria:
    humans, judges = _by_criterion(human, judge), _by_criterion(judge, human)
    humans = _spelt_as(humans, judges)
    shared = {name: (humans[name], judges[name]) for name in judges if name in humans}
    if not shared:
        raise InputError(
            f"no criterion in common: {_criteria_of(human)}; {_criteria_of(judge)}",
            fix="give both a 'criterion' column with the same names",
        )
    notes = [
        f"Not audited, since only in {side.source}: {listed(alone)}."
        for side, criteria in ((human, humans), (judge, judges))
        if (alone := [name for name in criteria if name not in shared])
    ]
    unjudged = [name for name, side in humans.items() if name not in judges and side.labels]
    return Criteria(shared, notes, unjudged)


def require_a_shared_id(pairs: Sequence[tuple[Side, Side]]) -> None:
    """Raises InputError unless the two sides of some pair have an item in common."""
    if all(human.by_id.keys().isdisjoint(judge.by_id) for human, judge in pairs):
        examples = (f"{listed(list(side.by_id)[:3])} in {side.source}" for side in pairs[0])
        raise InputError(
            f"no id in common; the first are {', and '.join(examples)}",
            fix="label the items that were judged, under the same ids",
        )


def _spelt_as(criteria: dict[str, Side], others: Mapping[str, Side]) -> dict[str, Side]:
    """'Content Match' is the other side's content_match, unless either side has both."""
    spelt = {}
    for name, side in criteria.items():
        own, theirs = (
            [one for one in c if folded(one) == folded(name)] for c in (criteria, others)
        )
        spelt[theirs[0] if len(own) == len(theirs) == 1 else name] = side
    return spelt


def _by_criterion(side: Side, other: Side) -> dict[str, Side]:
    """Rows that name no criterion take the other side's, if it has only one."""
    offered = {row.criterion or UNNAMED for row in other.rows}
    default = offered.pop() if len(offered) == 1 else UNNAMED
    rows = defaultdict(list)
    for row in side.rows:
        rows[row.criterion or default].append(row)
    return {name: replace(side, rows=its_rows) for name, its_rows in rows.items()}


def _criteria_of(side: Side) -> str:
    return f"{listed(sorted(side.criteria)) or 'none is named'} in {side.source}"
