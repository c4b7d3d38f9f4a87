"""From each person's scores to the figures of runs and systems. It asks no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

from personajudge.core.models.questions import Usage
from personajudge.core.signature import Signature
from personajudge.reconstruction.agreement import Overlap, mean_agreement
from personajudge.reconstruction.figures import Pool, pool_of, run_score
from personajudge.reconstruction.inputs import Claims, Run
from personajudge.reconstruction.person import PersonScores
from personajudge.reconstruction.results import SOME_FAILED, RunPair, RunScore, ScoreResult
from personajudge.reconstruction.stability import Recurring, stability


@dataclass(frozen=True)
class Pooled:
    gold: Claims | None
    runs: Sequence[Run]
    people: Mapping[str | None, PersonScores]

    def result(
        self,
        now: datetime,
        with_history: bool,
        warnings: tuple[str, ...],
        usage: Usage,
        signature: Signature,
    ) -> ScoreResult:
        pairs = self._overlaps()
        scores = self._run_scores(now, with_history, any(one.failures for one in pairs))
        systems = list(dict.fromkeys(run.system for run in self.runs))
        repeated = [
            (group, self._recurring(system))
            for system in systems
            if len(group := [one for one in scores if one.system == system]) > 1
            and not any("failed" in one.outcomes for one in group)
        ]
        failures = [
            *(failure for one in scores for failure in one.failures),
            *(failure for one in pairs for failure in one.failures),
            *(failure for _, people in repeated for one in people for failure in one.failures),
        ]
        overall = mean_agreement(pairs)
        across = [pair for pair in pairs if pair.first.system != pair.second.system]
        return ScoreResult(
            runs=tuple(scores),
            agreement=overall.value,
            agreement_interval=overall.interval,
            agreement_bounds=overall.bounds,
            agreement_reason=overall.reason,
            agreement_pairs=tuple(
                RunPair(runs=(pair.first.name, pair.second.name), **dict(mean_agreement([pair])))
                for pair in pairs
            ),
            agreement_within={
                system: mean_agreement(_within(system, pairs)) for system in systems if system
            },
            agreement_between=mean_agreement(across) if across else None,
            stability=tuple(stability(group, people) for group, people in repeated),
            failed=len(failures),
            first_failure=next(iter(failures), None),
            warnings=warnings,
            usage=usage,
            signature=signature,
        )

    def _run_scores(
        self, now: datetime, with_history: bool, pairing_failed: bool
    ) -> list[RunScore]:
        if not self.gold and not with_history:
            return []
        truth = self.gold or {}
        superseded = sum(one.is_superseded(now) for own in truth.values() for one in own)
        rows = [
            [self.people[name].runs[at] for name in truth | run.claims]
            for at, run in enumerate(self.runs)
        ]
        claims = [[one for own, _ in run for one in own] for run in rows]
        gold = [[one for _, own in run for one in own] for run in rows]
        pool = Pool(reason=SOME_FAILED) if pairing_failed else pool_of(claims)
        return [
            run_score(
                run.name, run.system, *sides, superseded, with_history, pool, with_gold=bool(truth)
            )
            for run, sides in zip(self.runs, zip(claims, gold, strict=True), strict=True)
        ]

    def _overlaps(self) -> list[Overlap]:
        names = dict.fromkeys(name for run in self.runs for name in run.claims)
        return [
            Overlap(*pair, [self.people[name].shared[at] for name in names])
            for at, pair in enumerate(combinations(self.runs, 2))
        ]

    def _recurring(self, system: str | None) -> list[Recurring]:
        return [one.recurring[system] for one in self.people.values()]


def _within(system: str, pairs: Sequence[Overlap]) -> list[Overlap]:
    return [pair for pair in pairs if pair.first.system == pair.second.system == system]
