"""The section of a `score` result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from personajudge.reconstruction.figures import RATES
from personajudge.reconstruction.results import (
    Agreement,
    RunScore,
    ScoredClaim,
    ScoredGold,
    ScoreResult,
)
from personajudge.report.page.excerpts import Excerpts
from personajudge.report.page.outcomes import GOLD, PREDICTED, TRUTH, WITHOUT_GOLD, Meaning, worded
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
from personajudge.report.score import share_counts
from personajudge.report.wording import counted, sentence, spelt

_QUESTION = "Was each person understood?"
_MEANINGS = {
    "f1": "Precision and recall in one figure.",
    "precision": "The share of predictions correct.",
    "recall": "The share of gold claims recovered.",
    "supported_precision": "The share of decided claims that are wholly true.",
    "pooled_recall": "The share of the true facts that all runs found between them.",
    **{key: TRUTH[kind].text for key, (kind,) in RATES.items()},
}
_RATES = "Each is a share of the decided claims, so lower is better."
_CITATIONS = {
    "unknown_message": "It cites a message that is not in the history.",
    "bad_quote": "It quotes words that are not in the message.",
    "not_backed": "The messages that it cites do not back it.",
    "failed": "Its citation could not be checked.",
}


def score_body(result: ScoreResult, excerpts: Excerpts) -> Body:
    runs, blocks = result.runs, blocks_of(result)
    found = {key: _plot(key, runs) for key in _MEANINGS if runs and runs[0].has(key)}
    rates = [found.pop(key) for key in RATES if key in found]
    plots = [*found.values(), *_agreement(result)]
    failure = f"{counted(result.failed, 'judgment')} failed. The first: {result.first_failure}"
    bands = [Band("", plots)]
    facts = []
    if runs:
        people = counted(len(runs[0].by_person), "person", "people")
        with_gold = runs[0].with_gold
        size = counted(runs[0].current_gold, "gold claim") if with_gold else "no gold"
        facts = [counted(len(runs), "run"), people, size]
        bands += [
            Band("False claims", rates, _RATES if rates else ""),
            Band("Outcomes", list(_tallies(runs)), "Choose a count to see its claims."),
            Band("Gold beside prediction" if with_gold else "Claims", [_claims(runs, excerpts)]),
            *stability_bands(runs),
            breakdowns(blocks),
        ]
    lead = next(iter(plots), None)
    return Body(
        [*bands, the_rest(blocks)], _QUESTION, facts, [failure] if result.failed else [], lead
    )


def _plot(key: str, runs: Sequence[RunScore]) -> Plot:
    def basis(run: RunScore) -> str:
        if key == "f1":
            return counted(len(run.by_person), "person", "people")
        if key in ("precision", "recall"):
            return f"{run.correct:,} of {run.current_gold if key == 'recall' else run.predicted:,}"
        return share_counts(run, key)

    figures = [
        Figure(
            _label(run, runs),
            getattr(run, key),
            run.intervals.get(key),
            basis(run),
            run.failed,
            run.bounds.get(key),
            run.reasons.get(key),
        )
        for run in runs
    ]
    leads = key == ("f1" if runs[0].with_gold else "supported_precision")
    cautions = dict.fromkeys(run.interval_note for run in runs if getattr(run, key) is not None)
    notes = [sentence(one) for one in cautions if one and leads]
    return Plot(spelt(key).capitalize(), _MEANINGS[key], figures, notes, key in RATES)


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
        meanings: Mapping[str, Meaning],
        counts: Sequence[dict[str, int]],
        prefix: str = "",
        facet: str = "Outcome",
    ) -> list[TallyRow]:
        return [
            TallyRow(
                Badge(kind, meaning.tone),
                meaning.text,
                [
                    Count(
                        own.get(kind, 0),
                        sum(own.values()),
                        {facet: prefix + kind, "Run": run.name},
                    )
                    for run, own in zip(runs, counts, strict=True)
                ],
            )
            for kind, meaning in meanings.items()
            if any(kind in own for own in counts)
        ]

    names = [_label(run, runs) for run in runs]
    outcomes = [run.outcomes for run in runs]
    if not runs[0].with_gold:
        yield Tally("Predictions", "", names, rows(WITHOUT_GOLD, outcomes))
        return
    yield Tally("Predictions", "", names, rows(PREDICTED, outcomes))
    yield Tally("Gold claims", "", names, rows(GOLD, [run.gold_outcomes for run in runs], "gold "))
    if truths := rows(TRUTH, [run.truths for run in runs], facet="Truth"):
        yield Tally("Truth of predictions", "Whether or not they match gold.", names, truths)


def _claims(runs: Sequence[RunScore], excerpts: Excerpts) -> Listing:
    with_gold = runs[0].with_gold
    listing = Listing("truths", ["Person", "Outcome", "Prediction"], worst_first=True)
    if with_gold:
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
                | _sides(gold, claim, excerpts, PREDICTED if with_gold else WITHOUT_GOLD),
                [
                    ("System", run.system),
                    ("Run", run.name),
                    ("Person", row.person),
                    *(("Outcome", one) for one in outcomes),
                    ("Truth", claim.truth if claim and with_gold else None),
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
    gold: ScoredGold | None,
    claim: ScoredClaim | None,
    excerpts: Excerpts,
    meanings: Mapping[str, Meaning],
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
        return {"gold": left, "badges": [badge], "claim": right, "failure": gold.failure}
    if left is None and claim.gold_value is not None:
        left = {"value": worded(claim.gold_value), "note": "Superseded."}
    badges = [Badge(claim.outcome, meanings[claim.outcome].tone)]
    if claim.truth and claim.truth not in (claim.outcome, "supported"):
        badges.append(Badge(claim.truth, TRUTH[claim.truth].tone))
    part = claim.part and f"The {claim.truth} part: “{claim.part}”."
    note = " ".join(filter(None, [part, _CITATIONS.get(claim.citation or "")])) or None
    return {
        "gold": left,
        "badges": badges,
        "claim": {"field": claim.field, "value": worded(claim.value), "note": note},
        "failure": claim.failure or (gold and gold.failure),
        "excerpts": excerpts.quoted([claim.quote], claim.person) if claim.quote else None,
    }
