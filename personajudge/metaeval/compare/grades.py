"""Systems' grades against the baseline's, item by item."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.core.stats.intervals import Interval
from personajudge.core.stats.paired import mean_difference
from personajudge.metaeval.audit.sides import UNNAMED, Side
from personajudge.metaeval.compare.grouping import Groups, group_items
from personajudge.metaeval.compare.item_scores import ItemScore, choose_scoring, item_score
from personajudge.metaeval.compare.results import Change, Changed, Comparison
from personajudge.metaeval.compare.systems import System

Pairs = Mapping[str, tuple[ItemScore, ItemScore]]


def compare_grades(
    systems: Sequence[System], wanted: Sequence[str], scale: tuple[str, ...], cluster: str | None
) -> tuple[list[Comparison], list[str]]:
    """A criterion of the baseline's that a system lacks is missing there, and not skipped."""
    named = {name for one in systems for side in one.sides for name in side.criteria}
    default = named.pop() if len(named) == 1 else UNNAMED
    baseline, *others = (_by_criterion(one, default) for one in systems)
    criteria = chosen(list(baseline), wanted)
    scorings = {
        name: choose_scoring([s for one in (baseline, *others) for s in one.get(name, [])], scale)
        for name in criteria
    }
    comparisons, notes = [], []
    for system, own in zip(systems[1:], others, strict=True):
        _require_overlap(systems[0], baseline, system, own)
        if not wanted and (alone := [name for name in own if name not in baseline]):
            notes.append(f"Not compared, since the baseline lacks it: {listed(alone)}.")
        changes, changed = {}, list[Changed]()
        for name in criteria:
            runs = baseline[name], own.get(name) or [Side(system.name, [])]
            sides = [replace(one[0], rows=[r for side in one for r in side.rows]) for one in runs]
            scoring = scorings[name]
            pairs = {
                item: (item_score(item, runs[0], scoring), item_score(item, runs[1], scoring))
                for item in sorted(sides[0].by_id.keys() | sides[1].by_id.keys())
            }
            whole = [item for item, pair in pairs.items() if not _why_left_out(*pair)]
            groups = group_items(sides[0], sides[1], whole, cluster)
            changes[name] = _change(pairs, whole, groups, len(criteria) * len(others))
            changed += _changed(name, {item: pairs[item] for item in whole}, sides[0])
            notes += groups.notes
        changed.sort(key=lambda one: one.difference)
        comparisons.append(Comparison(system=system.name, criteria=changes, changed=tuple(changed)))
    return comparisons, notes


def chosen(offered: list[str], wanted: Sequence[str]) -> list[str]:
    if unknown := [name for name in wanted if name not in offered]:
        raise InputError(
            f"there is no criterion '{unknown[0]}' to compare",
            fix=f"give --criterion one of {listed(offered)}",
        )
    return [name for name in offered if name in wanted or not wanted]


def _by_criterion(system: System, default: str) -> dict[str, list[Side]]:
    names = dict.fromkeys(row.criterion or default for side in system.sides for row in side.rows)
    return {
        name: [
            replace(side, rows=[row for row in side.rows if (row.criterion or default) == name])
            for side in system.sides
        ]
        for name in names
    }


def _require_overlap(
    baseline: System, first: Mapping[str, list[Side]], system: System, own: Mapping[str, list[Side]]
) -> None:
    ids = [[row.id for side in one.sides for row in side.rows] for one in (baseline, system)]
    for what, ours, theirs in (("criterion", list(first), list(own)), ("id", *ids)):
        if set(ours).isdisjoint(theirs):
            raise InputError(
                f"no {what} in common: {baseline.name} has {listed([*dict.fromkeys(ours)])}; "
                f"{system.name} has {listed([*dict.fromkeys(theirs)])}",
                fix="grade the same items, under the same ids, on the same rubric",
            )


def _why_left_out(before: ItemScore, after: ItemScore) -> str | None:
    """An item that a side finds not applicable has no difference, whatever the other side says."""
    for state in ("not_applicable", "missing", "failed"):
        if before.state == after.state == state:
            return f"{state}_in_both"
        if state in (before.state, after.state):
            return f"{state}_in_{'baseline' if before.state == state else 'system'}"
    return None


def _change(pairs: Pairs, whole: Sequence[str], groups: Groups, comparisons: int) -> Change:
    before, after = ([pairs[item][side].low for item in whole] for side in (0, 1))
    left_out = defaultdict(list)
    for item, pair in pairs.items():
        if why := _why_left_out(*pair):
            left_out[why].append(item)
    return Change.of(
        mean_difference(before, after, groups.of_items, comparisons=comparisons),
        baseline=fmean(before) if whole else None,
        value=fmean(after) if whole else None,
        n=len(whole),
        cluster=groups.column,
        clusters=len(set(groups.of_items)),
        bounds=_bounds(pairs),
        left_out={why: tuple(ids) for why, ids in left_out.items()},
    )


def _bounds(pairs: Pairs) -> Interval | None:
    """What stopped being applicable is as unknown as a failure: falling silent hides no drop."""
    worst, best = [], []
    for before, after in pairs.values():
        if before.applies:
            kept = min(1, after.applies / before.applies)
            worst.append(kept * after.low - before.high)
            best.append(kept * after.high + (1 - kept) - before.low)
        elif after.applies and after.low < 1:
            # The baseline had nothing to fault here, and the system has.
            worst.append(after.low - 1)
            best.append(after.high)
    return (round(fmean(worst), 12), round(fmean(best), 12)) if worst else None


def _changed(criterion: str, pairs: Pairs, baseline: Side) -> Iterator[Changed]:
    for item, (before, after) in pairs.items():
        if difference := round(after.low - before.low, 12):
            yield Changed(
                id=item,
                criterion=criterion,
                person=baseline.by_id[item][0].person,
                difference=difference,
                before=before.labels,
                after=after.labels,
                detail=after.reason,
            )
