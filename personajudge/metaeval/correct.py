"""`correct`: a judge's mean, less the bias that people's labels reveal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from statistics import fmean
from typing import Literal, get_args

from personajudge.core.errors import InputError
from personajudge.core.readers import LabelSource
from personajudge.core.readers.notices import listed
from personajudge.core.records import FORMAT_VERSION, Label, Record
from personajudge.core.results import Result, Table
from personajudge.core.signature import Signature, sign
from personajudge.core.stats.intervals import Figure, Interval, mean_estimate
from personajudge.core.stats.prediction_powered import prediction_powered_mean
from personajudge.metaeval.grouping import find_clusters, sampling_weights
from personajudge.metaeval.labels import UNNAMED, JudgeSource, LabelSet, as_fraction, normal_form
from personajudge.metaeval.pairing import most_voted, pair_criteria, read_both, require_shared_id
from personajudge.metaeval.scales import AS_YES_NO, Scale, choose_scale, parse_scale, unify_binary
from personajudge.rubrics import Criterion, Rubric, RubricSource, load_rubric

Gap = Literal[
    "failed",
    "blank",
    "not_applicable",
    "missing_from_judge",
    "human_blank",
    "human_not_applicable",
    "ties",
]
_Gaps = dict[Gap, list[str]]

_YES_NO = {label: float(word == "yes") for label, word in AS_YES_NO.items()}
# More are continuous scores, which stand for themselves.
_MOST_LABELS_LISTED = 11
_UNREPRESENTATIVE = (
    "The judge scores the labelled items very unlike the rest, so they are hardly a random sample, "
    "and the estimate may be biased. Give each its inclusion_probability, or draw one with `label`."
)


class Mean(Figure):
    """`reason` says why the mean or its interval is None, or why the interval is rough."""

    mean: float | None
    interval: Interval | None
    n: int
    reason: str | None


class CriterionCorrection(Record):
    """`corrected` is the figure to publish; `judge` and `labels_only` are its two ingredients.

    `power` is how far the judge was relied on, from 0 to 1. `judge_bounds` is the judge's mean if
    its failed and blank verdicts were all 0, or all 1. `clusters` counts those with a label.
    Each count from `failed` on has its ids in `ids`.
    """

    corrected: Mean
    judge: Mean
    labels_only: Mean
    judge_bounds: Interval | None
    power: float | None
    label_scores: dict[str, float]
    weighted: bool
    cluster: str
    clusters: int
    failed: int
    blank: int
    not_applicable: int
    missing_from_judge: int
    human_blank: int
    human_not_applicable: int
    ties: int
    ids: dict[Gap, tuple[str, ...]]
    notes: tuple[str, ...]


class CorrectResult(Result):
    """`signature` holds the method, and the ids of the verdicts' own signatures."""

    kind: Literal["correct"] = "correct"
    format_version: int = FORMAT_VERSION
    criteria: dict[str, CriterionCorrection]
    notes: tuple[str, ...]
    signature: Signature

    _HEADLINES = {
        "criteria": "criterion corrected_mean corrected_interval_low corrected_interval_high "
        "judge_mean labels_only_mean failed"
    }

    def _tables(self) -> dict[str, Table]:
        rows = self.criteria.items()
        return {"criteria": Table(CriterionCorrection, rows, ("criterion",), omit=("ids",))}


@dataclass(frozen=True)
class _LabelScores:
    """What each label is worth, from 0 to 1."""

    of_label: dict[str, float]
    # `grade --weighted` and panels give scores that lie between the labels' own.
    has_scores_between: bool
    notes: tuple[str, ...] = ()

    def of_verdict(self, row: Label, label: str) -> float:
        # Another tool's `score` may be its confidence in the label.
        own = _own_score(row) if self.has_scores_between and row.tags.get("signature") else None
        return self.of_label[label] if own is None else own


