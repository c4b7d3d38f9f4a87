"""Testing a whole rubric: a probe must score clearly below the reply that it replaces."""

from collections.abc import Sequence

from personajudge.core.records import Label, Verdict
from personajudge.judge.summary import ALONE, Graded, Tally
from personajudge.metaeval.labels import normal_form
from personajudge.metaeval.stress.probes import ORIGINAL, Judged, Probe, State
from personajudge.rubrics import Criterion, Rubric

CLEAR_FALL = 0.2
_LOW = 0.5


def scored_overall(probe: Probe, rows: Sequence[Label | Verdict], rubric: Rubric) -> Judged:
    """From its rows on the rubric's criteria, by the formula that `grade` uses."""
    by_id = {one.criterion: one for one in rows}
    verdicts = tuple(_as_verdict(probe, by_id.get(one.id), one) for one in rubric.criteria)
    overall = Tally(rubric, [Graded(probe.item, verdicts, ALONE)]).pooled().overall
    if overall.failed:
        reason = next(one.reason for one in verdicts if one.status == "failed")
        return Judged(probe, "failed", reason=reason)
    if overall.mean is None:
        return Judged(probe, "not_applicable")
    return Judged(probe, "accepted", score=overall.mean)


def _as_verdict(probe: Probe, row: Label | Verdict | None, criterion: Criterion) -> Verdict:
    if isinstance(row, Verdict):
        return row
    blank = Verdict(id=probe.item.id, criterion=criterion.id, status="not_applicable")
    if row is None or row.status == "not_applicable":
        return blank
    if (score := score_of(row.label or "", criterion)) is None:
        reason = f"The label on '{criterion.id}' is missing, or is none of its own."
        return blank.model_copy(update={"status": "failed", "reason": reason})
    return blank.model_copy(update={"status": "scored", "score": score})


def score_of(label: str, criterion: Criterion) -> float | None:
    scores = {normal_form(one): criterion.score_of(one) for one in criterion.labels}
    return scores.get(normal_form(label))


def against_originals(judged: Sequence[Judged]) -> list[Judged]:
    """The probes alone. One is accepted unless its score falls clearly."""
    originals = {one.probe.source: one for one in judged if one.probe.kind == ORIGINAL}
    return [
        _compared(one, originals[one.probe.source]) for one in judged if one.probe.kind != ORIGINAL
    ]


def _compared(probe: Judged, original: Judged) -> Judged:
    for one in (probe, original):
        if one.state in ("failed", "not_applicable"):
            return Judged(probe.probe, one.state, reason=one.reason)
    score, before = (
        float(one.state == "accepted") if one.score is None else one.score
        for one in (probe, original)
    )
    reason = f"It scores {score:.2f}, and the original {before:.2f}."
    if round(before - score, 9) >= CLEAR_FALL:
        return probe._replace(state="rejected", reason=reason)
    # An original that is as poor as the probe shows nothing of the judge.
    state: State = "not_applicable" if max(score, before) < _LOW else "accepted"
    return Judged(probe.probe, state, probe.label, reason)
