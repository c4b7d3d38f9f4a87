"""Systems' figures of `score` against the baseline's, person by person."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.stats.intervals import Floats, mean_of_sums
from personajudge.core.stats.paired import paired_difference
from personajudge.metaeval.compare.results import Change, Changed, Comparison, left_out_as, tallied
from personajudge.metaeval.compare.systems import ScoredRun, System, chosen_criteria
from personajudge.reconstruction.figures import RATES, SHARES, STATISTICS, UNNAMED, WITH_INTERVALS
from personajudge.reconstruction.results import Row, ScoredClaim, ScoredGold

# Counts are in the order that the statistics read them. Those of a share are the claims that it
# counts, the decided ones and the unverified ones.
_CORRECT, _PREDICTED, _GOLD = range(3)
_DENOMINATORS = {"recall": [_GOLD], "f1": [_PREDICTED, _GOLD]}


@dataclass
class _Person:
    """One person's rows in all the runs of a system.

    `traced` has the claims that need a truth, for each run that has any. `found` has each fact of
    the pool once for each run, and whether the run states it.
    """

    runs: int
    predictions: list[ScoredClaim] = field(default_factory=list)
    gold: dict[str, list[ScoredGold]] = field(default_factory=dict)
    traced: dict[int, list[ScoredClaim]] = field(default_factory=dict)
    found: list[tuple[ScoredClaim, bool]] = field(default_factory=list)

    @property
    def claims(self) -> list[ScoredClaim]:
        return [one for run in self.traced.values() for one in run]

    @property
    def untraced(self) -> int:
        return sum(one.truth is None for one in self.claims)

    @property
    def failed(self) -> int:
        return sum(one.outcome == "failed" for one in self.predictions)

    @property
    def is_in_every_run(self) -> bool:
        return all(len(rows) == self.runs for rows in self.gold.values())

    def counts(self, figure: str) -> dict[str, Floats]:
        """For each field group, the mean counts of a run."""
        rows: list[tuple[Row, tuple[int, int, int]]]
        if figure in STATISTICS:
            rows = [(one, (one.outcome == "correct", 1, 0)) for one in self.predictions]
            rows += [(own[0], (0, 0, self.runs)) for own in self.gold.values()]
        elif figure in SHARES:
            rows = [(one, (0, 0, 1)) for one in self.claims if one.truth == "unverified"]
            decided = [one for one in self.claims if one.truth not in (None, "unverified")]
            rows += [(one, (one.truth in SHARES[figure], 1, 0)) for one in decided]
        else:
            rows = [(one, (is_found, 1, 0)) for one, is_found in self.found]
        counts: dict[str, Floats] = defaultdict(lambda: np.zeros(3))
        for row, own in rows:
            counts[row.group or UNNAMED] += own
        return {group: sums / self.runs for group, sums in counts.items()}

    def total(self, figure: str = "f1") -> Floats:
        return sum(self.counts(figure).values(), np.zeros(3))


_Pairs = Mapping[str, tuple[_Person, _Person]]


def compare_reconstructions(
    systems: Sequence[System], wanted: Sequence[str], cluster: str | None
) -> tuple[list[Comparison], list[str]]:
    if cluster not in (None, "person", "group"):
        raise InputError(
            f"reconstructions cannot be clustered by '{cluster}'",
            fix="give --cluster person, or group for the first part of the field",
        )
    figures, notes = _figures(systems, wanted)
    baseline = _people(systems[0].scored)
    comparisons = []
    for system in systems[1:]:
        own = _people(system.scored)
        both = f"{systems[0].name} and {system.name}"
        if STATISTICS.keys() & figures and _gold_ids(baseline).isdisjoint(_gold_ids(own)):
            raise InputError(
                f"{both} have no gold claim in common", fix="score them against the same gold"
            )
        if baseline and own and baseline.keys().isdisjoint(own):
            raise InputError(f"{both} have no person in common", fix="score the same people")
        pairs = {
            name: (baseline.get(name) or _Person(1), own.get(name) or _Person(1))
            for name in sorted(baseline | own)
        }
        column = cluster or ("group" if len(pairs) == 1 else "person")
        if column != (cluster or "person"):
            notes.append("There is one person, so intervals hold for this person only.")
        count = len(figures) * (len(systems) - 1)
        changes = {name: _change(name, pairs, column, count) for name in figures}
        changed = [one for pair in pairs.values() for one in _gold_changed(*pair)]
        changed += [one for pair in pairs.values() for one in _truth_changed(*pair)]
        comparisons.append(Comparison.of(system.name, changes, changed))
    return comparisons, notes


def _figures(systems: Sequence[System], wanted: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those of the baseline, so that one which a system lacks is missing and not skipped."""
    first, *others = (run for system in systems for run in system.scored)
    offered = [key for key in WITH_INTERVALS if first.score.has(key)]
    if not first.score.with_truths:
        offered = [key for key in offered if key in STATISTICS]
    if "pooled_recall" not in (*offered, *wanted) or all(one.pool is first.pool for one in others):
        return chosen_criteria(offered, wanted), []
    problem = "results that were scored apart have different pools of facts"
    fix = "score them together, as SYSTEM=RUN"
    if "pooled_recall" in wanted:
        raise InputError(f"cannot compare pooled_recall: {problem}", fix=fix)
    offered.remove("pooled_recall")
    notes = [] if wanted else [f"pooled_recall is not compared: {problem}. For it, {fix}."]
    return chosen_criteria(offered, wanted), notes


