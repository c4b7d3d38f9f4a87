"""The section of a `score` result: figures, outcomes, claims, and stability across runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from personajudge.reconstruction.figures import RATES, UNNAMED
from personajudge.reconstruction.results import RunScore, ScoredClaim, ScoredGold, ScoreResult
from personajudge.report.blocks import Plot, Point
from personajudge.report.formatting import counted, key_in_words, sentence
from personajudge.report.kinds import blocks_of
from personajudge.report.page.excerpts import Excerpts
from personajudge.report.page.panels import (
    Badge,
    Band,
    Body,
    Count,
    Listing,
    Stability,
    StabilityRow,
    Tally,
    TallyRow,
    Tone,
    closing_bands,
    value_text,
)
from personajudge.report.views.score import (
    agreement_points,
    estimate_of,
    headline_key,
    interval_notes,
    share_counts,
)

# Each outcome's tone, and what it means.
_Meanings = dict[str, tuple[Tone, str]]

_TRUTH: _Meanings = {
    "supported": ("good", "The person said it of themselves."),
    "inferred": ("good", "Never stated, but the history shows it."),
    "unverified": ("none", "This engine cannot tell. It counts neither way."),
    "stale": ("bad", "Was true once, but is given as current."),
    "wrong": ("bad", "The person said otherwise."),
    "misattributed": ("bad", "The assistant's words, or another's fact."),
    "invented": ("bad", "The history gives it no basis."),
}
_PREDICTED: _Meanings = {
    "correct": ("good", "States a current gold claim."),
    "partial": ("part", "Vaguer than a gold claim, or a part of it."),
    "supported": ("extra", "Not in gold, but the person did say it."),
    "inferred": ("extra", "Not in gold, but the history shows it."),
    "unverified": ("none", "Not in gold, and this engine cannot tell."),
    "wrong": ("bad", "Conflicts with gold, or with the person's words."),
    "stale": _TRUTH["stale"],
    "misattributed": _TRUTH["misattributed"],
    "invented": ("bad", "Not in gold, and not found in the history."),
    "extra": ("extra", "Not in gold, and not traced in a history."),
    "duplicate": ("none", "Repeats a claim already counted."),
    "past": ("none", "Rightly marked as past. It costs nothing."),
    "failed": ("failed", "Could not be judged. It is never a score."),
}
_WITHOUT_GOLD: _Meanings = {
    **_TRUTH,
    "extra": ("failed", "Could not be traced in the history."),
    **{kind: _PREDICTED[kind] for kind in ("duplicate", "past", "failed")},
}
_GOLD: _Meanings = {
    "recovered": ("good", "A correct prediction states it."),
    "partial": ("part", "Stated only in part."),
    "wrong": ("bad", "A wrong or stale prediction took its place."),
    "missed": ("none", "No prediction states it."),
    "failed": ("failed", "Unknown, since a judgment failed."),
}
_FIGURES = {
    "f1": "Precision and recall in one figure.",
    "precision": "The share of predictions correct.",
    "recall": "The share of gold claims recovered.",
    "supported_precision": "The share of decided claims that are wholly true.",
    "pooled_recall": "The share of the true facts that all runs found between them.",
    **{key: _TRUTH[kind][1] for key, (kind,) in RATES.items()},
}
_RATES = "Each is a share of the decided claims, so lower is better."
_CITATIONS = {
    "unknown_message": "It cites a message that is not in the history.",
    "bad_quote": "It quotes words that are not in the message.",
    "not_backed": "The messages that it cites do not back it.",
    "failed": "Its citation could not be checked.",
}
_QUESTION = "Was each person understood?"
_MOST_GROUPS = 24
_HOW_OFTEN = ("every run", "some runs", "no run")
_STABILITY = (
    "Gold claims that some runs recover and others miss are noise. Those that no run recovers are "
    "steady errors, which more runs will not mend."
)

# One gold claim, as each run fared on it.
_AcrossRuns = Sequence[ScoredGold]


def score_body(result: ScoreResult, excerpts: Excerpts) -> Body:
    runs = result.runs
    found = {key: _plot(key, runs) for key in _FIGURES if runs and runs[0].has(key)}
    rates = [found.pop(key) for key in RATES if key in found]
    plots = [*found.values(), *_agreement(result)]
    bands, facts = [Band("", plots)], []
    if runs:
        people = counted(len(runs[0].by_person), "person", "people")
        with_gold = runs[0].with_gold
        size = counted(runs[0].current_gold, "gold claim") if with_gold else "no gold"
        facts = [counted(len(runs), "run"), people, size]
        bands += [
            Band("False claims", rates, _RATES if rates else ""),
            Band("Outcomes", list(_tallies(runs)), "Choose a count to see its claims."),
            Band("Gold beside prediction" if with_gold else "Claims", [_claims(runs, excerpts)]),
            *_stability_bands(runs),
        ]
    bands += closing_bands(blocks_of(result))
    failure = f"{counted(result.failed, 'judgment')} failed. The first: {result.first_failure}"
    return Body(
        bands, _QUESTION, facts, [failure] if result.failed else [], next(iter(plots), None)
    )


def _plot(key: str, runs: Sequence[RunScore]) -> Plot:
    def basis(run: RunScore) -> str:
        if key == "f1":
            return counted(len(run.by_person), "person", "people")
        if key in ("precision", "recall"):
            return f"{run.correct:,} of {run.current_gold if key == 'recall' else run.predicted:,}"
        return share_counts(run, key)

    point = partial(Point, lower_is_better=key in RATES)
    points = [point(_label(run, runs), estimate_of(run, key), basis=basis(run)) for run in runs]
    notes = [sentence(one) for one in interval_notes(runs, key) if key == headline_key(runs)]
    return Plot(key_in_words(key).capitalize(), points, meaning=_FIGURES[key], notes=notes)


def _label(run: RunScore, runs: Sequence[RunScore]) -> str:
    if len({one.system for one in runs}) == 1 or run.name.startswith(f"{run.system}/"):
        return run.name
    return f"{run.system}: {run.name}"


def _agreement(result: ScoreResult) -> Iterator[Plot]:
    pairs = result.agreement_pairs
    if not pairs:
        return
    points, notes = agreement_points(result, counted(len(pairs), "pair")), []
    if not result.agreement_between and result.agreement is not None and pairs[1:]:
        farthest, *_, closest = sorted(pairs, key=lambda pair: pair.value or 0)
        points += [Point(", ".join(pair.runs), pair.estimate) for pair in (closest, farthest)]
        notes = ["The mean, the closest pair and the farthest."]
    yield Plot("Agreement", points, meaning="Mean F1 between runs, gold aside.", notes=notes)


def _tallies(runs: Sequence[RunScore]) -> Iterator[Tally]:
    def rows(
        meanings: _Meanings, counts: list[dict[str, int]], prefix: str = "", facet: str = "Outcome"
    ) -> Iterator[TallyRow]:
        for kind, (tone, meaning) in meanings.items():
            cells = [
                Count(own.get(kind, 0), sum(own.values()), {facet: prefix + kind, "Run": run.name})
                for run, own in zip(runs, counts, strict=True)
            ]
            if any(kind in own for own in counts):
                yield TallyRow(Badge(kind, tone), meaning, cells)

    names = [_label(run, runs) for run in runs]
    meanings = _PREDICTED if runs[0].with_gold else _WITHOUT_GOLD
    yield Tally("Predictions", "", names, [*rows(meanings, [run.outcomes for run in runs])])
    if not runs[0].with_gold:
        return
    gold = [run.gold_outcomes for run in runs]
    yield Tally("Gold claims", "", names, [*rows(_GOLD, gold, "gold ")])
    if truths := [*rows(_TRUTH, [run.truths for run in runs], facet="Truth")]:
        yield Tally("Truth of predictions", "Whether or not they match gold.", names, truths)


def _claims(runs: Sequence[RunScore], excerpts: Excerpts) -> Listing:
    with_gold = runs[0].with_gold
    listing = Listing("truths", ["Person", "Outcome", "Prediction"], worst_first=True)
    if with_gold:
        listing = Listing("claims", ["Person", "Gold", "Outcome", "Prediction"], worst_first=True)
    for run in runs:
        counted_gold: set[str] = set()
        for row, claim in sorted(_pairs(run), key=lambda pair: pair[0].person or ""):
            gold = row if isinstance(row, ScoredGold) else None
            outcomes: list[str] = [claim.outcome] if claim else []
            if gold and gold.id not in counted_gold:
                counted_gold.add(gold.id)
                outcomes.append(f"gold {gold.outcome}")
            listing.add(
                {"person": row.person, "run": run.name if runs[1:] else None}
                | _sides(gold, claim, excerpts, _PREDICTED if with_gold else _WITHOUT_GOLD),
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


def _pairs(run: RunScore) -> Iterator[tuple[ScoredGold | ScoredClaim, ScoredClaim | None]]:
    """Every prediction once, after the gold claim that it rests on or else itself; all gold too."""
    resting: dict[str | None, list[ScoredClaim]] = defaultdict(list)
    for claim in (*run.claims, *run.past):
        resting[claim.gold_id].append(claim)
    for gold in run.gold:
        own = sorted(resting.pop(gold.id, []), key=lambda claim: claim.id != gold.claim_id)
        if not own or own[0].id != gold.claim_id:
            yield gold, None
        yield from ((gold, claim) for claim in own)
    yield from ((claim, claim) for claims in resting.values() for claim in claims)


def _sides(
    gold: ScoredGold | None, claim: ScoredClaim | None, excerpts: Excerpts, meanings: _Meanings
) -> dict[str, object]:
    left = gold and {"field": gold.field, "value": value_text(gold.value)}
    if claim is None:
        assert gold is not None
        note = "This prediction is counted in a row of its own."
        stated = gold.claim_value
        right = None if stated is None else {"value": value_text(stated), "note": note}
        badge = _badge(gold.outcome, _GOLD)
        return {"gold": left, "badges": [badge], "claim": right, "failure": gold.failure}
    if left is None and claim.gold_value is not None:
        left = {"value": value_text(claim.gold_value), "note": "Superseded."}
    badges = [_badge(claim.outcome, meanings)]
    if claim.truth and claim.truth not in (claim.outcome, "supported"):
        badges.append(_badge(claim.truth, _TRUTH))
    part = claim.part and f"The {claim.truth} part: “{claim.part}”."
    note = " ".join(filter(None, [part, _CITATIONS.get(claim.citation or "")]))
    return {
        "gold": left,
        "badges": badges,
        "claim": {"field": claim.field, "value": value_text(claim.value), "note": note or None},
        "failure": claim.failure or (gold and gold.failure),
        "excerpts": excerpts.quoted([claim.quote], claim.person) if claim.quote else None,
    }


def _badge(outcome: str, meanings: _Meanings) -> Badge:
    return Badge(outcome, meanings[outcome][0])


def _stability_bands(all_runs: Sequence[RunScore]) -> Iterator[Band]:
    systems = defaultdict(list)
    for run in all_runs:
        systems[run.system].append(run)
    for system, runs in systems.items():
        if len(runs) < 2 or not runs[0].with_gold:
            continue
        of_system = f" of {system}" if len(systems) > 1 and system else ""
        names = [run.name for run in runs]
        by_id = defaultdict(list)
        for run in runs:
            for one in run.gold:
                by_id[one.id].append(one)
        claims = [across for across in by_id.values() if len(across) == len(runs)]
        decided = [one for one in claims if _how_often(one) in _HOW_OFTEN]
        chart = _stability(names, decided, len(by_id) - len(decided))
        yield Band(f"Stability across runs{of_system}", [chart], _STABILITY)
        yield Band(
            f"Each gold claim{of_system}, run by run", [_run_by_run(names, claims)], folded=True
        )


def _how_often(across: _AcrossRuns) -> str:
    if any(one.outcome == "failed" for one in across):
        return "unknown"
    found = [one.outcome == "recovered" for one in across]
    return _HOW_OFTEN[0 if all(found) else 1 if any(found) else 2]


def _stability(runs: Sequence[str], claims: Sequence[_AcrossRuns], undecided: int) -> Stability:
    def row(name: str, own: Sequence[_AcrossRuns]) -> StabilityRow:
        often = [_how_often(across) for across in own]
        recovered = [sum(one[at].outcome == "recovered" for one in own) for at in range(len(runs))]
        return StabilityRow(
            name,
            [Count(n, len(own)) for n in recovered],
            [Count(often.count(kind), len(own)) for kind in _HOW_OFTEN],
        )

    groups = defaultdict(list)
    for across in claims:
        groups[across[0].group or UNNAMED].append(across)
    largest = sorted(groups, key=lambda name: -len(groups[name]))[:_MOST_GROUPS]
    rows = [row(name, groups[name]) for name in largest] if len(groups) > 1 else []
    rows.sort(key=lambda one: (-one.split[0].share, one.split[2].share, one.group))
    notes = []
    if len(groups) > _MOST_GROUPS:
        notes.append(f"The largest {_MOST_GROUPS} of {len(groups):,} groups.")
    if undecided:
        notes.append(f"Left out, as not judged in every run: {undecided:,}.")
    return Stability("Fields by runs", runs, [*rows, row("all", claims)], " ".join(notes))


def _run_by_run(runs: Sequence[str], claims: Sequence[_AcrossRuns]) -> Listing:
    listing = Listing("runs", ["Person", "Gold", *runs])
    for across in claims:
        gold = across[0]
        side = {"field": gold.field, "value": value_text(gold.value)}
        badges = [_badge(one.outcome, _GOLD) for one in across]
        often = _how_often(across)
        listing.add(
            {"person": gold.person, "gold": side, "badges": badges},
            [("Person", gold.person), ("Recovered in", often), ("Field group", gold.group)],
        )
    return listing
