"""The official figures of a group of probes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from personajudge.suites.habit.dataset import Case
from personajudge.suites.habit.evidence import Mode, counted_ids, evidence_scores
from personajudge.suites.habit.layouts import Output
from personajudge.suites.habit.results import Group
from personajudge.suites.systems import Figure
from personajudge.suites.systems.means import mean_bounds

_PLACES = 6
_UNKNOWN = "unknown"
_MICRO_KEYS = {"ranked": "evidence_recall_at_5_micro", "context": "context_evidence_recall_micro"}


@dataclass(frozen=True)
class Outcome:
    case: Case
    output: Output
    mode: Mode

    @property
    def correct(self) -> bool:
        return self.output.choice_id == self.case.key.gold_choice_id

    @cached_property
    def scores(self) -> dict[str, float]:
        cited = self.output.evidence_session_ids
        return evidence_scores(self.case.key, cited, self.correct, self.mode)

    @cached_property
    def strata(self) -> dict[str, str]:
        """The official group fields, then ours."""
        probe, key = self.case.probe, self.case.key
        variant = key.stress_variant or (probe.metadata or {}).get("stress_variant")
        given = {
            "domain": self.case.domain,
            "probe_type": key.probe_type,
            "capability_group": key.capability_group,
            "habit_family": key.habit_family,
            "stress_variant": variant,
            "split": probe.split,
            "domain_probe_type": f"{self.case.domain}/{key.probe_type or _UNKNOWN}",
            "user_id": self.case.person,
        }
        return {field: str(value or _UNKNOWN) for field, value in given.items()}


def done(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [one for one in outcomes if not one.output.has_failed]


def mean_of(outcomes: Sequence[Outcome], score: Callable[[Outcome], float]) -> Figure:
    return Figure.of([float(score(one)) for one in outcomes], [one.case.person for one in outcomes])


def groups(outcomes: Sequence[Outcome]) -> list[Group]:
    members = defaultdict(list)
    for one in outcomes:
        for stratum in one.strata.items():
            members[stratum].append(one)
    return [group(field, name, members[field, name]) for field, name in sorted(members)]


def group(field: str, name: str, outcomes: Sequence[Outcome]) -> Group:
    answered = done(outcomes)
    correct, failed = sum(one.correct for one in answered), len(outcomes) - len(answered)
    over_people = mean_of(answered, lambda one: one.correct)
    return {
        "group_field": field,
        "group": name,
        "correct": correct,
        "total": len(answered),
        **_accuracy(correct, len(answered)),
        "accuracy_interval": over_people.interval,
        "accuracy_interval_note": over_people.note,
        "failed": failed,
        "accuracy_bounds": mean_bounds([one.correct for one in answered], failed),
        **_retrieval([one for one in answered if one.case.key.evidence is not None]),
        **_balanced(answered, "decision_unit", lambda one: one.case.key.decision_unit_ids),
        **_balanced(answered, "decision_bundle", _bundle),
    }


def _accuracy(correct: int, total: int) -> Group:
    from scipy.stats import binomtest

    if not total:
        keys = ("accuracy", "accuracy_ci95_low", "accuracy_ci95_high")
        return {**dict.fromkeys(keys), "accuracy_reason": "undefined: every probe failed"}
    low, high = binomtest(correct, total).proportion_ci(method="wilson")
    return {
        "accuracy": round(correct / total, _PLACES),
        "accuracy_ci95_low": round(float(low), _PLACES),
        "accuracy_ci95_high": round(float(high), _PLACES),
    }


def _retrieval(outcomes: Sequence[Outcome]) -> Group:
    mode = outcomes[0].mode if outcomes else "unavailable"
    described = {"retrieval_mode": mode, "retrieval_evaluable_probes": len(outcomes)}
    if mode not in _MICRO_KEYS:
        return described
    scores = defaultdict(list)
    hits = gold = cited = invalid = attributed = 0
    for one in outcomes:
        for name, value in one.scores.items():
            scores[name].append(value)
        ids, wanted = one.output.evidence_session_ids, set(one.case.key.evidence or ())
        hits += len(wanted.intersection(counted_ids(ids, one.mode)))
        gold += len(wanted)
        cited += len(ids)
        invalid += len(set(ids) - one.case.visible_ids)
        attributed += not one.case.visible_ids.isdisjoint(ids)
    means = {
        **{name: fmean(values) for name, values in scores.items()},
        _MICRO_KEYS[mode]: hits / gold,
        "source_attribution_probe_coverage": attributed / len(outcomes),
        "invalid_attribution_rate": invalid / cited if cited else 0.0,
    }
    return described | {name: round(value, _PLACES) for name, value in means.items()}


def _bundle(outcome: Outcome) -> list[str]:
    key = outcome.case.key
    return [key.decision_bundle_id] if key.decision_bundle_id and key.decision_unit_ids else []


def _balanced(
    outcomes: Sequence[Outcome], name: str, units_of: Callable[[Outcome], Sequence[str]]
) -> Group:
    """Accuracy within each unit and then across them, so that an often asked habit counts once."""
    units = defaultdict(list)
    for one in outcomes:
        for unit in units_of(one):
            units[one.case.domain, unit].append(one.correct)
    if not units:
        return {}
    accuracy = fmean(map(fmean, units.values()))
    return {f"{name}_count": len(units), f"{name}_macro_accuracy": round(accuracy, _PLACES)}
