"""The functions' async forms: each runs the function itself, in a worker thread."""

from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from personajudge.core.running import run_in_worker
from personajudge.judge.grading import grade
from personajudge.judge.pairwise.judging import pairwise
from personajudge.metaeval.audit import audit
from personajudge.metaeval.compare import compare
from personajudge.metaeval.correct import correct
from personajudge.metaeval.fit import fit
from personajudge.metaeval.stress import stress
from personajudge.reconstruction.agents import reconstruct
from personajudge.reconstruction.scoring import score
from personajudge.suites.derive import derive

P = ParamSpec("P")
R = TypeVar("R")


def as_async(function: Callable[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    """The async form of any of this package's functions, such as a suite's `run`.

    It does not block the caller's loop. Cancelling it stops its requests and its embedded work,
    keeps in the cache what was answered, and leaves no part of a file.
    """

    @wraps(function)
    async def awaited(*args: P.args, **kwargs: P.kwargs) -> R:
        return await run_in_worker(partial(function, *args, **kwargs))

    awaited.__name__ = awaited.__qualname__ = f"{awaited.__name__}_async"
    awaited.__module__ = __name__
    return awaited


audit_async = as_async(audit)
compare_async = as_async(compare)
correct_async = as_async(correct)
derive_async = as_async(derive)
fit_async = as_async(fit)
grade_async = as_async(grade)
pairwise_async = as_async(pairwise)
reconstruct_async = as_async(reconstruct)
score_async = as_async(score)
stress_async = as_async(stress)
