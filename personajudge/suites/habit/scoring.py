"""`score`: a method's predictions against the keys, by the official formulas. No model is asked."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log2
from statistics import fmean
from typing import Any, Literal

from pydantic import Field

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.models.questions import Usage
from personajudge.core.outputs import Outputs, output_folder, rows_of, saved
from personajudge.core.readers.notices import listed
from personajudge.core.records import FORMAT_VERSION, Record
from personajudge.core.results import Result, Table, parts
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.suites.figures import (
    Mean,
    estimate_of,
    macro_estimate,
    mean_of,
    per_group,
    rank_scores,
    warned,
)
from personajudge.suites.habit.dataset import (
    Dataset,
    KeyedProbe,
    Prediction,
    PredictionSource,
    ProbeKey,
    files_of,
    read_dataset,
    read_predictions,
)
from personajudge.suites.systems import SystemRun

# A row of the official metrics, under the official keys.
Group = dict[str, Any]
Mode = Literal["ranked", "context", "none"]

_RANKS = 5
_MODES: dict[str, Mode] = {
    "no_memory": "none",
    "oracle_state": "none",
    "oracle_habit_state": "none",
    "full_memory": "context",
    "full_history": "context",
}
_PLACES = 6
_UNKNOWN = "unknown"
_MICRO_KEYS = {"ranked": "evidence_recall_at_5_micro", "context": "context_evidence_recall_micro"}


class Distractor(Record):
    """`rate` is `chosen` over the probes that `offered` a distractor of this kind."""

    offered: int
    chosen: int
    rate: Mean


class HabitResult(Result):
    """`figures` holds the means of `overall` again, with intervals over people.

    `scored` has a row for each probe, and is left out of the JSON.
    """

    kind: Literal["habit"] = "habit"
    format_version: int = FORMAT_VERSION
    method_name: str
    overall: Group
    groups: tuple[Group, ...]
    macro_accuracy: Mean
    false_personalization_cost: Mean
    figures: dict[str, Mean]
    distractors: dict[str, Distractor]
    unexplained_errors: int
    people: int
    n: int
    failed: int
    first_failure: str | None = None
    excluded: dict[str, int]
    warnings: tuple[str, ...] = ()
    run: SystemRun | None = None
    usage: Usage = Usage()
    signature: Signature
    scored: tuple[dict[str, Any], ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return self.failed > 0 and not self.n

    _HEADLINES = {"figures": "figure mean interval_low interval_high n"}

    def _tables(self) -> dict[str, Table]:
        return {
            "probes": Table(None, self.scored),
            "figures": Table(Mean, [*self.figures.items(), *parts(self, Mean)], ("figure",)),
            "groups": Table(None, self.groups),
            "distractors": Table(Distractor, self.distractors.items(), ("kind",)),
        }


SCORE_FILES = {
    "scored_predictions.jsonl": rows_of(
        "a file of scored predictions", "gold_choice_id", "correct"
    ),
    "metrics.json": saved(HabitResult),
}


def score(
    data: PathArg,
    predictions: PredictionSource,
    *,
    method: str | None = None,
    out: PathArg | None = None,
    force: bool = False,
) -> HabitResult:
    """Score choices and the evidence cited for them.

    Args:
        data: One domain's folder, or a folder of them.
        predictions: A file, a file for each domain, or rows as dicts.
        method: The method's name. `no_memory` and `oracle_state` have no evidence figures;
            `full_memory` and `full_history` are scored on all their ids. Default: the rows'
            `method_name`.
        out: A folder for `metrics.json` and `scored_predictions.jsonl`.
        force: Replace a file that is no earlier output of this kind.
    """
    dataset = read_dataset(data)
    given = read_predictions(predictions, dataset.cases)
    method = method_named(method, given)
    files = output_folder(out, SCORE_FILES, *files_of(predictions), *dataset.files, force=force)
    return score_and_save(dataset, given, method, files)


def mode_of(method: str) -> Mode:
    """Officially the method's name decides whether its ids are a ranking."""
    return _MODES.get(method.replace("-", "_"), "ranked")


