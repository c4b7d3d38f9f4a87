"""Choosing the comparison that the results call for, gating it, and ranking judges."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from math import comb
from operator import eq
from statistics import fmean
from typing import get_args

from personajudge.core.errors import InputError
from personajudge.core.readers import LabelSource
from personajudge.core.readers.labels import Scales
from personajudge.core.readers.notices import listed
from personajudge.core.stats.agreement import Weighting, kappa_estimate
from personajudge.core.stats.intervals import Interval
from personajudge.core.stats.paired import kappa_difference
from personajudge.judge.results import HOW_TO_JUDGE_ALL, LEFT_TO_LLM
from personajudge.metaeval.compare.grades import compare_grades
from personajudge.metaeval.compare.reconstructions import compare_reconstructions
from personajudge.metaeval.compare.results import (
    Change,
    CompareResult,
    Comparison,
    Gate,
    GateOn,
    JudgePair,
    JudgeRank,
    Ranking,
    SystemRuns,
)
from personajudge.metaeval.compare.systems import (
    Sources,
    System,
    check_signatures,
    chosen_criteria,
    read_systems,
)
from personajudge.metaeval.grouping import find_clusters, sampling_weights, weights_of
from personajudge.metaeval.labels import (
    UNNAMED,
    declared_labels,
    read_human_labels,
    rename_labels,
)
from personajudge.metaeval.pairing import (
    MISSING_VERDICTS,
    Pairing,
    Sides,
    pair_criteria,
    pair_items,
    require_shared_id,
)
from personajudge.metaeval.scales import parse_scale

_WEIGHTED = (
    "Figures are weighted by 1/inclusion_probability, so they describe all that was sampled from."
)
_MOST_UNVERIFIED = 0.5
_NOTHING_TO_LOSE = {"not_applicable_in_both", "not_applicable_in_baseline"}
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
    scales = declared_labels(given_scale, label_map)
    systems = read_systems(results, as_labels=human is not None, scales=scales)
    described = tuple(
        SystemRuns(name=name, runs=tuple(run.name for run in runs), signature=runs[0].signatures[0])
        for name, runs in systems
    )
    if human is not None:
        judges, notes = _beside_people(systems, human, scales, label_map)
        rankings, more = _rank_judges(judges, wanted, given_scale, cluster, weighting)
        return CompareResult(
            kind="judges",
            baseline=None,
            systems=described,
            rankings=rankings,
            multiplicity=_multiplicity(sum(len(one.pairs) for one in rankings.values())),
            notes=tuple(dict.fromkeys([*notes, *more])),
        )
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
        systems=described,
        comparisons=tuple(comparisons),
        multiplicity=_multiplicity(sum(len(one.criteria) for one in comparisons)),
        gate=None if max_drop is None else _check_gate(comparisons, max_drop, gate_on),
        signature_differences=tuple(differing),
        notes=tuple(dict.fromkeys([*notes, *more])),
    )


def _check_options(
    has_human: bool, has_map: bool, weighting: str, max_drop: float | None, gate_on: str
) -> None:
    if weighting not in get_args(Weighting):
        problem = f"there is no weighting '{weighting}'"
        raise InputError(problem, fix="give plain, linear or quadratic")
    if gate_on not in get_args(GateOn):
        raise InputError(f"cannot gate on '{gate_on}'", fix="give difference or interval")
    if not 0 <= (max_drop or 0) <= 1:
        raise InputError("--max-drop is not from 0 to 1", fix="for 2 points, give 0.02")
    if gate_on != "difference" and max_drop is None:
        raise InputError("there is no gate", fix="add --max-drop X")
    if has_human and max_drop is not None:
        problem = "--max-drop gates systems, and --human ranks judges"
        raise InputError(problem, fix="drop one of the two; `audit` gates a judge")
    if not has_human and (has_map or weighting != "plain"):
        problem = "--map and --weighting are for ranking judges"
        raise InputError(problem, fix="add --human LABELS, or leave them out")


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
        misses = misses or ("nothing was scored on both sides",)
    rule = _RULES[on].format(max_drop)
    return Gate(max_drop=max_drop, on=on, rule=rule, passed=not misses, misses=misses)


def _why_missed(change: Change, max_drop: float, on: GateOn) -> str | None:
    if any(cause.startswith(LEFT_TO_LLM) for cause in change.left_out):
        return f"it was left to an LLM; grade again, and {HOW_TO_JUDGE_ALL}"
    if change.bounds is None and change.left_out and change.left_out.keys() <= _NOTHING_TO_LOSE:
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


def _beside_people(
    judges: Sequence[System], human: LabelSource, scales: Scales, names: Mapping[str, str] | None
) -> tuple[dict[str, Sides], list[str]]:
    """Each judge's rows beside people's, and notes on the labels that got new `names`."""
    if repeated := [name for name, runs in judges if len(runs) > 1]:
        problem = f"the judge '{repeated[0]}' has several files"
        raise InputError(problem, fix="give each file a name of its own")
    people = read_human_labels(human, [one.label_sets[0] for one in judges], scales=scales)
    sides, notes = {}, []
    for judge in judges:
        ours, theirs, renamed = rename_labels(people, judge.label_sets[0], names)
        sides[judge.name] = ours, theirs
        notes += [f"{judge.name}: {note}" for note in renamed]
    return sides, notes


def _rank_judges(
    judges: Mapping[str, Sides],
    wanted: Sequence[str],
    scale: tuple[str, ...],
    cluster: str | None,
    weighting: Weighting,
) -> tuple[dict[str, Ranking], list[str]]:
    by_judge = {name: pair_criteria(*sides)[0] for name, sides in judges.items()}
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
    judges: Mapping[str, Sides],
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
    rated = {name: one.rated(items) for name, one in pairings.items()}
    groups, counts_as = clusters.of_items, weights_of(items, weights)
    kappas = {
        name: kappa_estimate(*one, weighting=weighting, clusters=groups, weights=counts_as)
        for name, one in rated.items()
    }
    # Equal kappas share a rank. An undefined one has none, and comes last.
    values = {name: round(one.value, 12) for name, one in kappas.items() if one.value is not None}
    ranks = {name: 1 + sum(k > own for k in values.values()) for name, own in values.items()}
    in_order = sorted(judges, key=lambda name: ranks.get(name, len(judges) + 1))
    agreed = {name: map(eq, one.human, one.judge) for name, one in rated.items()}
    standings = [
        JudgeRank.of(
            judge=name,
            rank=ranks.get(name),
            kappa=kappas[name],
            agreement=fmean(agreed[name], counts_as) if items else None,
            agreement_bounds=_agreement_bounds(pairings[name], weights),
            left_out=pairings[name].left_out,
        )
        for name in in_order
    ]
    difference = partial(
        kappa_difference, weighting=weighting, weights=counts_as, comparisons=comparisons
    )
    pairs = [
        JudgePair.of(difference(rated[higher], rated[lower], groups), judge=lower, against=higher)
        for higher, lower in combinations(in_order, 2)
    ]
    ranking = Ranking(
        n=len(items),
        labelled=len({row.id for row in human.rows if human.label_of(row)}),
        weighting=weighting,
        weighted=bool(weights),
        cluster=clusters.column,
        clusters=clusters.distinct,
        judges=tuple(standings),
        pairs=tuple(pairs),
    )
    return ranking, [*notes, *clusters.notes]


def _agreement_bounds(pairing: Pairing, weights: Mapping[str, float]) -> Interval | None:
    matching = (item for item, pair in pairing.pairs.items() if pair.human == pair.judge)
    agreed = sum(weights_of(matching, weights))
    missing = sum(weights_of(pairing.left_out_as(*MISSING_VERDICTS), weights))
    total = sum(weights_of(pairing.pairs, weights)) + missing
    return (agreed / total, (agreed + missing) / total) if total else None
