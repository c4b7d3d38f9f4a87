"""`correct`: a judge's mean, less the bias that people's labels reveal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isnan, nan
from statistics import fmean
from typing import get_args

from personajudge.core.errors import InputError
from personajudge.core.readers import LabelSource
from personajudge.core.readers.notices import listed
from personajudge.core.records import Label
from personajudge.core.signature import sign
from personajudge.core.stats.intervals import mean_estimate
from personajudge.core.stats.prediction_powered import prediction_powered_mean
from personajudge.metaeval.audit.clusters import Clusters, find_clusters
from personajudge.metaeval.audit.overlap import pair_criteria, require_a_shared_id
from personajudge.metaeval.audit.pairing import pair_items
from personajudge.metaeval.audit.renaming import apply_map, unify_binary
from personajudge.metaeval.audit.scales import parse_scale
from personajudge.metaeval.audit.sides import (
    UNNAMED,
    JudgeSource,
    Side,
    declared_labels,
    read_people,
    read_side,
)
from personajudge.metaeval.audit.weights import sampling_weights
from personajudge.metaeval.correct.label_scores import LabelScores, score_labels
from personajudge.metaeval.correct.results import CorrectResult, CriterionCorrection, Gap, Mean
from personajudge.rubrics import Criterion, Rubric, RubricSource, load_rubric

_Gaps = dict[Gap, list[str]]
# More are continuous scores, which stand for themselves.
_MOST_LABELS_LISTED = 11
_LOPSIDED = (
    "The judge scores the labelled items very unlike the rest, so they are hardly a random sample, "
    "and the estimate may be biased. Give each its inclusion_probability, or draw one with `label`."
)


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
    scales = declared_labels(given_scale, label_map, rules)
    verdicts = read_side(judge, "judge's", scales=scales)
    people = read_people(human, [verdicts], scales=scales)
    people, verdicts, notes = apply_map(people, verdicts, label_map or {})
    criteria = pair_criteria(people, verdicts).shared
    require_a_shared_id([(people, verdicts)])
    for side in (people, verdicts):
        if alone := sorted(side.criteria - criteria.keys()):
            notes.append(f"Not corrected, since only in {side.source}: {listed(alone)}.")
    signatures = _signature_ids(verdicts)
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


def _signature_ids(judge: Side) -> list[str]:
    signatures = (row.tags.get("signature") for row in judge.rows)
    return sorted({str(one["id"]) for one in signatures if isinstance(one, dict) and "id" in one})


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
    human: Side, judge: Side, scale: tuple[str, ...], declared: Criterion | None, asked: str | None
) -> CriterionCorrection:
    human, judge, scale, notes = unify_binary(human, judge, scale)
    scores = score_labels(human, judge, scale, declared)
    pair_items(human, judge)  # Refuses an item with two different verdicts.
    items = sorted(judge.by_id)
    gaps: _Gaps = {why: [] for why in get_args(Gap)}
    judged = [_judge_score(judge, item, scores, gaps) for item in items]
    labelled = _human_scores(human, judge, scores, gaps)
    stated = sampling_weights(human, list(labelled))
    weights = dict(zip(labelled, stated or [1.0] * len(labelled), strict=True))
    clusters = _clusters(human, judge, items, asked)
    found = prediction_powered_mean(
        judged,
        [labelled.get(item, nan) for item in items],
        [weights.get(item, 0.0) for item in items],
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
    if found.is_lopsided:
        notes.append(_LOPSIDED)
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
        weighted=stated is not None,
        cluster=clusters.column,
        clusters=found.clusters,
        ids={why: tuple(ids) for why, ids in gaps.items() if ids},
        notes=(*notes, *scores.notes, *clusters.notes),
        **{why: len(ids) for why, ids in gaps.items()},
    )


def _judge_score(judge: Side, item: str, scores: LabelScores, gaps: _Gaps) -> float:
    row = judge.by_id[item][0]
    if label := judge.label_of(row):
        return scores.of_verdict(row, label)
    gaps["blank" if row.status == "scored" else row.status].append(item)
    return nan


def _human_scores(human: Side, judge: Side, scores: LabelScores, gaps: _Gaps) -> dict[str, float]:
    """For the sampled items; NaN where most raters found the criterion not applicable."""
    found = {}
    for item, rows in sorted(human.by_id.items()):
        votes = Counter(label for row in rows if (label := human.label_of(row)))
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
            leaders = [label for label, count in votes.items() if count == max(votes.values())]
            gaps["ties"] += [item] * (len(leaders) > 1)
            found[item] = fmean(scores.of_label[label] for label in leaders)
    return found


def _clusters(human: Side, judge: Side, items: list[str], asked: str | None) -> Clusters:
    """Unlike an audit, this needs the clusters of the items that nobody labelled too."""
    unlabelled = [Label(id=item, label=None) for item in items if item not in human.by_id]
    try:
        return find_clusters(judge, replace(human, rows=[*human.rows, *unlabelled]), items, asked)
    except InputError as error:
        if error.file == human.source and error.row is None:
            error.file, error.fix = judge.source, f"give every verdict its {asked}"
        raise