def _people(runs: Sequence[ScoredRun]) -> dict[str, _Person]:
    people: dict[str, _Person] = defaultdict(lambda: _Person(len(runs)))
    for at, (run, pool) in enumerate(runs):
        for claim in run.claims:
            person = people[claim.person or UNNAMED]
            person.predictions.append(claim)
            if run.with_truths and claim.needs_truth:
                person.traced.setdefault(at, []).append(claim)
        for gold in run.gold:
            people[gold.person or UNNAMED].gold.setdefault(gold.id, []).append(gold)
        facts = {claim.fact for claim in run.claims}
        for claim in pool:
            people[claim.person or UNNAMED].found.append((claim, claim.fact in facts))
    return dict(people)


def _gold_ids(people: Mapping[str, _Person]) -> set[str]:
    return {one for person in people.values() for one in person.gold}


def _why_left_out(figure: str, before: _Person, after: _Person) -> str | None:
    if figure == "pooled_recall":
        return None
    if figure in SHARES:
        missing = [len(one.traced) < one.runs for one in (before, after)]
        failed = [before.untraced, after.untraced]
    elif before.gold.keys() != after.gold.keys() and before.gold and after.gold:
        return "different_gold"
    else:
        missing = [
            bool(other.gold and not one.gold) or not one.is_in_every_run
            for one, other in ((before, after), (after, before))
        ]
        failed = [before.failed, after.failed]
    return left_out_as(missing=missing, failed=failed)


def _change(figure: str, pairs: _Pairs, column: str, comparisons: int) -> Change:
    statistic = STATISTICS.get(figure, mean_of_sums)
    clusters: dict[str, Floats] = defaultdict(lambda: np.zeros((2, 3)))
    left_out = defaultdict(list)
    for name, pair in pairs.items():
        if why := _why_left_out(figure, *pair):
            left_out[why].append(name)
            continue
        for side, person in enumerate(pair):
            for group, counts in person.counts(figure).items():
                clusters[name if column == "person" else group][side] += counts
    totals = np.array([clusters[name] for name in sorted(clusters)]).reshape(-1, 2, 3)
    sizes = totals[..., _DENOMINATORS.get(figure, [_PREDICTED])].mean(axis=(1, 2))
    found = paired_difference(totals[:, 0], totals[:, 1], statistic, sizes, comparisons=comparisons)
    with np.errstate(divide="ignore", invalid="ignore"):
        before, after = statistic(totals.sum(axis=0)).tolist()
        cases = [
            _match_bounds(*pair)[np.newaxis]
            if figure in STATISTICS
            else _share_bounds(figure, *pair)
            for pair in pairs.values()
        ]
        ends = statistic(np.sum(cases or [np.zeros((1, 2, 2, 3))], axis=0))
    differences = (ends[:, 1] - ends[:, 0, ::-1]).round(12)
    return Change.of(
        found,
        baseline=None if np.isnan(before) else before,
        value=None if np.isnan(after) else after,
        n=len(pairs) - sum(map(len, left_out.values())),
        cluster=column,
        clusters=int(np.count_nonzero(sizes)),
        bounds=None if np.isnan(ends).any() else (differences.min(), differences.max()),
        left_out={why: tuple(names) for why, names in left_out.items()},
        lower_is_better=figure in RATES,
        unverified=0 if figure in STATISTICS else max(_unverified(pairs, side) for side in (0, 1)),
    )


