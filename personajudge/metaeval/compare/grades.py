"""Systems' grades against the baseline's, item by item."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from personajudge.core.readers.logs import CONVERSATION, TURN, is_from_a_log
from personajudge.core.readers.notices import listed
from personajudge.core.records import Label
from personajudge.core.stats.intervals import Interval
from personajudge.core.stats.paired import mean_difference
from personajudge.judge.results import LEFT_TO_LLM
from personajudge.metaeval.compare.results import Change, Changed, Comparison, left_out_as, tallied
from personajudge.metaeval.compare.systems import Run, System, chosen_criteria
from personajudge.metaeval.grouping import Clusters, find_clusters
from personajudge.metaeval.labels import (
    UNNAMED,
    LabelSet,
    as_fraction,
    nothing_in_common,
    structured_tag,
)
from personajudge.metaeval.scales import KNOWN_PAIRS

_Scoring = Callable[[LabelSet, Label], float]
_State = Literal["scored", "not_applicable", "failed", "missing", "left_to_llm"]

_TWO_WORDS = (*KNOWN_PAIRS, ("wrong", "correct"))
_STEPS = {label: float(step) for pair in _TWO_WORDS for step, label in enumerate(pair)}


@dataclass(frozen=True)
class _ItemScore:
    """The mean over runs lies from `low` to `high`, which are equal when the state is scored.

    `applies` is the share of runs in which the criterion applied.
    """

    state: _State
    low: float
    high: float
    applies: float
    labels: str = ""
    reason: str = ""


_Pairs = Mapping[str, tuple[_ItemScore, _ItemScore]]


def compare_grades(
    systems: Sequence[System], wanted: Sequence[str], scale: tuple[str, ...], cluster: str | None
) -> tuple[list[Comparison], list[str]]:
    """A criterion of the baseline's that a system lacks is missing there, and not skipped."""
    systems = _under_the_same_ids(systems)
    named = {name for one in systems for side in one.label_sets for name in side.criteria}
    default = named.pop() if len(named) == 1 else UNNAMED
    baseline, *others = (_by_criterion(one, default) for one in systems)
    criteria = chosen_criteria(list(baseline), wanted)
    scorings = {
        name: _choose_scoring([s for one in (baseline, *others) for s in one.get(name, [])], scale)
        for name in criteria
    }
    comparisons, notes = [], []
    if left := [name for name in criteria if any(map(_is_left, baseline[name][0].rows))]:
        notes.append(f"Not judged, but left to an LLM: {listed(left)}.")
    for system, own in zip(systems[1:], others, strict=True):
        _require_overlap(systems[0], system, [*baseline], [*own])
        if not wanted and (alone := [name for name in own if name not in baseline]):
            notes.append(f"Not compared, since the baseline lacks it: {listed(alone)}.")
        changes, changed = {}, list[Changed]()
        for name in criteria:
            runs = baseline[name], own.get(name) or [LabelSet(system.name, [])]
            sides = [replace(one[0], rows=[r for side in one for r in side.rows]) for one in runs]
            scoring = scorings[name]
            pairs = {
                item: (_item_score(item, runs[0], scoring), _item_score(item, runs[1], scoring))
                for item in sorted(sides[0].by_id.keys() | sides[1].by_id.keys())
            }
            paired = [item for item, pair in pairs.items() if not _why_left_out(*pair)]
            clusters = find_clusters(sides[0], sides[1], paired, cluster, split_one_person=True)
            changes[name] = _change(pairs, paired, clusters, len(criteria) * len(others))
            changed += (_changed(sides[0].by_id[item][0], name, *pairs[item]) for item in paired)
            notes += clusters.notes
        comparisons.append(Comparison.of(system.name, changes, changed))
    return comparisons, notes


def _under_the_same_ids(systems: Sequence[System]) -> list[System]:
    """Each release's log may have its own message ids. Its turns then pair by their place."""

    def place(row: Label) -> str:
        tags = row.tags
        return f"{tags[CONVERSATION]}#{tags.get(TURN, 'all')}" if is_from_a_log(tags) else ""

    first = systems[0].label_sets[0]
    ids = {at: row.id for row in first.rows if (at := place(row))}

    def renamed(run: Run) -> Run:
        if not (ids and isinstance(own := run.content, LabelSet)):
            return run
        if sum(place(row) in ids for row in own.rows) <= sum(r.id in first.by_id for r in own.rows):
            return run
        rows = [
            row.model_copy(update={"id": ids.get(at, at)}) if (at := place(row)) else row
            for row in own.rows
        ]
        return run._replace(content=replace(own, rows=rows))

    return [System(name, [*map(renamed, runs)]) for name, runs in systems]


def _is_left(row: Label) -> bool:
    return row.tags.get("decided_by") == LEFT_TO_LLM


def _lacks_its_judge(row: Label) -> bool:
    """As for `grade`'s gate, a built-in check that the engine withholds is not missed."""
    signature = structured_tag(row, "signature") if _is_left(row) else None
    checks = signature.get(LEFT_TO_LLM) if isinstance(signature, dict) else None
    return isinstance(checks, dict) and not checks.get(row.criterion or "")


def _by_criterion(system: System, default: str) -> dict[str, list[LabelSet]]:
    """Each criterion's rows in every run, also in those that have none."""
    runs = [(labels.source, labels.by_criterion(default)) for labels in system.label_sets]
    names = dict.fromkeys(name for _, own in runs for name in own)
    return {name: [own.get(name) or LabelSet(source, []) for source, own in runs] for name in names}


