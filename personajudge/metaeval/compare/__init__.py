"""`compare`: systems against a baseline on the same items, or judges against people."""

from collections.abc import Mapping, Sequence
from typing import get_args

from personajudge.core.errors import InputError
from personajudge.core.readers import LabelSource
from personajudge.core.stats.agreement import Weighting
from personajudge.metaeval.compare.grades import compare_grades
from personajudge.metaeval.compare.ranking import rank_judges
from personajudge.metaeval.compare.reconstructions import compare_reconstructions
from personajudge.metaeval.compare.results import (
    Change,
    CompareResult,
    Comparison,
    Gate,
    GateOn,
    SystemRuns,
)
from personajudge.metaeval.compare.systems import Sources, System, check_signatures, read_systems
from personajudge.metaeval.labels import declared_labels, read_human_labels, rename_labels
from personajudge.metaeval.scales import parse_scale

__all__ = ["CompareResult", "compare"]

_MOST_UNVERIFIED = 0.5
_UNKNOWN = "all that failed, is absent or stopped being applicable counts against the system"
_RULES: dict[GateOn, str] = {
    "difference": "no figure worsens by more than {:g}, even when " + _UNKNOWN,
    "interval": "no figure worsens by more than {:g} anywhere in its 95% interval, nor when "
    + _UNKNOWN,
}


def compare(
    results: Sources,
    *,
    human: LabelSource | None = None,
    criteria: str | Sequence[str] = (),
    cluster: str | None = None,
    scale: str | Sequence[str | float] | None = None,
    label_map: Mapping[str, str] | None = None,
    weighting: Weighting = "plain",
    max_drop: float | None = None,
    gate_on: GateOn = "difference",
    allow_different_signatures: bool = False,
) -> CompareResult:
    """Compare systems with the first, on the same items; or with `human`, rank judges.

    Args:
        results: A list of results, or a mapping from each system's name to its result or runs.
            A result is a file of verdicts or of `score`, rows, or what `grade` or `score` returned.
        human: People's labels. The results are then judges' verdicts, and are ranked by kappa.
        criteria: Only these criteria, or these figures of `score`, such as `f1`.
        cluster: The column or tag whose groups the intervals resample. By default `person`.
        scale: Every label, worst first. Labels then score in even steps from 0 to 1.
        label_map: With `human`, new names for labels, as for `audit`.
        weighting: With `human`, the kappa to rank by: `plain`, `linear` or `quadratic`.
        max_drop: Fill in `gate`, which is missed if a figure worsens by more than this.
        gate_on: `difference` gates the drop that was seen; `interval`, also its interval.
        allow_different_signatures: Compare results that were not judged in the same way.

    Raises:
        InputError: A source cannot be read, the signatures differ, or nothing can be paired.
    """
    _check_options(human is not None, bool(label_map), weighting, max_drop, gate_on)
    wanted = [criteria] if isinstance(criteria, str) else criteria
    given_scale = parse_scale(scale)
    systems = read_systems(
        results, as_labels=human is not None, scales=declared_labels(given_scale, label_map)
    )
    if human is not None:
        return _ranked(systems, human, wanted, given_scale, cluster, weighting, label_map or {})
    are_scored = any(one.scored for one in systems)
    if are_scored and any(one.label_sets for one in systems):
        raise InputError(
            "some of these are scored reconstructions, and some are grades",
            fix="compare the results of `score` and of `grade` apart",
        )
    if are_scored and given_scale:
        raise InputError("reconstructions have no scale", fix="leave out --scale")
    differing, notes = check_signatures(systems, allowed=allow_different_signatures)
    comparisons, more = (
        compare_reconstructions(systems, wanted, cluster)
        if are_scored
        else compare_grades(systems, wanted, given_scale, cluster)
    )
    return CompareResult(
        kind="reconstructions" if are_scored else "grades",
        baseline=systems[0].name,
        systems=_described(systems),
        comparisons=tuple(comparisons),
        multiplicity=_multiplicity(sum(len(one.criteria) for one in comparisons)),
        gate=None if max_drop is None else _check_gate(comparisons, max_drop, gate_on),
        signature_differences=tuple(differing),
        notes=tuple(dict.fromkeys([*notes, *more])),
    )