def _unverified(pairs: _Pairs, side: int) -> float:
    truths = [one.truth for pair in pairs.values() for one in pair[side].claims]
    return truths.count("unverified") / (len(truths) or 1)


def _share_bounds(figure: str, *sides: _Person) -> Floats:
    """Counts [case, side, lowest or highest, 3]. What failed or is absent may go either way.

    Unverified claims are a limit of the engine that both sides share, so each case treats them
    alike on both: left out, all uncounted, or all counted. Else no result could equal itself.
    """
    size = max(len(one.claims) / (len(one.traced) or 1) for one in sides)
    ends = np.zeros((3, 2, 2, 3))
    for side, person in enumerate(sides):
        counted, decided, unverified = person.total(figure)
        absent = (person.runs - len(person.traced)) * size
        unknown = (person.untraced + absent) / person.runs if figure in SHARES else 0
        for case, (gain, more) in enumerate([(0, 0), (0, unverified), (unverified, unverified)]):
            ends[case, side, :, 0] = counted + gain, counted + gain + unknown
            ends[case, side, :, 1] = decided + more + unknown
    return ends


def _match_bounds(before: _Person, after: _Person) -> Floats:
    """Counts [side, worst or best, 3]. Where gold differs, the baseline's is the one that holds."""
    if before.gold.keys() == after.gold.keys():
        return np.array([_own_bounds(before), _own_bounds(after)])
    if before.gold:
        return np.array([_own_bounds(before), _unknown_bounds(before)])
    return np.array([_unknown_bounds(after), _own_bounds(after)])


def _own_bounds(person: _Person) -> Floats:
    if not person.is_in_every_run:
        return _unknown_bounds(person)
    worst, failed = person.total(), person.failed / person.runs
    gained = min(failed, worst[_GOLD] - worst[_CORRECT])
    # The other failed claims may prove to be rightly marked as past, and then cost nothing.
    return np.array([worst, worst + np.array([gained, gained - failed, 0])])


def _unknown_bounds(like: _Person) -> Floats:
    """From as many claims as `like` has or gold has, all wrong, to exactly the gold."""
    _, predicted, gold = like.total()
    return np.array([(0, max(predicted, gold), gold), (gold, gold, gold)])


def _gold_changed(before: _Person, after: _Person) -> Iterator[Changed]:
    if _why_left_out("recall", before, after):
        return
    for name, rows in before.gold.items():
        was, now = ([row.outcome for row in one] for one in (rows, after.gold[name]))
        shares = [one.count("recovered") / len(one) for one in (was, now)]
        yield _changed(rows[0], "recall", shares[1] - shares[0], was, now)


def _truth_changed(*sides: _Person) -> Iterator[Changed]:
    """False claims that came or went. One that is put in other words does both."""
    if _why_left_out("supported_precision", *sides):
        return
    runs = [[{one.id: one for one in run} for run in side.traced.values()] for side in sides]
    for name, claim in {one.id: one for side in sides for one in side.claims if one.error}.items():
        found = [[run.get(name) for run in side] for side in runs]
        shares = [sum(bool(one and one.error) for one in own) / len(own) for own in found]
        was, now = ([str(one.truth) if one else "absent" for one in own] for own in found)
        yield _changed(claim, "supported_precision", shares[0] - shares[1], was, now)


def _changed(row: Row, figure: str, by: float, was: Sequence[str], now: Sequence[str]) -> Changed:
    return Changed(
        id=row.id,
        criterion=figure,
        person=row.person,
        difference=round(by, 12),
        before=tallied(was),
        after=tallied(now),
        detail=f"{row.field}: {row.value}" if row.field else str(row.value),
    )