def correct(
    human: LabelSource,
    judge: JudgeSource,
    *,
    cluster: str | None = None,
    rubric: RubricSource | None = None,
    scale: str | Sequence[str | float] | None = None,
    label_map: Mapping[str, str] | None = None,
) -> CorrectResult:
    """Estimate the mean score that people would give to all the judged items.

    Args:
        human: People's labels of a random sample of those items: a path, or rows as dicts or
            records. An `inclusion_probability` weights each.
        judge: Any judge's verdicts on all the items, in the same forms, or `grade`'s result.
        cluster: The column or tag whose groups are not independent. By default `person`.
        rubric: The rubric that gives each label's score, where the verdicts do not show it.
        scale: Every label, worst first. Steps are even, unless the verdicts show otherwise.
        label_map: New names for labels, as in `audit`.

    Raises:
        InputError: A source cannot be read, a label has no known score, or the two sides have
            no criterion or id in common.
    """
    if rubric is not None and scale is not None:
        raise InputError("a rubric has its own scale", fix="give --rubric or --scale, not both")
    given_scale, rules = parse_scale(scale), None if rubric is None else load_rubric(rubric)
    people, verdicts, notes = read_both(human, judge, given_scale, label_map, rubric=rules)
    criteria = pair_criteria(people, verdicts).shared
    require_shared_id([(people, verdicts)])
    for side in (people, verdicts):
        if alone := sorted(side.criteria - criteria.keys()):
            notes.append(f"Not corrected, since only in {side.source}: {listed(alone)}.")
    signatures = sorted({str(one["id"]) for one in verdicts.signatures() if "id" in one})
    if len(signatures) > 1:
        notes.append(
            f"The verdicts have {len(signatures)} signatures; the judge's mean mixes them."
        )
    return CorrectResult(
        criteria={
            name: _correct_criterion(*sides, given_scale, _criterion(rules, name), cluster)
            for name, sides in criteria.items()
        },
        notes=tuple(notes),
        signature=sign({"task": "correct", "method": "prediction-powered", "of": [*signatures]}),
    )


def _criterion(rubric: Rubric | None, name: str) -> Criterion | None:
    if rubric is None:
        return None
    criteria = {one.id: one for one in rubric.criteria}
    if name == UNNAMED and len(criteria) == 1:
        return rubric.criteria[0]
    if name not in criteria:
        raise InputError(
            f"the rubric '{rubric.name}' has no criterion '{name}'; it has {listed([*criteria])}",
            fix="pass the rubric on which the items were labelled",
        )
    return criteria[name]


def _correct_criterion(
    human: LabelSet,
    judge: LabelSet,
    scale: tuple[str, ...],
    declared: Criterion | None,
    asked: str | None,
) -> CriterionCorrection:
    human, judge, scale, notes = unify_binary(human, judge, scale)
    scores = _label_scores(human, judge, scale, declared)
    items = sorted(judge.by_id)
    gaps: _Gaps = {why: [] for why in get_args(Gap)}
    judged = [_judge_score(judge, row, scores, gaps) for row in map(judge.verdict, items) if row]
    labelled = _human_scores(human, judge, scores, gaps)
    weights = sampling_weights(human, list(labelled))
    # Unlike an audit, this needs the clusters of the items that nobody labelled too.
    clusters = find_clusters(judge, human, items, asked)
    found = prediction_powered_mean(
        judged,
        [labelled.get(item, nan) for item in items],
        [weights.get(item, 1.0) if item in labelled else 0.0 for item in items],
        clusters.of_items,
    )
    scored = [at for at, score in enumerate(judged) if not isnan(score)]
    unscored = gaps["failed"] + gaps["blank"]
    raw = mean_estimate(
        [judged[at] for at in scored],
        [clusters.of_items[at] for at in scored],
        failed=len(unscored),
        if_empty="undefined: the judge scored nothing",
    )
    labels = sum(not isnan(score) for score in labelled.values())
    if labels and unscored and labelled.keys().isdisjoint(unscored):
        notes.append(
            "No item that lacks a verdict was labelled: they are taken to be like the rest."
        )
    if found.is_unrepresentative:
        notes.append(_UNREPRESENTATIVE)
    return CriterionCorrection(
        corrected=Mean.of(found.corrected, n=labels),
        judge=Mean.of(raw),
        labels_only=Mean.of(found.labels_only, n=labels),
        judge_bounds=raw.bounds,
        power=found.power,
        label_scores={
            label: score
            for label, score in scores.of_label.items()
            if label in human.vocabulary or len(scores.of_label) <= _MOST_LABELS_LISTED
        },
        weighted=bool(weights),
        cluster=clusters.column,
        clusters=found.clusters,
        ids={why: tuple(ids) for why, ids in gaps.items() if ids},
        notes=(*notes, *scores.notes, *clusters.notes),
        **{why: len(ids) for why, ids in gaps.items()},
    )


def _judge_score(judge: LabelSet, row: Label, scores: _LabelScores, gaps: _Gaps) -> float:
    if label := judge.label_of(row):
        return scores.of_verdict(row, label)
    gaps["blank" if row.status == "scored" else row.status].append(row.id)
    return nan