def method_named(method: str | None, given: Sequence[Prediction]) -> str:
    names = sorted({one.method_name for one in given if one.method_name})
    if method is None and len(names) > 1:
        raise InputError(
            f"the rows name several methods: {listed(names)}",
            field="method_name",
            fix="score one method at a time, or name it with --method",
        )
    return method or next(iter(names), "unnamed")


@dataclass(frozen=True)
class _ScoredPrediction:
    case: KeyedProbe
    prediction: Prediction
    mode: Mode

    @property
    def correct(self) -> bool:
        return self.prediction.choice_id == self.case.key.gold_choice_id

    @property
    def distractor_kind(self) -> str | None:
        return self.case.key.distractor_kinds.get(self.prediction.choice_id or "")

    @cached_property
    def counted_ids(self) -> list[str]:
        """Unknown, future and other users' ids stay, and so use up a rank."""
        distinct = list(dict.fromkeys(self.prediction.evidence_session_ids))
        return distinct[:_RANKS] if self.mode == "ranked" else distinct

    @cached_property
    def scores(self) -> dict[str, float]:
        """Of its evidence, each under the official key of its mean."""
        key, ids, is_ranked = self.case.key, self.counted_ids, self.mode == "ranked"
        if key.evidence is None or self.mode == "none":
            return {}
        scores = (_ranked if is_ranked else _in_context)(key, ids, set(key.evidence), self.correct)
        suffix = "at_5" if is_ranked else "in_context"
        if shares := [_share(ids, group) for group in key.required_component_groups]:
            scores[f"component_hit_coverage_{suffix}"] = fmean(one > 0 for one in shares)
            scores[f"component_complete_coverage_{suffix}"] = fmean(one == 1 for one in shares)
            scores[f"complete_chain_rate_{suffix}"] = min(shares) == 1
        if temporal := key.temporal_context_session_ids:
            scores[f"temporal_context_recall_{suffix}"] = _share(ids, temporal)
        return {name: float(value) for name, value in scores.items()}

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


def score_and_save(
    dataset: Dataset,
    predictions: Sequence[Prediction],
    method: str,
    files: Outputs,
    run: SystemRun | None = None,
    usage: Usage | None = None,
) -> HabitResult:
    mode, cases = mode_of(method), dataset.cases
    scored = [_ScoredPrediction(*pair, mode) for pair in zip(cases, predictions, strict=True)]
    answered = _answered(scored)
    failures = [one.failure or "no reason is given" for one in predictions if one.has_failed]
    boundaries = [one for one in answered if one.case.key.probe_type == "boundary"]
    keys = short_hash(sorted(one.key.model_dump_json() for one in cases))
    described: Signature = {"task": "habit", "model": "exact match", "ranks": _RANKS, "keys": keys}
    result = HabitResult(
        method_name=method,
        overall=_group("overall", "overall", scored),
        groups=tuple(_groups(scored)),
        macro_accuracy=_macro_accuracy(scored),
        false_personalization_cost=mean_of((one.case.person, not one.correct) for one in boundaries)
        if boundaries
        else Mean(mean=None, n=0, note="undefined: no boundary probe was answered"),
        figures={"accuracy": mean_of(_correctness(answered))}
        | {name: mean_of(own) for name, own in _scores_by_name(answered).items()},
        distractors=_distractors(answered),
        unexplained_errors=sum(not one.correct and not one.distractor_kind for one in answered),
        people=len({case.person for case in cases}),
        n=len(answered),
        failed=len(failures),
        first_failure=next(iter(failures), None),
        excluded={
            "keys_without_a_probe": dataset.unused_keys,
            "probes_without_gold_evidence": sum(one.key.evidence is None for one in cases),
        },
        warnings=warned(_warnings(answered)),
        run=run,
        usage=usage or Usage(),
        signature=sign({**described, "run": predictions[0].conditions}),
        scored=tuple(_row(one, method) for one in scored),
    )
    files.spare_if(result.judged_nothing)
    files["scored_predictions.jsonl"].write_rows(result.scored)
    files["metrics.json"].write_json(result)
    return result


