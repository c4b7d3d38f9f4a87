"""The section of a `score` result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from personajudge.reconstruction.results import (
    Agreement,
    RunScore,
    ScoredClaim,
    ScoredGold,
    ScoreResult,
)
from personajudge.report.page.excerpts import Excerpts
from personajudge.report.page.outcomes import GOLD, PREDICTED, Meaning, worded
from personajudge.report.page.panels import (
    Badge,
    Band,
    Body,
    Count,
    Figure,
    Listing,
    Plot,
    Tally,
    TallyRow,
)
from personajudge.report.page.printed import breakdowns, the_rest
from personajudge.report.page.stability import stability_bands
from personajudge.report.printers import blocks_of
from personajudge.report.wording import counted, sentence

_QUESTION = "Was each person understood?"
_CITATIONS = {
    "unknown_message": "It cites a message that is not in the history.",
    "bad_quote": "It quotes words that are not in the message.",
    "not_backed": "The messages that it cites do not back it.",
    "failed": "Its citation could not be checked.",
}


def score_body(result: ScoreResult, excerpts: Excerpts) -> Body:
    runs, blocks = result.runs, blocks_of(result)
    plots = [*_against_gold(runs), *_agreement(result)]
    failure = f"{counted(result.failed, 'judgment')} failed. The first: {result.first_failure}"
    bands = [Band("", plots)]
    facts = []
    if runs:
        people = counted(len(runs[0].by_person), "person", "people")
        facts = [counted(len(runs), "run"), people, counted(runs[0].current_gold, "gold claim")]
        bands += [
            Band("Outcomes", list(_tallies(runs)), "Choose a count to see its claims."),
            Band("Gold beside prediction", [_claims(runs, excerpts)]),
            *stability_bands(runs),
            breakdowns(blocks),
        ]
    lead = next(iter(plots), None)
    return Body(
        [*bands, the_rest(blocks)], _QUESTION, facts, [failure] if result.failed else [], lead
    )


def _against_gold(runs: Sequence[RunScore]) -> Iterator[Plot]:
    def plot(title: str, key: str, meaning: str, bases: Sequence[str]) -> Plot:
        figures = [
            Figure(
                _label(run, runs),
                getattr(run, key),
                run.intervals.get(key),
                basis,
                run.failed,
                run.bounds.get(key),
                run.reasons.get(key),
            )
            for run, basis in zip(runs, bases, strict=True)
        ]
        return Plot(title, meaning, figures)

    if not runs:
        return
    people = [counted(len(run.by_person), "person", "people") for run in runs]
    cautions = dict.fromkeys(run.interval_note for run in runs if run.f1 is not None)
    f1 = plot("F1", "f1", "Precision and recall in one figure.", people)
    yield replace(f1, notes=[sentence(one) for one in cautions if one])
    predicted = [f"{run.correct:,} of {run.predicted:,}" for run in runs]
    yield plot("Precision", "precision", "The share of predictions correct.", predicted)
    gold = [f"{run.correct:,} of {run.current_gold:,}" for run in runs]
    yield plot("Recall", "recall", "The share of gold claims recovered.", gold)


def _label(run: RunScore, runs: Sequence[RunScore]) -> str:
    names_system = len({one.system for one in runs}) > 1 and not run.name.startswith(
        f"{run.system}/"
    )
    return f"{run.system}: {run.name}" if names_system else run.name


def _agreement(result: ScoreResult) -> Iterator[Plot]:
    if not result.agreement_pairs:
        return
    notes = []
    named = {
        counted(len(result.agreement_pairs), "pair"): Agreement(
            value=result.agreement,
            interval=result.agreement_interval,
            bounds=result.agreement_bounds,
            reason=result.agreement_reason,
        )
    }
    if result.agreement_between:
        named |= {f"within {system}": one for system, one in result.agreement_within.items()}
        named["between systems"] = result.agreement_between
    elif result.agreement is not None and result.agreement_pairs[1:]:
        ranked = sorted(result.agreement_pairs, key=lambda pair: pair.value or 0)
        named |= {", ".join(pair.runs): pair for pair in (ranked[-1], ranked[0])}
        notes = ["The mean, the closest pair and the farthest."]
    figures = [
        Figure(name, one.value, one.interval, bounds=one.bounds, reason=one.reason)
        for name, one in named.items()
    ]
    yield Plot("Agreement", "Mean F1 between runs, gold aside.", figures, notes)


def _tallies(runs: Sequence[RunScore]) -> Iterator[Tally]:
    def rows(
        meanings: Mapping[str, Meaning], prefix: str, counts: Sequence[dict[str, int]]
    ) -> list[TallyRow]:
        return [
            TallyRow(
                Badge(kind, meaning.tone),
                meaning.text,
                [
                    Count(
                        own.get(kind, 0),
                        sum(own.values()),
                        {"Outcome": prefix + kind, "Run": run.name},
                    )
                    for run, own in zip(runs, counts, strict=True)
                ],
            )
            for kind, meaning in meanings.items()
            if any(kind in own for own in counts)
        ]

    names = [_label(run, runs) for run in runs]
    yield Tally("Predictions", "", names, rows(PREDICTED, "", [run.outcomes for run in runs]))
    yield Tally("Gold claims", "", names, rows(GOLD, "gold ", [run.gold_outcomes for run in runs]))


def _claims(runs: Sequence[RunScore], excerpts: Excerpts) -> Listing:
    listing = Listing("claims", ["Person", "Gold", "Outcome", "Prediction"], worst_first=True)
    for run in runs:
        told: set[str] = set()
        for gold, claim in sorted(_pairs(run), key=lambda pair: _either(*pair).person or ""):
            row = _either(gold, claim)
            outcomes: list[str] = [claim.outcome] if claim else []
            if gold and gold.id not in told:
                told.add(gold.id)
                outcomes.append(f"gold {gold.outcome}")
            listing.add(
                {"person": row.person, "run": run.name if runs[1:] else None}
                | _sides(gold, claim, excerpts),
                [
                    ("System", run.system),
                    ("Run", run.name),
                    ("Person", row.person),
                    *(("Outcome", one) for one in outcomes),
                    ("Field group", row.group),
                    ("Layer", row.layer),
                ],
            )
    return listing


def _either(gold: ScoredGold | None, claim: ScoredClaim | None) -> ScoredGold | ScoredClaim:
    row = gold or claim
    assert row is not None
    return row


def _pairs(run: RunScore) -> Iterator[tuple[ScoredGold | None, ScoredClaim | None]]:
    """Every prediction once, beside the gold claim that it rests on; every gold claim too."""
    resting: dict[str | None, list[ScoredClaim]] = defaultdict(list)
    for claim in (*run.claims, *run.past):
        resting[claim.gold_id].append(claim)
    for gold in run.gold:
        own = sorted(resting.pop(gold.id, []), key=lambda claim: claim.id != gold.claim_id)
        if not own or own[0].id != gold.claim_id:
            yield gold, None
        yield from ((gold, claim) for claim in own)
    yield from ((None, claim) for claims in resting.values() for claim in claims)


def _sides(
    gold: ScoredGold | None, claim: ScoredClaim | None, excerpts: Excerpts
) -> dict[str, object]:
    left = gold and {"field": gold.field, "value": worded(gold.value)}
    if claim is None:
        assert gold is not None
        right = None
        if gold.claim_value is not None:
            right = {
                "value": worded(gold.claim_value),
                "note": "This prediction is counted in a row of its own.",
            }
        badge = Badge(gold.outcome, GOLD[gold.outcome].tone)
        return {"gold": left, "badge": badge, "claim": right, "failure": gold.failure}
    if left is None and claim.gold_value is not None:
        left = {"value": worded(claim.gold_value), "note": "Superseded."}
    note = _CITATIONS.get(claim.citation or "")
    return {
        "gold": left,
        "badge": Badge(claim.outcome, PREDICTED[claim.outcome].tone),
        "claim": {"field": claim.field, "value": worded(claim.value), "note": note},
        "failure": claim.failure or (gold and gold.failure),
        "excerpts": excerpts.quoted([claim.quote], claim.person) if claim.quote else None,
    }
