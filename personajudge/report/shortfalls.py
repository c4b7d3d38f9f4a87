"""Why a figure misses its limit, with the items that are to blame: a failed test's message."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from personajudge.core.records import Verdict
from personajudge.core.stats.intervals import Estimate, mean_estimate
from personajudge.judge.results import GradeResult
from personajudge.metaeval.audit.results import CriterionAudit
from personajudge.reconstruction.figures import RATES, SHARES, STATISTICS, counts_of
from personajudge.reconstruction.results import SOME_FAILED, RunScore, ScoredClaim, ScoredGold
from personajudge.report.terminal import clipped, printable, span

_ITEMS_SHOWN = 10
_LONGEST_TEXT = 200
_ROUNDING = 1e-9
_WORST_FIRST = (
    *("failed", "wrong", "stale", "invented", "misattributed", "missed"),
    *("extra", "unverified", "partial", "duplicate", "inferred", "supported", "recovered"),
)


class Offender(NamedTuple):
    id: str
    label: str
    reason: str | None = None
    quote: str | None = None


@dataclass(frozen=True)
class Measured:
    """`offenders`, worst first, may be only some of `offending`, and `failures` of `failed`.

    `worst_case` is the figure with what is `undecided` counted against it.
    """

    name: str
    estimate: Estimate
    n: int
    offenders: Sequence[Offender]
    failures: Sequence[Offender] = ()
    offending: int = 0
    failed: int = 0
    lower_is_better: bool = False
    undecided: str = ""
    allowance: str = "max_failed"
    worst_case: float | None = None

    def miss(self, limit: float, lower_bound: bool, max_failed: int) -> str | None:
        problem = self._problem(limit, lower_bound)
        failed = max(self.failed, len(self.failures))
        if problem is None and failed <= max_failed:
            return None
        value, interval, note = self.estimate.value, self.estimate.interval, self.estimate.note
        opening = f"{self.name} is {'undefined' if value is None else _beside(value, limit)}"
        if value is not None:
            opening += f" (95% interval {span(interval)}, n = {self.n})"
        lines = [f"{opening}, {problem or f'but {failed} judgment(s) failed'}."]
        lines += [f"Note: {note}."] if note else []
        if failed:
            lines.append(f"{failed} failed, and {max_failed} may:")
            lines += _listed(self.failures, failed)
        if problem and self.offenders:
            lines.append("Worst first:")
            lines += _listed(self.offenders, max(self.offending, len(self.offenders)))
        return "\n".join(map(printable, lines))

    def _problem(self, limit: float, lower_bound: bool) -> str | None:
        value, interval, worst = self.estimate.value, self.estimate.interval, self.worst_case
        sign, beyond, end = (
            (-1, "above", "upper") if self.lower_is_better else (1, "below", "lower")
        )

        def misses(found: float) -> bool:
            return sign * (limit - found) > _ROUNDING

        if value is None or (lower_bound and interval is None):
            return f"so it cannot be shown to {'stay within' if sign < 0 else 'reach'} {limit:g}"
        if lower_bound and interval and misses(edge := interval[self.lower_is_better]):
            return f"and its {end} bound, {_beside(edge, limit)}, is {beyond} {limit:g}"
        if misses(value):
            return f"which is {beyond} {limit:g}"
        if worst is not None and misses(worst):
            return (
                f"but with {self.undecided} it may be {_beside(worst, limit)}, {beyond} {limit:g}; "
                f"{self.allowance} can allow for them"
            )
        return None


def mean_score(result: GradeResult, criterion: str | None) -> Measured:
    name = f"The mean of '{criterion}'" if criterion else "The overall score"
    summary = result.criteria.get(criterion) if criterion else result.overall
    if summary is None:
        return Measured(name, Estimate(None, note="a dry run judges nothing"), 0, [])
    rows = [one for one in result.verdicts if criterion in (None, one.criterion)]
    low = [one for one in rows if one.score is not None and one.score < 1]
    low.sort(key=lambda one: (one.score, -(one.confidence or 0)))
    failures = [_of_verdict(one) for one in rows if one.status == "failed"] + [
        Offender(one.id, f"{one.criterion}: the vote of {vote.judge} failed", vote.reason)
        for one in rows
        for vote in one.votes
        if vote.status == "failed" and one.status != "failed"
    ]
    estimate = Estimate(summary.mean, summary.interval, summary.reason or summary.interval_note)
    offenders = [_of_verdict(one) for one in low]
    # A result that was read from its JSON has the count, and no verdicts.
    failed = summary.failed if criterion else result.failed
    return Measured(name, estimate, summary.n, offenders, failures, failed=failed)


def run_figure(
    run: RunScore, figure: str, runs: Sequence[RunScore], max_unverified: float
) -> Measured:
    if figure not in STATISTICS:
        return _truth_figure(
            run, figure, runs if figure == "pooled_recall" else [run], max_unverified
        )
    claims = [one for one in run.claims if one.outcome != "correct" and figure != "recall"]
    gold = [one for one in run.gold if one.outcome != "recovered" and figure != "precision"]
    rows: list[ScoredClaim | ScoredGold] = [*claims, *gold]
    note = run.reasons.get(figure) or run.interval_note
    counts = {"precision": run.predicted, "recall": run.current_gold}
    return Measured(
        f"The {figure} of '{run.name}'",
        Estimate(getattr(run, figure), run.intervals.get(figure), note),
        counts.get(figure, run.predicted + run.current_gold),
        _of_claims([one for one in rows if not _has_failed(one)]),
        _of_claims([one for one in _rows(run) if _has_failed(one)]),
    )


def _truth_figure(
    run: RunScore, figure: str, runs: Sequence[RunScore], max_unverified: float
) -> Measured:
    """`runs` are those whose claims move the figure."""
    is_rate = figure in RATES
    unverified = [one for own in runs for one in own.claims if one.truth == "unverified"]
    false = [one for one in run.claims if one.error and figure in SHARES]
    blamed = [one for one in false if not is_rate or one.truth in RATES[figure]]
    bounds = run.bounds.get(figure)
    if len(unverified) <= max_unverified * sum(n for own in runs for n in own.truths.values()):
        unverified, bounds = [], None
    return Measured(
        f"The {figure} of '{run.name}'",
        Estimate(
            getattr(run, figure),
            run.intervals.get(figure),
            run.reasons.get(figure) or run.interval_note,
        ),
        counts_of(run, figure)[0][1] if run.with_truths else run.predicted,
        _of_claims([*blamed, *(unverified if bounds else ())]),
        _of_claims([one for one in _rows(run) if _has_failed(one)]),
        lower_is_better=is_rate,
        undecided=f"{len(unverified)} unverified claim(s)",
        allowance="max_unverified",
        worst_case=bounds[is_rate] if bounds else None,
    )


def kappa(criterion: str, audit: CriterionAudit, kind: str, max_failed: int) -> Measured:
    offenders = [
        Offender(
            one.id,
            f"the judge said {one.judge}, the labels {one.human}",
            one.reason,
            one.quotes[0].text if one.quotes else None,
        )
        for one in audit.disagreements
    ]
    differing = audit.n - sum(row[at] for at, row in enumerate(audit.confusion))
    name = f"The {kind.replace('_', ' ')} of '{criterion}'"
    is_allowed = audit.missing_verdicts + audit.not_applicable <= max_failed
    return Measured(
        name,
        audit.estimate(kind),
        audit.n,
        offenders,
        _unjudged(audit),
        differing,
        undecided=f"{audit.not_applicable} labelled item(s) that the judge found not applicable",
        worst_case=None if is_allowed or not audit.not_applicable else audit.worst_case.get(kind),
    )


def unjudged_criterion(criterion: str) -> Measured:
    note = "it is labelled, and the judge has no verdict on it; `criterion` can name another"
    return Measured(f"The figure of '{criterion}'", Estimate(None, note=note), 0, [])


def gold_coverage(run: RunScore) -> Measured:
    judged = [one for one in run.gold if one.coverage is not None]
    estimate = Estimate(None, note=run.reasons.get("coverage"))
    if run.coverage is not None:
        halves = [(one.coverage or 0) / 2 for one in judged]
        estimate = _mean(halves, [one.person for one in judged])
    short = sorted((one for one in judged if one.coverage != 2), key=lambda one: one.coverage or 0)
    return Measured(
        f"The coverage of gold by '{run.name}'",
        estimate,
        len(judged),
        [_of_claim(one)._replace(label=f"coverage {one.coverage} of 2") for one in short],
        _of_claims([one for one in run.gold if one.coverage is None]),
    )


def judged_replies(result: GradeResult, criterion: str) -> Measured:
    rows = [one for one in result.verdicts if one.criterion == criterion]
    due = [one for one in rows if one.status != "not_applicable"]
    failed = [_of_verdict(one) for one in due if one.status == "failed"]
    return _judged(criterion, [(one.status == "scored", one.person) for one in due], failed)


def judged_claims(run: RunScore) -> Measured:
    rows = _rows(run)
    failed = _of_claims([one for one in rows if _has_failed(one)])
    return _judged(run.name, [(not _has_failed(one), one.person) for one in rows], failed)


def judged_labels(criterion: str, audit: CriterionAudit) -> Measured:
    judged = [True] * (audit.n + audit.ties) + [False] * audit.missing_verdicts
    return _judged(criterion, [(one, None) for one in judged], _unjudged(audit))


def _judged(
    part: str, rows: Sequence[tuple[bool, str | None]], failed: Sequence[Offender]
) -> Measured:
    estimate = _mean([float(judged) for judged, _ in rows], [person for _, person in rows])
    name = f"The share of judgments of '{part}' that did not fail"
    return Measured(name, estimate, len(rows), failed)


def _mean(values: Sequence[float], people: Sequence[str | None]) -> Estimate:
    if not values:
        return Estimate(None, note="there was nothing to judge")
    return mean_estimate(values, people if len(set(people)) > 1 else None)


def _unjudged(audit: CriterionAudit) -> list[Offender]:
    return [
        Offender(id, cause.replace("_", " "))
        for cause, ids in audit.left_out.items()
        if cause in ("missing_from_judge", "failed", "blank")
        for id in ids
    ]


def _rows(run: RunScore) -> list[ScoredClaim | ScoredGold]:
    return [*run.claims, *run.past, *run.gold]


def _has_failed(row: ScoredClaim | ScoredGold) -> bool:
    return row.failure is not None or row.outcome == "failed"


def _of_verdict(verdict: Verdict) -> Offender:
    label = verdict.label or f"failed ({verdict.failure})"
    quote = verdict.quotes[0].text if verdict.quotes else None
    return Offender(verdict.id, f"{verdict.criterion}: {label}", verdict.reason, quote)


def _of_claims(rows: Sequence[ScoredClaim | ScoredGold]) -> list[Offender]:
    places = {outcome: at for at, outcome in enumerate(_WORST_FIRST)}
    return sorted(map(_of_claim, rows), key=lambda one: places.get(one.label.split()[-1], 0))


def _of_claim(row: ScoredClaim | ScoredGold) -> Offender:
    if isinstance(row, ScoredGold):
        side, other, opposite, quote = "gold", "predicted", row.claim_value, None
    else:
        side, other, opposite, quote = "predicted", "gold", row.gold_value, row.quote
    said = [f"{side} {row.field} = {row.value}" if row.field else f"{side} {row.value}"]
    said += [] if opposite is None else [f"{other} {opposite}"]
    label: str = row.outcome
    if isinstance(row, ScoredClaim) and row.truth not in (None, "supported", "inferred", label):
        label += f" but {row.truth}"
    said += [f"the part: {row.part}"] if isinstance(row, ScoredClaim) and row.part else []
    said += [row.failure or SOME_FAILED] if _has_failed(row) else []
    name = f"{row.id} ({row.person})" if row.person else row.id
    return Offender(name, label, "; ".join(said), quote.text if quote else None)


def _listed(offenders: Sequence[Offender], total: int) -> list[str]:
    lines = []
    for one in offenders[:_ITEMS_SHOWN]:
        lines.append(f"  {clipped(one.id, _LONGEST_TEXT)}  {clipped(one.label, _LONGEST_TEXT)}")
        lines += [f"      {clipped(one.reason, _LONGEST_TEXT)}"] if one.reason else []
        lines += [f'      "{clipped(one.quote, _LONGEST_TEXT)}"'] if one.quote else []
    more = total - min(len(offenders), _ITEMS_SHOWN)
    return lines + ([f"  ... and {more} more"] if more else [])


def _beside(value: float, limit: float) -> str:
    """With enough digits that a near miss does not read as the limit itself."""
    is_near_miss = (
        abs(value - limit) > _ROUNDING and (round(value, 3) - limit) * (value - limit) <= 0
    )
    return f"{value:.9g}" if is_near_miss else f"{value:.3f}"
