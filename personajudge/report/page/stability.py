"""Fields by runs: which gold claims a system recovers always, now and then, or never."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from personajudge.reconstruction.figures import UNNAMED
from personajudge.reconstruction.results import RunScore, ScoredGold
from personajudge.report.page.outcomes import GOLD, worded
from personajudge.report.page.panels import Badge, Band, Count, Listing, Steadiness, SteadinessRow

_MOST_GROUPS = 24
_HOW_OFTEN = ("every run", "some runs", "no run")
_MEANING = (
    "Gold claims that some runs recover and others miss are noise. Those that no run recovers are "
    "steady errors, which more runs will not mend."
)

# One gold claim, as each run fared on it.
Across = Sequence[ScoredGold]


def stability_bands(all_runs: Sequence[RunScore]) -> Iterator[Band]:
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
        decided = [one for one in claims if all(each.outcome != "failed" for each in one)]
        chart = _chart(names, decided, len(by_id) - len(decided))
        yield Band(f"Stability across runs{of_system}", [chart], _MEANING)
        yield Band(
            f"Each gold claim{of_system}, run by run", [_listing(names, claims)], folded=True
        )


def _how_often(across: Across) -> str:
    found = [one.outcome == "recovered" for one in across]
    return _HOW_OFTEN[0 if all(found) else 1 if any(found) else 2]


def _chart(runs: Sequence[str], claims: Sequence[Across], undecided: int) -> Steadiness:
    def row(name: str, own: Sequence[Across]) -> SteadinessRow:
        often = [_how_often(across) for across in own]
        recovered = [sum(one[at].outcome == "recovered" for one in own) for at in range(len(runs))]
        return SteadinessRow(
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
    return Steadiness("Fields by runs", runs, [*rows, row("all", claims)], " ".join(notes))


def _listing(runs: Sequence[str], claims: Sequence[Across]) -> Listing:
    listing = Listing("runs", ["Person", "Gold", *runs])
    for across in claims:
        gold = across[0]
        is_known = all(one.outcome != "failed" for one in across)
        listing.add(
            {
                "person": gold.person,
                "gold": {"field": gold.field, "value": worded(gold.value)},
                "badges": [Badge(one.outcome, GOLD[one.outcome].tone) for one in across],
            },
            [
                ("Person", gold.person),
                ("Recovered in", _how_often(across) if is_known else "unknown"),
                ("Field group", gold.group),
            ],
        )
    return listing