def _require_overlap(baseline: System, system: System, *criteria: list[str]) -> None:
    ids = [[row.id for side in one.label_sets for row in side.rows] for one in (baseline, system)]
    for what, (ours, theirs) in (("criterion", criteria), ("id", ids)):
        if set(ours).isdisjoint(theirs):
            fix = "grade the same items, under the same ids, on the same rubric"
            raise nothing_in_common(what, (baseline.name, ours), (system.name, theirs), fix=fix)


def _choose_scoring(sides: Sequence[LabelSet], scale: tuple[str, ...]) -> _Scoring:
    """One rule for all sides: the given scale, else the rows' scores, else what the labels show."""
    rows = [(side, row) for side in sides for row in side.rows if side.label_of(row)]
    if not scale and all(as_fraction(row.tags.get("score")) is not None for _, row in rows):
        return lambda _side, row: as_fraction(row.tags["score"]) or 0.0
    carried = {tuple(map(side.normalise, row.scale)) for side, row in rows}
    scale = scale or (carried.pop() if len(carried) == 1 else ())
    labels = {side.label_of(row) or "" for side, row in rows}
    if len(scale) > 1:
        scores = {label: step / (len(scale) - 1) for step, label in enumerate(scale)}
    else:
        scores = _STEPS | {one: part for one in labels if (part := as_fraction(one)) is not None}
    for side, row in rows:
        if side.label_of(row) not in scores:
            problem = (
                f"is not on the scale {listed(scale)}" if scale else "has no score from 0 to 1"
            )
            fix = f"give the order of {listed(sorted(labels))}, worst first, with --scale"
            raise side.error(row, "label", f"'{row.label}' {problem}", fix)
    return lambda side, row: scores[side.label_of(row) or ""]


def _item_score(item: str, runs: Sequence[LabelSet], scoring: _Scoring) -> _ItemScore:
    """Runs in which the criterion did not apply are not in the mean."""
    found = [(side, _only_row(side, item)) for side in runs]
    if any(row and _lacks_its_judge(row) for _, row in found):
        return _ItemScore("left_to_llm", 0, 1, 1)
    applies = [(side, row) for side, row in found if not row or row.status != "not_applicable"]
    if not applies:
        return _ItemScore("not_applicable", 0, 1, 0)
    known = [(scoring(side, row), row) for side, row in applies if row and side.label_of(row)]
    scores, unknown = sorted(score for score, _ in known), len(applies) - len(known)
    low, high = (fmean([*scores, *[end] * unknown]) for end in (0.0, 1.0))
    share = len(applies) / len(runs)
    if unknown:
        state: _State = "failed" if all(row for _, row in applies) else "missing"
        return _ItemScore(state, low, high, share)
    worst = min(known, key=lambda one: one[0])[1]
    labels = tallied([row.label or "" for _, row in known])
    return _ItemScore("scored", low, high, share, labels, str(worst.tags.get("reason") or ""))


def _only_row(side: LabelSet, item: str) -> Label | None:
    rows = side.by_id.get(item, [])
    if len(rows) > 1:
        fix = "keep one row for each item and criterion; give several runs as SYSTEM=FILE each"
        raise side.error(rows[1], "id", f"'{item}' has two verdicts", fix)
    return rows[0] if rows else None


def _why_left_out(before: _ItemScore, after: _ItemScore) -> str | None:
    """An item that a side finds not applicable has no difference, whatever the other side says."""
    states = ("left_to_llm", "not_applicable", "missing", "failed")
    return left_out_as(**{one: (before.state == one, after.state == one) for one in states})


def _change(pairs: _Pairs, paired: Sequence[str], clusters: Clusters, comparisons: int) -> Change:
    before, after = ([pairs[item][side].low for item in paired] for side in (0, 1))
    left_out = defaultdict(list)
    for item, pair in pairs.items():
        if why := _why_left_out(*pair):
            left_out[why].append(item)
    return Change.of(
        mean_difference(before, after, clusters.of_items, comparisons=comparisons),
        baseline=fmean(before) if paired else None,
        value=fmean(after) if paired else None,
        n=len(paired),
        cluster=clusters.column,
        clusters=clusters.distinct,
        bounds=_bounds(pairs),
        left_out={why: tuple(ids) for why, ids in left_out.items()},
    )


def _bounds(pairs: _Pairs) -> Interval | None:
    """What stopped being applicable is as unknown as a failure: falling silent hides no drop.

    Any rewording moves a criterion to other items, so those that gained it stand in for those that
    lost it, as far as they go.
    """
    due = [(b, a, min(1, a.applies / b.applies)) for b, a in pairs.values() if b.applies]
    gained = [after for before, after in pairs.values() if after.applies and not before.applies]
    lost = sum(1 - kept for *_, kept in due)
    supply = sum(one.applies for one in gained)
    used = min(1, lost / supply) if supply else 0
    count = float(len(due))
    worst = sum(kept * after.low - before.high for before, after, kept in due)
    best = sum(kept * after.high + (1 - kept) - before.low for before, after, kept in due)
    for one in gained:
        worst += used * one.applies * one.low
        best += used * one.applies * (one.high - 1)
        if one.low < 1:
            # The baseline had nothing to fault here, and the system has.
            count += 1 - used
            worst += (1 - used) * (one.low - 1)
            best += (1 - used) * one.high
    return (round(worst / count, 12), round(best / count, 12)) if count else None


def _changed(row: Label, criterion: str, before: _ItemScore, after: _ItemScore) -> Changed:
    return Changed(
        id=row.id,
        criterion=criterion,
        person=row.person,
        difference=round(after.low - before.low, 12),
        before=before.labels,
        after=after.labels,
        detail=after.reason,
    )
