"""Assertions for a test suite. A miss is an AssertionError that lists the items behind it.

An undefined figure never passes, and nor do more failed judgments than `max_failed`.
A wrong argument is an InputError, so that a test which expects a miss does not pass on a typo.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, TypeVar

from personajudge.core.errors import InputError
from personajudge.core.stats.kappa import Weighting
from personajudge.judge.results import GradeResult
from personajudge.metaeval.audit.results import KAPPA_NAMES, AuditResult
from personajudge.reconstruction.figures import RATES, WITH_INTERVALS
from personajudge.reconstruction.results import ScoreResult
from personajudge.report import shortfalls
from personajudge.report.shortfalls import Measured

__all__ = ["assert_coverage", "assert_kappa", "assert_score"]

# pytest leaves the frames of this module out of a traceback.
__tracebackhide__ = True

T = TypeVar("T")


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
        found = [shortfalls.mean_score(result, criterion)]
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
        found = [shortfalls.run_figure(one, figure, result.runs, max_unverified) for one in runs]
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
    found = [shortfalls.kappa(name, one, kind, max_failed) for name, one in audits.items()]
    found += map(shortfalls.unjudged_criterion, () if criterion else result.unjudged_criteria)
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
        measure = shortfalls.gold_coverage if of == "gold" else shortfalls.judged_claims
        runs = _chosen("run", run, {one.name: one for one in result.runs})
        found = [measure(one) for one in runs.values()]
    elif isinstance(result, GradeResult):
        _refuse(result, of=None if of == "judgments" else of, run=run)
        names = list(_chosen("criterion", criterion, result.criteria))
        # A criterion that applies to no item has nothing that could fail.
        due = [name for name in names if result.criteria[name].coverage is not None] or names
        found = [shortfalls.judged_replies(result, name) for name in due]
    elif isinstance(result, AuditResult):
        _refuse(result, of=None if of == "judgments" else of, run=run)
        audits = _chosen("criterion", criterion, result.criteria)
        found = [shortfalls.judged_labels(name, one) for name, one in audits.items()]
        found += map(shortfalls.unjudged_criterion, () if criterion else result.unjudged_criteria)
    else:
        raise _wrong_result(result, "grade, score or audit")
    _assert(found, _number("at_least", at_least), lower_bound, max_failed=0)


def _number(name: str, value: object, lowest: int = 0) -> float:
    if not isinstance(value, int | float) or not lowest <= value <= 1:
        raise InputError(
            f"{name} cannot be {value!r}", fix=f"give a number from {lowest} to 1, such as 0.8"
        )
    return value


def _assert(found: Iterable[Measured], limit: float, lower_bound: bool, max_failed: int) -> None:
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
