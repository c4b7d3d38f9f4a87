"""A score result, put together again from the decisions that `score --out` wrote."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from personajudge.core.errors import InputError
from personajudge.core.records import Verdict
from personajudge.reconstruction.figures import run_score
from personajudge.reconstruction.outcomes import GoldOutcome
from personajudge.reconstruction.results import RunScore, ScoredClaim, ScoredGold, ScoreResult
from personajudge.report.from_verdicts import NO_USAGE, UNSIGNED

_PARTLY_KNOWN = (
    "A verdict file holds no layers, citations or agreement between runs, and its gold claims are "
    "told partial or wrong by their predictions' outcomes. The result of score --json has all."
)


def score_of(verdicts: Sequence[Verdict], file: str | None) -> ScoreResult:
    by_run = defaultdict(list)
    for verdict in verdicts:
        by_run[str(verdict.tags.get("run"))].append(verdict)
    try:
        runs = tuple(_run(name, rows) for name, rows in by_run.items())
    except ValidationError as error:
        raise InputError(
            "these are not the verdicts that `score --out` wrote",
            file=file,
            field=str(error.errors()[0]["loc"][0]),
            fix="write them again, or give the result of `score --json`",
        ) from None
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


def _run(name: str, verdicts: Sequence[Verdict]) -> RunScore:
    gold_rows = [one for one in verdicts if one.criterion == "coverage"]
    claims = [
        ScoredClaim.model_validate(
            _shared(one)
            | {"outcome": one.label or "failed", "gold_value": one.tags.get("gold_value")}
            | {"quote": next(iter(one.quotes), None)}
        )
        for one in verdicts
        if one.criterion != "coverage"
    ]
    gold = _gold(gold_rows, claims)
    paired = {one.claim_id: one.id for one in gold if one.outcome == "recovered"}
    by_value = {(one.person, one.value): one.id for one in gold}
    claims = [
        one.model_copy(
            update={"gold_id": paired.get(one.id) or by_value.get((one.person, one.gold_value))}
        )
        if one.gold_value is not None
        else one
        for one in claims
    ]
    system = verdicts[0].tags.get("system")
    with_history = bool(verdicts[0].signature.get("with_history"))
    # Whether gold has superseded claims is not known; assuming so gives the wider bounds.
    run = run_score(name, str(system) if system else None, claims, gold, 1, with_history)
    return run.model_copy(update={"citations": None})


def _gold(rows: Sequence[Verdict], claims: Sequence[ScoredClaim]) -> list[ScoredGold]:
    """A row names its prediction by value. A correct one recovers one gold claim, and no more."""
    by_value: dict[tuple[object, ...], ScoredClaim] = {}
    unpaired: dict[tuple[object, ...], list[ScoredClaim]] = defaultdict(list)
    for one in claims:
        by_value.setdefault((one.person, repr(one.value)), one)
        if one.outcome == "correct":
            unpaired[one.person, repr(one.value), repr(one.gold_value)].append(one)
    undecided = {one.person for one in claims if one.outcome == "failed"}
    gold = []
    for row in rows:
        key = (row.person, repr(row.tags.get("claim_value")))
        claim = by_value.get(key)
        outcome: GoldOutcome
        if waiting := unpaired[*key, repr(row.tags.get("value"))]:
            outcome, claim = "recovered", waiting.pop(0)
        elif claim is None:
            outcome = "failed" if row.person in undecided else "missed"
        else:
            outcome = "wrong" if claim.outcome in ("wrong", "stale") else "partial"
        basis = {"claim_id": claim.id, "claim_value": claim.value} if claim else {}
        found = {"outcome": outcome, "coverage": row.label}
        gold.append(ScoredGold.model_validate(_shared(row) | found | basis))
    return gold


def _shared(verdict: Verdict) -> dict[str, Any]:
    return {
        "id": verdict.id.rpartition(":")[2],
        "person": verdict.person,
        "layer": None,
        "failure": (verdict.reason or "failed") if verdict.status == "failed" else None,
        **{key: verdict.tags.get(key) for key in ("field", "value", "group")},
    }
