"""A score result, put together again from the decisions that `score --out` wrote."""

from collections.abc import Sequence

from personajudge.core.records import Verdict
from personajudge.reconstruction.export import runs_of
from personajudge.reconstruction.results import ScoreResult
from personajudge.report.from_verdicts import NO_USAGE, UNSIGNED

_PARTLY_KNOWN = (
    "A verdict file holds no layers, citations or agreement between runs, and any gold claims are "
    "told partial or wrong by their predictions' outcomes. The result of score --json has all."
)


def score_of(verdicts: Sequence[Verdict], file: str | None) -> ScoreResult:
    runs = runs_of(verdicts, file)
    failures = [failure for run in runs for failure in run.failures]
    return ScoreResult(
        runs=runs,
        agreement=None,
        agreement_interval=None,
        agreement_bounds=None,
        agreement_reason="a verdict file does not hold it",
        agreement_pairs=(),
        agreement_within={},
        agreement_between=None,
        stability=(),
        failed=len(failures),
        first_failure=next(iter(failures), None),
        warnings=(_PARTLY_KNOWN,),
        usage=NO_USAGE,
        signature=UNSIGNED | verdicts[0].signature,
    )