def _macro_accuracy(scored: Sequence[_ScoredPrediction]) -> Mean:
    """The plain mean of the domains' accuracies."""
    answered = _answered(scored)
    domains = per_group(answered, lambda one: one.case.domain, _correctness)
    if domains.keys() != {one.case.domain for one in scored}:
        return Mean(mean=None, n=len(answered), note="undefined: a domain has only failures")
    return Mean.of(macro_estimate(list(domains.values())), n=len(answered))


def _distractors(answered: Sequence[_ScoredPrediction]) -> dict[str, Distractor]:
    kinds = {kind for one in answered for kind in one.case.key.distractor_kinds.values()}
    found = {}
    for kind in sorted(kinds):
        offered = [one for one in answered if kind in one.case.key.distractor_kinds.values()]
        chosen = [(one.case.person, one.distractor_kind == kind) for one in offered]
        count = sum(was_chosen for _, was_chosen in chosen)
        found[kind] = Distractor(offered=len(offered), chosen=count, rate=mean_of(chosen))
    return found


def _warnings(answered: Sequence[_ScoredPrediction]) -> Iterator[str]:
    ranked = [one for one in answered if one.scores]
    if ranked and not any(one.prediction.evidence_session_ids for one in ranked):
        yield "No prediction cites a session, so every evidence figure is 0."
    unseen = sum(
        not one.case.visible_ids.issuperset(one.prediction.evidence_session_ids) for one in ranked
    )
    if unseen:
        yield (
            f"{unseen} prediction(s) cite a session that is unknown, another user's, or later "
            "than the probe. Check what the method was shown."
        )


def _row(one: _ScoredPrediction, method: str) -> dict[str, Any]:
    prediction = one.prediction
    judged = {
        "correct": one.correct,
        "distractor_kind": one.distractor_kind,
        "retrieval": one.scores,
    }
    return {
        "format_version": FORMAT_VERSION,
        **prediction.model_dump(exclude_none=True, exclude={"conditions"}),
        "method_name": method,
        **one.strata,
        "gold_choice_id": one.case.key.gold_choice_id,
        **(dict.fromkeys(judged) if prediction.has_failed else judged),
    }


# The official figures of a group of probes


def _answered(scored: Iterable[_ScoredPrediction]) -> list[_ScoredPrediction]:
    return [one for one in scored if not one.prediction.has_failed]


def _correctness(answered: Sequence[_ScoredPrediction]) -> list[tuple[str, float]]:
    return [(one.case.person, one.correct) for one in answered]


def _scores_by_name(answered: Sequence[_ScoredPrediction]) -> dict[str, list[tuple[str, float]]]:
    """Each evidence score of the probes that have it, with their people."""
    scores = defaultdict(list)
    for one in answered:
        for name, value in one.scores.items():
            scores[name].append((one.case.person, value))
    return scores


def _groups(scored: Sequence[_ScoredPrediction]) -> list[Group]:
    members = defaultdict(list)
    for one in scored:
        for stratum in one.strata.items():
            members[stratum].append(one)
    return [_group(field, name, members[field, name]) for field, name in sorted(members)]


