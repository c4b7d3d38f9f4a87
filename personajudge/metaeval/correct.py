"""`correct`: a judge's mean, less the bias that people's labels reveal."""

from collections.abc import Mapping, Sequence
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
from personajudge.metaeval.labels import (
    UNNAMED,
    JudgeSource,
    LabelSet,
    as_fraction,
    criterion_of,
    normal_form,
)
from personajudge.metaeval.pairing import most_voted, pair_criteria, read_both, require_shared_id
from personajudge.metaeval.scales import (
    AS_YES_NO,
    Scale,
    choose_scale,
    parse_scale,
    unify_spellings,
)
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
    criteria = pair_criteria(people, verdicts)[0]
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
    is_the_only = name == UNNAMED and len(rubric.criteria) == 1
    fix = "pass the rubric on which the items were labelled"
    return criterion_of(rubric, None if is_the_only else name, fix=fix)


def _correct_criterion(
    human: LabelSet,
    judge: LabelSet,
    scale: tuple[str, ...],
    declared: Criterion | None,
    asked: str | None,
) -> CriterionCorrection:
    human, judge, scale, notes = unify_spellings(human, judge, scale)
    scores, scale_notes = _label_scores(human, judge, scale, declared)
    items = sorted(judge.by_id)
    gaps: _Gaps = {why: [] for why in get_args(Gap)}
    judged = _judge_scores(judge, scores, gaps)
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
            for label, score in scores.items()
            if label in human.vocabulary or len(scores) <= _MOST_LABELS_LISTED
        },
        weighted=bool(weights),
        cluster=clusters.column,
        clusters=found.clusters,
        ids={why: tuple(ids) for why, ids in gaps.items() if ids},
        notes=(*notes, *scale_notes, *clusters.notes),
        **{why: len(ids) for why, ids in gaps.items()},
    )


def _judge_scores(judge: LabelSet, scores: Mapping[str, float], gaps: _Gaps) -> list[float]:
    """In the order of the ids; NaN where the judge gave no label."""
    are_between, found = _scores_seen(judge) is None, []
    for row in filter(None, map(judge.verdict, sorted(judge.by_id))):
        if label := judge.label_of(row):
            # Another tool's `score` may be its confidence in the label.
            own = _own_score(row) if are_between and row.tags.get("signature") else None
            found.append(scores[label] if own is None else own)
        else:
            gaps["blank" if row.status == "scored" else row.status].append(row.id)
            found.append(nan)
    return found


def _human_scores(
    human: LabelSet, judge: LabelSet, scores: Mapping[str, float], gaps: _Gaps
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
            found[item] = fmean(scores[label] for label in leaders)
    return found


def _label_scores(
    human: LabelSet, judge: LabelSet, given: tuple[str, ...], criterion: Criterion | None
) -> tuple[dict[str, float], list[str]]:
    """What each label is worth, from 0 to 1, and notes.

    By the rubric; else by the verdicts' own scores; else in even steps along the scale.
    """
    if criterion is not None:
        declared = {judge.normalise(one): criterion.score_of(one) for one in criterion.labels}
        choose_scale(human, judge, tuple(declared))  # Refuses a label that the rubric lacks.
        return declared, []
    used, seen = human.labels | judge.labels, _scores_seen(judge)
    # Scores such as 0.83 stand for themselves, also against people's yes and no.
    fractions = {label: part for label in sorted(used) if (part := _fraction(label)) is not None}
    has_scale = given or any(row.scale for row in judge.rows)
    if not has_scale and used == fractions.keys() and not used <= _YES_NO.keys():
        return fractions, []
    # The two ways in which an answer is wrong both score 0, which even steps would not show.
    built_in = load_rubric("answer").criteria[0]
    answer = {label: built_in.score_of(label) for label in built_in.labels}
    if used | set(given) <= answer.keys() and (seen or {}).items() <= answer.items():
        return answer, []
    return _along_scale(choose_scale(human, judge, given), used, seen)


def _along_scale(
    scale: Scale, used: set[str], seen: dict[str, float] | None
) -> tuple[dict[str, float], list[str]]:
    are_between, seen, steps = seen is None, seen or {}, {}
    if scale.has_order and len(scale.labels) > 1:
        places = range(len(scale.labels))
        marks = list(map(float, scale.labels if scale.source == "numeric" else places))
        shares = ((mark - marks[0]) / (marks[-1] - marks[0]) for mark in marks)
        steps = dict(zip(scale.labels, shares, strict=True))
    fits = steps and all(abs(steps[label] - score) < 0.01 for label, score in seen.items())
    if fits and (not are_between or len(steps) == 2):
        ends = f"{scale.labels[0]} to {scale.labels[-1]}"
        note = f"The labels in use run from {ends}; if the scale is wider, give it with --scale."
        return steps, [note] if scale.source == "numeric" else []
    if used <= seen.keys():
        return {one: seen[one] for one in scale.labels if one in seen}, []
    if fits:
        note = "The labels are taken as evenly spaced; pass --rubric if it gives them scores."
        return steps, [note]
    raise InputError(
        f"cannot tell what score {listed(sorted(used - seen.keys()))} stands for",
        fix="pass the rubric with --rubric"
        + ("" if seen else ", or list the labels, worst first, with --scale"),
    )


def _scores_seen(judge: LabelSet) -> dict[str, float] | None:
    """The score that the verdicts give each label. None if they give one label several.

    Those are confidences, or the means of a panel or of `grade --weighted`, and not its worth.
    """
    seen: dict[str, float] = {}
    for row in judge.rows:
        score = _own_score(row) if row.label else None
        if score is not None and seen.setdefault(normal_form(row.label or ""), score) != score:
            return None
    # A renamed label no longer has the score that came with it.
    return {label: score for label, score in seen.items() if judge.normalise(label) == label}


def _own_score(row: Label) -> float | None:
    return _fraction(str(row.tags.get("score")))


def _fraction(text: str) -> float | None:
    return _YES_NO[text] if text in _YES_NO else as_fraction(text)