def _check_options(
    has_human: bool, has_map: bool, weighting: str, max_drop: float | None, gate_on: str
) -> None:
    has_gate = max_drop is not None
    refusals = [
        (
            weighting not in get_args(Weighting),
            f"there is no weighting '{weighting}'",
            "give plain, linear or quadratic",
        ),
        (
            gate_on not in get_args(GateOn),
            f"cannot gate on '{gate_on}'",
            "give difference or interval",
        ),
        (not 0 <= (max_drop or 0) <= 1, "--max-drop is not from 0 to 1", "for 2 points, give 0.02"),
        (gate_on != "difference" and not has_gate, "there is no gate", "add --max-drop X"),
        (
            has_human and has_gate,
            "--max-drop gates systems, and --human ranks judges",
            "drop one of the two; `audit` gates a judge",
        ),
        (
            not has_human and (has_map or weighting != "plain"),
            "--map and --weighting are for ranking judges",
            "add --human LABELS, or leave them out",
        ),
    ]
    for applies, problem, fix in refusals:
        if applies:
            raise InputError(problem, fix=fix)


def _ranked(
    systems: Sequence[System],
    human: LabelSource,
    wanted: Sequence[str],
    scale: tuple[str, ...],
    cluster: str | None,
    weighting: Weighting,
    label_map: Mapping[str, str],
) -> CompareResult:
    if repeated := [one.name for one in systems if len(one.runs) > 1]:
        raise InputError(
            f"the judge '{repeated[0]}' has several files", fix="give each file a name of its own"
        )
    people = read_human_labels(
        human, [one.label_sets[0] for one in systems], scales=declared_labels(scale, label_map)
    )
    mapped = {one.name: rename_labels(people, one.label_sets[0], label_map) for one in systems}
    judges = {name: (ours, theirs) for name, (ours, theirs, _) in mapped.items()}
    rankings, notes = rank_judges(judges, wanted, scale, cluster, weighting)
    renamed = [f"{name}: {note}" for name, (_, _, found) in mapped.items() for note in found]
    return CompareResult(
        kind="judges",
        baseline=None,
        systems=_described(systems),
        rankings=rankings,
        multiplicity=_multiplicity(sum(len(one.pairs) for one in rankings.values())),
        notes=tuple(dict.fromkeys([*renamed, *notes])),
    )


def _described(systems: Sequence[System]) -> tuple[SystemRuns, ...]:
    return tuple(
        SystemRuns(
            name=one.name,
            runs=tuple(run.name for run in one.runs),
            signature=one.runs[0].signatures[0],
        )
        for one in systems
    )


def _multiplicity(comparisons: int) -> str:
    if comparisons == 1:
        return "A finding is better or worse only if the 95% interval excludes 0."
    return (
        "Each 95% interval holds for its own comparison. A finding is better or worse only if the "
        f"interval still excludes 0 when widened for all {comparisons} comparisons (Bonferroni)."
    )


def _check_gate(comparisons: Sequence[Comparison], max_drop: float, on: GateOn) -> Gate:
    misses = tuple(
        f"{one.system}, {name}: {why}"
        for one in comparisons
        for name, change in one.criteria.items()
        if (why := _why_missed(change, max_drop, on))
    )
    if not any(change.n for one in comparisons for change in one.criteria.values()):
        misses = misses or ("nothing was scored on both label_sets",)
    rule = _RULES[on].format(max_drop)
    return Gate(max_drop=max_drop, on=on, rule=rule, passed=not misses, misses=misses)


def _why_missed(change: Change, max_drop: float, on: GateOn) -> str | None:
    if change.left_out.keys() == {"not_applicable_in_both"} and not change.n:
        return None
    if change.difference is None or change.bounds is None:
        return f"the difference is {change.reason or 'undefined'}"
    if change.unverified > _MOST_UNVERIFIED:
        return f"{change.unverified:.0%} of one side's claims are unverified"
    sign, drop = (1, "rise") if change.lower_is_better else (-1, "drop")
    if (seen := sign * change.difference) > max_drop:
        return f"it {drop}s by {seen:.4g}"
    if (worst := max(sign * end for end in change.bounds)) > max_drop:
        return f"with {change.undecided}, it may {drop} by {worst:.4g}"
    if on == "difference":
        return None
    if change.interval is None:
        return change.reason
    worst = max(sign * end for end in change.interval)
    return f"the interval allows a {drop} of {worst:.4g}" if worst > max_drop else None