def _group(field: str, name: str, scored: Sequence[_ScoredPrediction]) -> Group:
    answered = _answered(scored)
    correct, failed = sum(one.correct for one in answered), len(scored) - len(answered)
    over_people = estimate_of(_correctness(answered), failed)
    return {
        "group_field": field,
        "group": name,
        "correct": correct,
        "total": len(answered),
        **_accuracy(correct, len(answered)),
        "accuracy_interval": over_people.interval,
        "accuracy_interval_note": over_people.note,
        "failed": failed,
        "accuracy_bounds": over_people.bounds,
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


def _retrieval(scored: Sequence[_ScoredPrediction]) -> Group:
    mode = scored[0].mode if scored else "unavailable"
    described = {"retrieval_mode": mode, "retrieval_evaluable_probes": len(scored)}
    if mode not in _MICRO_KEYS:
        return described
    hits = gold = cited = invalid = attributed = 0
    for one in scored:
        ids, wanted = one.prediction.evidence_session_ids, set(one.case.key.evidence or ())
        hits += len(wanted.intersection(one.counted_ids))
        gold += len(wanted)
        cited += len(ids)
        invalid += len(set(ids) - one.case.visible_ids)
        attributed += not one.case.visible_ids.isdisjoint(ids)
    means = {
        **{name: fmean(one for _, one in own) for name, own in _scores_by_name(scored).items()},
        _MICRO_KEYS[mode]: hits / gold,
        "source_attribution_probe_coverage": attributed / len(scored),
        "invalid_attribution_rate": invalid / cited if cited else 0.0,
    }
    return described | {name: round(value, _PLACES) for name, value in means.items()}


def _bundle(one: _ScoredPrediction) -> list[str]:
    key = one.case.key
    return [key.decision_bundle_id] if key.decision_bundle_id and key.decision_unit_ids else []


def _balanced(
    scored: Sequence[_ScoredPrediction],
    name: str,
    units_of: Callable[[_ScoredPrediction], Sequence[str]],
) -> Group:
    """Accuracy within each unit and then across them, so that an often asked habit counts once."""
    units = defaultdict(list)
    for one in scored:
        for unit in units_of(one):
            units[one.case.domain, unit].append(one.correct)
    if not units:
        return {}
    accuracy = fmean(map(fmean, units.values()))
    return {f"{name}_count": len(units), f"{name}_macro_accuracy": round(accuracy, _PLACES)}


# One probe's evidence scores, each under the official key of its mean


def _ranked(key: ProbeKey, ids: list[str], gold: set[str], correct: bool) -> dict[str, float]:
    found = rank_scores(ids, gold)
    hits, room = len(gold.intersection(ids)), min(_RANKS, len(gold))
    gains = [1 / log2(rank + 1) for rank in range(1, _RANKS + 1)]
    gained = sum(gain for gain, one in zip(gains, ids, strict=False) if one in gold)
    scores = {
        "evidence_hit_rate_at_5": found.hit,
        "evidence_recall_at_5_macro": found.recall,
        "evidence_precision_at_5": hits / _RANKS,
        "evidence_coverage_efficiency_at_5": hits / room,
        "evidence_mrr_at_5": found.reciprocal_rank,
        "evidence_ndcg_at_5": gained / sum(gains[:room]),
        "full_evidence_rate_at_5": found.recall == 1,
        "joint_answer_evidence_hit_rate_at_5": correct and hits > 0,
        "joint_answer_full_evidence_rate_at_5": correct and found.recall == 1,
    }
    if key.nonbinding_evidence_session_ids:
        decoys = len(set(ids).intersection(key.nonbinding_evidence_session_ids))
        scores["nonbinding_intrusion_rate_at_5"] = decoys / _RANKS
        scores["clean_evidence_hit_rate_at_5"] = hits > 0 and not decoys
        scores["clean_grounded_answer_rate_at_5"] = correct and hits > 0 and not decoys
    return scores


def _in_context(key: ProbeKey, ids: list[str], gold: set[str], correct: bool) -> dict[str, float]:
    recall = _share(ids, gold)
    scores = {
        "context_evidence_recall_macro": recall,
        "context_full_evidence_rate": recall == 1,
        "joint_answer_context_evidence_hit_rate": correct and recall > 0,
    }
    if key.nonbinding_evidence_session_ids:
        scores["nonbinding_context_exposure"] = _share(ids, key.nonbinding_evidence_session_ids)
    return scores


def _share(ids: Sequence[str], wanted: Collection[str]) -> float:
    return rank_scores(ids, wanted).recall