def _human_scores(
    human: LabelSet, judge: LabelSet, scores: _LabelScores, gaps: _Gaps
) -> dict[str, float]:
    """For the sampled items; NaN where most raters found the criterion not applicable."""
    found = {}
    for item, rows in sorted(human.by_id.items()):
        votes = human.votes(item)
        exempting = sum(row.status == "not_applicable" for row in rows)
        if not votes and not exempting:
            gaps["human_blank"].append(item)
        elif item not in judge.by_id:
            gaps["missing_from_judge"].append(item)
        elif exempting > votes.total():
            gaps["human_not_applicable"].append(item)
            found[item] = nan
        else:
            # Ties are the hard items, so leaving them out would bias the mean.
            leaders = most_voted(votes)
            gaps["ties"] += [item] * (len(leaders) > 1)
            found[item] = fmean(scores.of_label[label] for label in leaders)
    return found


def _label_scores(
    human: LabelSet, judge: LabelSet, given: tuple[str, ...], criterion: Criterion | None
) -> _LabelScores:
    """By the rubric; else by the verdicts' own scores; else in even steps along the scale."""
    own = _own_scores(judge)
    # Several scores for one label are confidences or weighted means, and not what it is worth.
    are_between = any(len(scores) > 1 for scores in own.values())
    # A renamed label no longer has the score that came with it.
    kept = {label: min(scores) for label, scores in own.items() if judge.normalise(label) == label}
    seen, used = {} if are_between else kept, human.labels | judge.labels
    if criterion is not None:
        declared = {judge.normalise(one): criterion.score_of(one) for one in criterion.labels}
        choose_scale(human, judge, tuple(declared))  # Refuses a label that the rubric lacks.
        return _LabelScores(declared, are_between)
    if not given and not any(row.scale for row in judge.rows) and _are_fractions(used):
        return _LabelScores({label: _fraction(label) or 0.0 for label in sorted(used)}, are_between)
    # The two ways in which an answer is wrong both score 0, which even steps would not show.
    built_in = load_rubric("answer").criteria[0]
    answer = {label: built_in.score_of(label) for label in built_in.labels}
    if used | set(given) <= answer.keys() and seen.items() <= answer.items():
        return _LabelScores(answer, are_between)
    return _along_scale(choose_scale(human, judge, given), used, seen, are_between)


def _along_scale(
    scale: Scale, used: set[str], seen: dict[str, float], are_between: bool
) -> _LabelScores:
    """`seen` has the scores that the verdicts give their labels."""
    steps = _even_steps(scale)
    fits = steps and all(abs(steps[label] - score) < 0.01 for label, score in seen.items())
    if fits and (not are_between or len(steps) == 2):
        return _LabelScores(steps, are_between, _range_note(scale))
    if used <= seen.keys():
        return _LabelScores({one: seen[one] for one in scale.labels if one in seen}, are_between)
    if fits:
        note = "The labels are taken as evenly spaced; pass --rubric if it gives them scores."
        return _LabelScores(steps, are_between, (note,))
    raise InputError(
        f"cannot tell what score {listed(sorted(used - seen.keys()))} stands for",
        fix="pass the rubric with --rubric"
        + ("" if seen else ", or list the labels, worst first, with --scale"),
    )


def _even_steps(scale: Scale) -> dict[str, float]:
    if scale.source == "unordered" or len(scale.labels) < 2:
        return {}
    places = range(len(scale.labels))
    marks = list(map(float, scale.labels if scale.source == "numeric" else places))
    return {
        label: (mark - marks[0]) / (marks[-1] - marks[0])
        for label, mark in zip(scale.labels, marks, strict=True)
    }


def _range_note(scale: Scale) -> tuple[str, ...]:
    if scale.source != "numeric":
        return ()
    ends = f"{scale.labels[0]} to {scale.labels[-1]}"
    return (f"The labels in use run from {ends}; if the scale is wider, give it with --scale.",)


def _own_scores(judge: LabelSet) -> dict[str, set[float]]:
    scores = defaultdict(set)
    for row in judge.rows:
        if row.label and (score := _own_score(row)) is not None:
            scores[normal_form(row.label)].add(score)
    return scores


def _own_score(row: Label) -> float | None:
    return _fraction(str(row.tags.get("score")))


def _are_fractions(labels: set[str]) -> bool:
    """Scores such as 0.83, which may stand against people's yes and no."""
    return all(_fraction(label) is not None for label in labels) and not labels <= _YES_NO.keys()


def _fraction(text: str) -> float | None:
    return _YES_NO[text] if text in _YES_NO else as_fraction(text)
