"""What each label is worth, from 0 to 1."""

from collections import defaultdict
from dataclasses import dataclass, replace

from personajudge.core.errors import InputError
from personajudge.core.readers.notices import listed
from personajudge.core.records import Label
from personajudge.metaeval.audit.renaming import AS_YES_NO
from personajudge.metaeval.audit.scales import Scale, choose_scale
from personajudge.metaeval.audit.sides import Side
from personajudge.metaeval.audit.spelling import as_fraction, normal_form
from personajudge.rubrics import Criterion, load_rubric

_YES_NO = {label: float(word == "yes") for label, word in AS_YES_NO.items()}


@dataclass(frozen=True)
class LabelScores:
    of_label: dict[str, float]
    notes: tuple[str, ...] = ()
    # `grade --weighted` and panels give scores that lie between the labels' own.
    has_scores_between: bool = False

    def of_verdict(self, row: Label, label: str) -> float:
        # Another tool's `score` may be its confidence in the label.
        own = _own_score(row) if self.has_scores_between and row.tags.get("signature") else None
        return self.of_label[label] if own is None else own


def score_labels(
    human: Side, judge: Side, given: tuple[str, ...], criterion: Criterion | None
) -> LabelScores:
    """By the rubric; else by the verdicts' own scores; else in even steps along the scale."""
    scores = _of_labels(human, judge, given, criterion)
    return replace(scores, has_scores_between=_has_scores_between(judge))


def _of_labels(
    human: Side, judge: Side, given: tuple[str, ...], criterion: Criterion | None
) -> LabelScores:
    if criterion is not None:
        declared = _declared(criterion, judge)
        choose_scale(human, judge, tuple(declared))  # Refuses a label that the rubric lacks.
        return LabelScores(declared)
    used = human.labels | judge.labels
    if not given and not any(row.scale for row in judge.rows) and _are_fractions(used):
        return LabelScores({label: _fraction(label) or 0.0 for label in sorted(used)})
    answer = _declared(load_rubric("answer").criteria[0], None)
    # Its two ways of being wrong both score 0, which even steps would not show.
    if used | set(given) <= answer.keys() and _seen_scores(judge).items() <= answer.items():
        return LabelScores(answer)
    return _along(choose_scale(human, judge, given), human, judge)


def _along(scale: Scale, human: Side, judge: Side) -> LabelScores:
    seen, used = _seen_scores(judge), human.labels | judge.labels
    steps = _steps(scale)
    fits = steps and all(abs(steps[label] - score) < 0.01 for label, score in seen.items())
    if fits and (not _has_scores_between(judge) or len(steps) == 2):
        return LabelScores(steps, _range_note(scale))
    if used <= seen.keys():
        return LabelScores({label: seen[label] for label in scale.labels if label in seen})
    if fits:
        note = "The labels are taken as evenly spaced; pass --rubric if it gives them scores."
        return LabelScores(steps, (note,))
    raise InputError(
        f"cannot tell what score {listed(sorted(used - seen.keys()))} stands for",
        fix="pass the rubric with --rubric"
        + ("" if seen else ", or list the labels, worst first, with --scale"),
    )


def _steps(scale: Scale) -> dict[str, float]:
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


def _declared(criterion: Criterion, spelt_by: Side | None) -> dict[str, float]:
    return {
        label if spelt_by is None else spelt_by.spell(label): criterion.score_of(label)
        for label in criterion.labels
    }


def _scores_by_label(judge: Side) -> dict[str, set[float]]:
    scores = defaultdict(set)
    for row in judge.rows:
        if row.label and (score := _own_score(row)) is not None:
            scores[normal_form(row.label)].add(score)
    return scores


def _has_scores_between(judge: Side) -> bool:
    return any(len(scores) > 1 for scores in _scores_by_label(judge).values())


def _seen_scores(judge: Side) -> dict[str, float]:
    """Nothing if one label has several scores, which are then confidences or weighted means."""
    if _has_scores_between(judge):
        return {}
    # A renamed label no longer has the score that came with it.
    found = _scores_by_label(judge).items()
    return {label: min(scores) for label, scores in found if judge.spell(label) == label}


def _own_score(row: Label) -> float | None:
    return _fraction(str(row.tags.get("score")))


def _are_fractions(labels: set[str]) -> bool:
    """Scores such as 0.83, which may stand against people's yes and no."""
    return all(_fraction(label) is not None for label in labels) and not labels <= _YES_NO.keys()


def _fraction(text: str) -> float | None:
    return _YES_NO[text] if text in _YES_NO else as_fraction(text)
