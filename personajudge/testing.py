"""Assertions for a test suite. A miss is an AssertionError that lists the items behind it.

An undefined figure never passes, and nor do more failed judgments than `max_failed`.
A wrong argument is an InputError, so that a test which expects a miss does not pass on a typo.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from personajudge.core.errors import InputError
from personajudge.core.records import Verdict
from personajudge.core.stats.agreement import Weighting
from personajudge.core.stats.intervals import Estimate, mean_estimate
from personajudge.judge.results import GradeResult
from personajudge.metaeval.audit.results import (
    KAPPA_NAMES,
    AuditResult,
    CriterionAudit,
    Disagreement,
)
from personajudge.reconstruction.figures import RATES, SHARES, STATISTICS, WITH_INTERVALS, counts_of
from personajudge.reconstruction.results import (
    SOME_FAILED,
    RunScore,
    ScoredClaim,
    ScoredGold,
    ScoreResult,
)
from personajudge.report.formatting import INTERVAL, clipped, printable, span
from personajudge.report.views.score import estimate_of

__all__ = ["assert_coverage", "assert_kappa", "assert_score"]

# pytest leaves the frames of this module out of a traceback.
__tracebackhide__ = True

T = TypeVar("T")
_Claim = ScoredClaim | ScoredGold

_ITEMS_SHOWN = 10
_LONGEST_TEXT = 200
_ROUNDING = 1e-9
_WORST_FIRST = (
    *("failed", "wrong", "stale", "invented", "misattributed", "missed"),
    *("extra", "unverified", "partial", "duplicate", "inferred", "supported", "recovered"),
)


class _Offender(NamedTuple):
    """An item or a claim that a miss lists."""

    id: str
    label: str
    reason: str | None = None
    quote: str | None = None


@dataclass(frozen=True)
class _Measured:
    """A figure to test against a limit, with the rows that pull it down.

    `offenders`, worst first, may be only some of `offending`, and `failures` of `failed`.
    `worst_case` is the figure with what is `undecided` counted against it.
    """

    name: str
    estimate: Estimate
    n: int
    offenders: Sequence[_Offender]
    failures: Sequence[_Offender] = ()
    offending: int = 0
    failed: int = 0
    lower_is_better: bool = False
    undecided: str = ""
    allowance: str = "max_failed"
    worst_case: float | None = None

    def miss(self, limit: float, lower_bound: bool, max_failed: int) -> str | None:
        """The message of the failed assertion, or None if it passes."""
        problem = self._problem(limit, lower_bound)
        failed = max(self.failed, len(self.failures))
        if problem is None and failed <= max_failed:
            return None
        value, interval, note = self.estimate.value, self.estimate.interval, self.estimate.note
        opening = f"{self.name} is {'undefined' if value is None else _beside(value, limit)}"
        if value is not None:
            opening += f" ({INTERVAL} {span(interval)}, n = {self.n})"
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


def assert_score(
    result: GradeResult | ScoreResult,
    at_least: float | None = None,
    *,
    at_most: float | None = None,
    criterion: str | None = None,
    figure: str | None = None,
    run: str | None = None,
    lower_bound: bool = False,
    max_failed: int = 0,
    max_unverified: float = 0,
) -> None:
    """Assert a minimum mean for `grade`; for `score`, a minimum figure or a maximum rate.

    Args:
        result: What `grade` or `score` returned.
        at_least: The lowest value that passes, from 0 to 1.
        at_most: For a rate of false claims, in place of `at_least`: the highest that passes.
        criterion: For `grade`, one criterion. By default the overall score.
        figure: For `score`: `f1`, `precision`, `recall`, `supported_precision`, `pooled_recall`,
            `invented_rate`, `misattributed_rate`, `stale_rate` or `wrong_rate`. By default `f1`,
            and without gold `supported_precision`.
        run: For `score`, one run's name. By default every run must pass.
        lower_bound: Test the worse end of the 95% interval, in place of the figure.
        max_failed: How many judgments may have failed.
        max_unverified: The share of claims that may be unverified. With more, they all count
            against any figure that rests on the history.
    """
    if isinstance(result, GradeResult):
        _refuse(
            result, figure=figure, run=run, at_most=at_most, max_unverified=max_unverified or None
        )
        _chosen("criterion", criterion, result.criteria)
        found = [_mean_score(result, criterion)]
    elif isinstance(result, ScoreResult):
        _refuse(result, criterion=criterion)
        _chosen("figure", figure, dict.fromkeys(WITH_INTERVALS))
        runs = _chosen("run", run, {one.name: one for one in result.runs}).values()
        figure = figure or ("f1" if all(one.with_gold for one in runs) else "supported_precision")
        if (at_least if figure in RATES else at_most) is not None:
            raise InputError(
                f"{'lower' if figure in RATES else 'higher'} is better for {figure}",
                fix=f"give at_most for {', '.join(RATES)}, and at_least for any other figure",
            )
        _number("max_unverified", max_unverified)
        found = [_run_figure(one, figure, result.runs, max_unverified) for one in runs]
    else:
        raise _wrong_result(result, "grade or score")
    limit = _number("at_most", at_most) if figure in RATES else _number("at_least", at_least)
    _assert(found, limit, lower_bound, max_failed)


def assert_kappa(
    result: AuditResult,
    at_least: float,
    *,
    criterion: str | None = None,
    weighting: Weighting | None = None,
    lower_bound: bool = False,
    max_failed: int = 0,
) -> None:
    """Assert a minimum kappa between a judge and people.

    Args:
        result: What `audit` returned.
        at_least: The lowest value that passes, from -1 to 1.
        criterion: One criterion. By default every criterion must pass.
        weighting: `plain`, `linear` or `quadratic`. By default the audit's.
        lower_bound: Test the lower end of the 95% interval, in place of the figure.
        max_failed: How many labelled items of a criterion may lack a verdict.
    """
    if not isinstance(result, AuditResult):
        raise _wrong_result(result, "audit")
    _chosen("weighting", weighting, dict.fromkeys(KAPPA_NAMES))
    kind = KAPPA_NAMES[weighting or result.weighting]
    audits = _chosen("criterion", criterion, result.criteria)
    found = [_kappa(name, one, kind, max_failed) for name, one in audits.items()]
    found += map(_unjudged_criterion, () if criterion else result.unjudged_criteria)
    _assert(found, _number("at_least", at_least, lowest=-1), lower_bound, max_failed)


def assert_coverage(
    result: GradeResult | ScoreResult | AuditResult,
    at_least: float,
    *,
    of: Literal["judgments", "gold"] | None = None,
    criterion: str | None = None,
    run: str | None = None,
    lower_bound: bool = False,
) -> None:
    """Assert a minimum share of judgments that did not fail, or a minimum coverage of gold.

    Args:
        result: What `grade`, `score` or `audit` returned.
        at_least: The lowest value that passes, from 0 to 1.
        of: `judgments` is the share that did not fail. `gold` is how much of the gold claims
            a run states. A result of `score` has both, so there it must be given.
        criterion: For `grade` and `audit`, one criterion. By default each must pass.
        run: For `score`, one run's name. By default each must pass.
        lower_bound: Test the lower end of the 95% interval, in place of the figure.
    """
    if isinstance(result, ScoreResult):
        _refuse(result, criterion=criterion)
        if of not in ("judgments", "gold"):
            raise InputError(
                "a result of `score` has two kinds of coverage",
                fix='give of="gold" for how much of gold a run states, '
                'or of="judgments" for the share of judgments that did not fail',
            )
        measure = _gold_coverage if of == "gold" else _judged_claims
        runs = _chosen("run", run, {one.name: one for one in result.runs})
        found = [measure(one) for one in runs.values()]
    elif isinstance(result, GradeResult):
        _refuse(result, of=None if of == "judgments" else of, run=run)
        names = list(_chosen("criterion", criterion, result.criteria))
        # A criterion that applies to no item has nothing that could fail.
        due = [name for name in names if result.criteria[name].coverage is not None] or names
        found = [_judged_replies(result, name) for name in due]
    elif isinstance(result, AuditResult):
        _refuse(result, of=None if of == "judgments" else of, run=run)
        audits = _chosen("criterion", criterion, result.criteria)
        found = [_judged_labels(name, one) for name, one in audits.items()]
        found += map(_unjudged_criterion, () if criterion else result.unjudged_criteria)
    else:
        raise _wrong_result(result, "grade, score or audit")
    _assert(found, _number("at_least", at_least), lower_bound, max_failed=0)


def _number(name: str, value: object, lowest: int = 0) -> float:
    if not isinstance(value, int | float) or not lowest <= value <= 1:
        raise InputError(
            f"{name} cannot be {value!r}", fix=f"give a number from {lowest} to 1, such as 0.8"
        )
    return value


def _assert(found: Iterable[_Measured], limit: float, lower_bound: bool, max_failed: int) -> None:
    misses = [one.miss(limit, lower_bound, max_failed) for one in found]
    if not misses:
        raise AssertionError(
            "nothing was measured: this is a dry run, or was scored without gold or a history"
        )
    if any(misses):
        raise AssertionError("\n\n".join(filter(None, misses)))


def _chosen(what: str, name: str | None, named: Mapping[str, T]) -> Mapping[str, T]:
    if name is None or not named:
        return named
    if name not in named:
        raise InputError(
            f"there is no {what} {name!r}", fix=f"give one of {', '.join(map(repr, named))}"
        )
    return {name: named[name]}


def _refuse(result: object, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(
                f"{name}={value!r} does not apply to a {type(result).__name__}", fix="leave it out"
            )


def _wrong_result(result: object, functions: str) -> InputError:
    return InputError(
        f"cannot check a {type(result).__name__}", fix=f"pass what {functions} returned"
    )


def _mean_score(result: GradeResult, criterion: str | None) -> _Measured:
    name = f"The mean of '{criterion}'" if criterion else "The overall score"
    summary = result.criteria.get(criterion) if criterion else result.overall
    if summary is None:
        return _Measured(name, Estimate(None, note="a dry run judges nothing"), 0, [])
    if criterion is None and result.overall_lacks:
        return _Measured(name, Estimate(None, note=result.overall_lacks), 0, [])
    rows = [one for one in result.verdicts if criterion in (None, one.criterion)]
    low = [one for one in rows if one.score is not None and one.score < 1]
    low.sort(key=lambda one: (one.score, -(one.confidence or 0)))
    failures = [_of_verdict(one) for one in rows if one.status == "failed"] + [
        _Offender(one.id, f"{one.criterion}: the vote of {vote.judge} failed", vote.reason)
        for one in rows
        for vote in one.votes
        if vote.status == "failed" and one.status != "failed"
    ]
    offenders = [_of_verdict(one) for one in low]
    # A result that was read from its JSON has the count, and no verdicts.
    failed = summary.failed if criterion else result.failed
    return _Measured(name, summary.estimate, summary.n, offenders, failures, failed=failed)


def _run_figure(
    run: RunScore, figure: str, runs: Sequence[RunScore], max_unverified: float
) -> _Measured:
    name, estimate = f"The {figure} of '{run.name}'", estimate_of(run, figure)
    # A gold claim that only waits on a failed prediction is no further failure.
    failures = _of_claims(one for one in _rows(run) if one.failure)
    measured = partial(_Measured, name, estimate, failures=failures)
    if figure in STATISTICS:
        claims = [one for one in run.claims if one.outcome != "correct" and figure != "recall"]
        gold = [one for one in run.gold if one.outcome != "recovered" and figure != "precision"]
        rows: list[_Claim] = [*claims, *gold]
        counts = {"precision": run.predicted, "recall": run.current_gold}
        n = counts.get(figure, run.predicted + run.current_gold)
        return measured(n, _of_claims(one for one in rows if not _has_failed(one)))

    is_rate = figure in RATES
    # Every run's claims move the pooled recall.
    pool = runs if figure == "pooled_recall" else [run]
    unverified = [one for own in pool for one in own.claims if one.truth == "unverified"]
    is_allowed = len(unverified) <= max_unverified * sum(sum(own.truths.values()) for own in pool)
    bounds = None if is_allowed else run.bounds.get(figure)
    false = [one for one in run.claims if one.error and figure in SHARES]
    blamed = [one for one in false if not is_rate or one.truth in RATES[figure]]
    return measured(
        counts_of(run, figure)[0][1] if run.with_truths else run.predicted,
        _of_claims([*blamed, *(unverified if bounds else ())]),
        lower_is_better=is_rate,
        undecided=f"{len(unverified)} unverified claim(s)",
        allowance="max_unverified",
        worst_case=bounds[is_rate] if bounds else None,
    )


def _kappa(criterion: str, audit: CriterionAudit, kind: str, max_failed: int) -> _Measured:
    offenders = [
        _Offender(one.id, f"the judge said {one.judge}, the labels {one.human}", *_grounds(one))
        for one in audit.disagreements
    ]
    differing = audit.n - sum(row[at] for at, row in enumerate(audit.confusion))
    name = f"The {kind.replace('_', ' ')} of '{criterion}'"
    is_allowed = audit.missing_verdicts + audit.not_applicable <= max_failed
    return _Measured(
        name,
        audit.estimate(kind),
        audit.n,
        offenders,
        _unjudged(audit),
        differing,
        undecided=f"{audit.not_applicable} labelled item(s) that the judge found not applicable",
        worst_case=None if is_allowed or not audit.not_applicable else audit.worst_case.get(kind),
    )


def _unjudged_criterion(criterion: str) -> _Measured:
    note = "it is labelled, and the judge has no verdict on it; `criterion` can name another"
    return _Measured(f"The figure of '{criterion}'", Estimate(None, note=note), 0, [])


def _gold_coverage(run: RunScore) -> _Measured:
    judged = [one for one in run.gold if one.coverage is not None]
    estimate = Estimate(None, note=run.reasons.get("coverage"))
    if run.coverage is not None:
        halves = [(one.coverage or 0) / 2 for one in judged]
        estimate = _mean(halves, [one.person for one in judged])
    short = sorted((one for one in judged if one.coverage != 2), key=lambda one: one.coverage or 0)
    return _Measured(
        f"The coverage of gold by '{run.name}'",
        estimate,
        len(judged),
        [_of_claim(one)._replace(label=f"coverage {one.coverage} of 2") for one in short],
        _of_claims([one for one in run.gold if one.coverage is None]),
    )


def _judged_replies(result: GradeResult, criterion: str) -> _Measured:
    rows = [one for one in result.verdicts if one.criterion == criterion]
    due = [one for one in rows if one.status != "not_applicable"]
    failed = [_of_verdict(one) for one in due if one.status == "failed"]
    return _judged(criterion, [(one.status == "scored", one.person) for one in due], failed)


def _judged_claims(run: RunScore) -> _Measured:
    judged = [(not _has_failed(one), one.person) for one in _rows(run)]
    return _judged(run.name, judged, _of_claims(filter(_has_failed, _rows(run))))


def _judged_labels(criterion: str, audit: CriterionAudit) -> _Measured:
    judged = [True] * (audit.n + audit.ties) + [False] * audit.missing_verdicts
    return _judged(criterion, [(one, None) for one in judged], _unjudged(audit))


def _judged(
    part: str, rows: Sequence[tuple[bool, str | None]], failed: Sequence[_Offender]
) -> _Measured:
    estimate = _mean([float(judged) for judged, _ in rows], [person for _, person in rows])
    name = f"The share of judgments of '{part}' that did not fail"
    return _Measured(name, estimate, len(rows), failed)


def _mean(values: Sequence[float], people: Sequence[str | None]) -> Estimate:
    clusters = people if len(set(people)) > 1 else None
    return mean_estimate(values, clusters, if_empty="there was nothing to judge")


def _unjudged(audit: CriterionAudit) -> list[_Offender]:
    return [
        _Offender(id, cause.replace("_", " "))
        for cause, ids in audit.left_out.items()
        if cause in ("missing_from_judge", "failed", "blank")
        for id in ids
    ]


def _rows(run: RunScore) -> list[_Claim]:
    return [*run.claims, *run.past, *run.gold]


def _has_failed(row: _Claim) -> bool:
    return row.failure is not None or row.outcome == "failed"


def _of_verdict(verdict: Verdict) -> _Offender:
    label = verdict.label or f"failed ({verdict.failure})"
    return _Offender(verdict.id, f"{verdict.criterion}: {label}", *_grounds(verdict))


def _grounds(row: Verdict | Disagreement) -> tuple[str | None, str | None]:
    return row.reason, row.quotes[0].text if row.quotes else None


def _of_claims(rows: Iterable[_Claim]) -> list[_Offender]:
    places = {outcome: at for at, outcome in enumerate(_WORST_FIRST)}
    return sorted(map(_of_claim, rows), key=lambda one: places.get(one.label.split()[-1], 0))


def _of_claim(row: _Claim) -> _Offender:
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
    return _Offender(name, label, "; ".join(said), quote.text if quote else None)


def _listed(offenders: Sequence[_Offender], total: int) -> list[str]:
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
