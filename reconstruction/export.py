"""The decisions of `score` as verdict rows, so that `audit` can check them, and back again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from personajudge.core.errors import InputError
from personajudge.core.records import Tags, Verdict
from personajudge.core.signature import Signature, checksum
from personajudge.core.support import TRUE
from personajudge.reconstruction.figures import grouped, pool_of, run_score
from personajudge.reconstruction.outcomes import GoldOutcome
from personajudge.reconstruction.results import (
    SOME_FAILED,
    Figures,
    RunScore,
    ScoredClaim,
    ScoredGold,
    ScoreResult,
)

CRITERIA = ("outcome", "truth", "coverage")
# Worst first, as a scale is.
TRUTHS = ("invented", "misattributed", "wrong", "stale", "unverified", "inferred", "supported")


def as_verdicts(result: ScoreResult) -> Iterator[Verdict]:
    """Each prediction's `outcome` with gold and `truth` with a history; each gold `coverage`."""
    for run in result.runs:
        for one in _decisions(run, result.signature):
            yield one.model_copy(update={"checksum": checksum(vars(one))})


def _decisions(run: RunScore, signature: Signature) -> Iterator[Verdict]:
    of_run: Tags = {"system": run.system, "run": run.name} if run.system else {"run": run.name}

    def verdict(row: ScoredClaim | ScoredGold, failed: bool, tags: Tags, **cells: Any) -> Verdict:
        if failed:
            cells |= {"label": None, "score": None, "reason": row.failure or SOME_FAILED}
        side = "gold:" if isinstance(row, ScoredGold) else ""
        return Verdict(
            id=f"{run.name}:{side}{row.id}",
            status="failed" if failed else "scored" if cells["label"] else "not_applicable",
            quotes=(row.quote,) if isinstance(row, ScoredClaim) and row.quote else (),
            person=row.person,
            tags=of_run | {"field": row.field, "value": row.value, "group": row.group} | tags,
            signature=signature,
            **cells,
        )

    if not (run.claims or run.past or run.gold):
        # With no row at all, a run would drop out of the file, and out of any gate on it.
        yield Verdict(
            id=f"{run.name}:",
            criterion="truth",
            status="not_applicable",
            reason="nothing was predicted",
            tags=of_run,
            signature=signature,
        )
    for claim in (*run.claims, *run.past):
        if run.with_gold:
            yield verdict(
                claim,
                claim.undecided,
                {"gold_value": claim.gold_value},
                criterion="outcome",
                label=claim.outcome,
                score=float(claim.outcome in ("correct", "past")),
            )
        if run.with_truths:
            # Where a failure left no pool, the facts are incomplete, and must not make one later.
            fact = claim.fact if run.pooled_facts else None
            yield verdict(
                claim,
                claim.needs_truth and claim.truth is None,
                {"outcome": claim.outcome, "part": claim.part, "fact": fact},
                criterion="truth",
                label=claim.truth,
                score=None if claim.truth in (None, "unverified") else float(claim.truth in TRUE),
                scale=TRUTHS,
            )
    for gold in run.gold:
        yield verdict(
            gold,
            gold.coverage is None,
            {"claim_value": gold.claim_value},
            criterion="coverage",
            label=str(gold.coverage),
            score=(gold.coverage or 0) / 2,
            scale=("0", "1", "2"),
        )


def is_on_a_prediction(row: Verdict) -> bool:
    return row.criterion != "coverage" and not row.id.endswith(":")


def runs_of(verdicts: Sequence[Verdict], file: str | None) -> tuple[RunScore, ...]:
    """The runs that `as_verdicts` wrote, less their layers and citations."""
    by_run = defaultdict(list)
    for verdict in verdicts:
        by_run[str(verdict.tags.get("run"))].append(verdict)
    try:
        sides = [_sides(rows) for rows in by_run.values()]
    except ValidationError as error:
        raise InputError(
            "these are not the verdicts that `score --out` wrote",
            file=file,
            field=str(error.errors()[0]["loc"][0]),
            fix="write them again, or give the result of `score --json`",
        ) from None
    signature = verdicts[0].signature
    with_history, with_gold = bool(signature.get("with_history")), signature.get("with_gold")
    # The signatures of files without truths do not say whether there was gold: there always was.
    with_truths = with_history and with_gold is not None
    pool = pool_of([claims for claims, _ in sides])
    runs = []
    for (name, rows), (claims, gold) in zip(by_run.items(), sides, strict=True):
        system = str(rows[0].tags.get("system") or "") or None
        # Whether gold has superseded claims is not known; assuming so gives the wider bounds.
        run = run_score(
            name, system, claims, gold, 1, with_truths, pool, with_gold=with_gold is not False
        )
        run = run.model_copy(update={"citations": None})
        runs.append(_supported_by_outcome(run) if with_history and not with_truths else run)
    return tuple(runs)


def _supported_by_outcome(run: RunScore) -> RunScore:
    """In a file without truths, supported precision is the share that is correct or supported."""

    def figure(part: Figures, claims: Sequence[ScoredClaim]) -> dict[str, Any]:
        key = "supported_precision"
        reasons = {name: why for name, why in part.reasons.items() if name != key}
        if part.precision is None:
            return {"reasons": reasons | {key: reasons["precision"]}}
        true = sum(one.outcome in ("correct", "supported") for one in claims)
        return {key: true / len(claims), "reasons": reasons}

    update = figure(run, run.claims)
    for by in ("person", "layer", "group"):
        claims = grouped(run.claims, by)
        update[f"by_{by}"] = {
            name: part.model_copy(update=figure(part, claims[name]))
            for name, part in getattr(run, f"by_{by}").items()
        }
    return run.model_copy(update=update)


def _sides(verdicts: Sequence[Verdict]) -> tuple[list[ScoredClaim], list[ScoredGold]]:
    by_id: dict[str, dict[str, Verdict]] = defaultdict(dict)
    for row in filter(is_on_a_prediction, verdicts):
        by_id[row.id][row.criterion] = row
    claims = [_claim(rows) for rows in by_id.values()]
    gold = _gold([one for one in verdicts if one.criterion == "coverage"], claims)
    paired = {one.claim_id: one.id for one in gold if one.outcome == "recovered"}
    by_value = {(one.person, one.value): one.id for one in gold}
    for at, one in enumerate(claims):
        if one.gold_value is not None:
            gold_id = paired.get(one.id) or by_value.get((one.person, one.gold_value))
            claims[at] = one.model_copy(update={"gold_id": gold_id})
    return claims, gold


def _claim(rows: dict[str, Verdict]) -> ScoredClaim:
    first, truth = rows.get("outcome") or next(iter(rows.values())), rows.get("truth")
    cells = _shared(first) | {
        # An extra whose truth failed has no label, yet is known not to be in gold.
        "outcome": first.label or (truth.tags.get("outcome") if truth else "failed"),
        "gold_value": first.tags.get("gold_value"),
        "quote": next(iter(first.quotes), None),
    }
    if truth:
        cells |= {key: truth.tags.get(key) for key in ("part", "fact")}
        cells |= {"truth": truth.label, "failure": cells["failure"] or _shared(truth)["failure"]}
    return ScoredClaim.model_validate(cells)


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
    # A row that only waits on another's failure is not one more.
    failed = verdict.status == "failed" and verdict.reason != SOME_FAILED
    return {
        "id": verdict.id.rpartition(":")[2],
        "person": verdict.person,
        "layer": None,
        "failure": (verdict.reason or "failed") if failed else None,
        **{key: verdict.tags.get(key) for key in ("field", "value", "group")},
    }
