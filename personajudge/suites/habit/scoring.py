"""`score`: a method's predictions against the keys. No model is asked."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg
from personajudge.core.output_kinds import rows_of, saved
from personajudge.core.outputs import Outputs, output_folder
from personajudge.core.readers.notices import listed
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.signature import short_hash, sign
from personajudge.core.stats.intervals import pooled_estimate
from personajudge.core.stats.resampling import Floats
from personajudge.suites.habit.dataset import Dataset, read_dataset
from personajudge.suites.habit.evidence import RANKS, mode_of
from personajudge.suites.habit.groups import Outcome, done, group, groups, mean_of
from personajudge.suites.habit.layouts import Output
from personajudge.suites.habit.outputs import OutputSource, files_of, read_predictions
from personajudge.suites.habit.results import Distractor, HabitResult
from personajudge.suites.systems import Figure

log = logging.getLogger("personajudge")

SCORE_FILES = {
    "scored_predictions.jsonl": rows_of(
        "a file of scored predictions", "gold_choice_id", "correct"
    ),
    "metrics.json": saved(HabitResult),
}


def score(
    data: PathArg,
    predictions: OutputSource,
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
    outputs = read_predictions(predictions, dataset.cases)
    method = method_named(method, outputs)
    files = output_folder(out, SCORE_FILES, *files_of(predictions), *dataset.files, force=force)
    return save_scores(measure(dataset, outputs, method), files)


def method_named(method: str | None, outputs: Sequence[Output]) -> str:
    names = sorted({one.method_name for one in outputs if one.method_name})
    if method is None and len(names) > 1:
        raise InputError(
            f"the rows name several methods: {listed(names)}",
            field="method_name",
            fix="score one method at a time, or name it with --method",
        )
    return method or next(iter(names), "unnamed")


def save_scores(result: HabitResult, files: Outputs) -> HabitResult:
    files.spare_if(result.judged_nothing)
    files["scored_predictions.jsonl"].write_rows(result.scored)
    files["metrics.json"].write_json(result)
    return result


def measure(dataset: Dataset, outputs: Sequence[Output], method: str) -> HabitResult:
    mode = mode_of(method)
    outcomes = [Outcome(*pair, mode) for pair in zip(dataset.cases, outputs, strict=True)]
    answered = done(outcomes)
    failures = [one.failure or "no reason is given" for one in outputs if one.has_failed]
    boundaries = [one for one in answered if one.case.key.probe_type == "boundary"]
    warnings = tuple(_warnings(answered))
    for warning in warnings:
        log.warning("%s", warning)
    return HabitResult(
        method_name=method,
        overall=group("overall", "overall", outcomes),
        groups=tuple(groups(outcomes)),
        macro_accuracy=_macro_accuracy(outcomes),
        false_personalization_cost=mean_of(boundaries, lambda one: not one.correct)
        if boundaries
        else Figure(mean=None, n=0, note="undefined: no boundary probe was answered"),
        figures=_figures(answered),
        distractors=_distractors(answered),
        unexplained_errors=sum(not one.correct and not _kind_chosen(one) for one in answered),
        people=len({case.person for case in dataset.cases}),
        n=len(answered),
        failed=len(failures),
        first_failure=next(iter(failures), None),
        excluded={
            "keys_without_a_probe": dataset.unused_keys,
            "probes_without_gold_evidence": sum(one.key.evidence is None for one in dataset.cases),
        },
        warnings=warnings,
        signature=sign(
            {
                "task": "habit",
                "model": "exact match",
                "ranks": RANKS,
                "keys": short_hash(sorted(one.key.model_dump_json() for one in dataset.cases)),
                "run": outputs[0].conditions,
            }
        ),
        scored=tuple(_row(one, method) for one in outcomes),
    )


def _figures(answered: Sequence[Outcome]) -> dict[str, Figure]:
    figures = {"accuracy": mean_of(answered, lambda one: one.correct)}
    for name in dict.fromkeys(name for one in answered for name in one.scores):
        having = [one for one in answered if name in one.scores]
        people = [one.case.person for one in having]
        figures[name] = Figure.of([one.scores[name] for one in having], people)
    return figures


def _macro_accuracy(outcomes: Sequence[Outcome]) -> Figure:
    """The plain mean of the domains' accuracies."""
    domains = sorted({one.case.domain for one in outcomes})
    answered = done(outcomes)
    if {one.case.domain for one in answered} != set(domains):
        return Figure(mean=None, n=len(answered), note="undefined: a domain has only failures")
    counts: dict[str, Floats] = defaultdict(lambda: np.zeros(2 * len(domains)))
    for one in answered:
        at = 2 * domains.index(one.case.domain)
        counts[one.case.person][at : at + 2] += one.correct, 1
    estimate = pooled_estimate(
        list(counts.values()), lambda sums: (sums[..., 0::2] / sums[..., 1::2]).mean(axis=-1)
    )
    note = estimate.note
    return Figure(mean=estimate.value, interval=estimate.interval, n=len(answered), note=note)


def _kind_chosen(outcome: Outcome) -> str | None:
    return outcome.case.key.distractor_kinds.get(outcome.output.choice_id or "")


def _distractors(answered: Sequence[Outcome]) -> dict[str, Distractor]:
    offers = defaultdict(list)
    for one in answered:
        for kind in set(one.case.key.distractor_kinds.values()):
            offers[kind].append(one)
    found = {}
    for kind, offered in sorted(offers.items()):
        chosen = [float(_kind_chosen(one) == kind) for one in offered]
        rate = Figure.of(chosen, [one.case.person for one in offered])
        found[kind] = Distractor(offered=len(offered), chosen=int(sum(chosen)), rate=rate)
    return found


def _warnings(answered: Sequence[Outcome]) -> Iterator[str]:
    ranked = [one for one in answered if one.scores]
    if ranked and not any(one.output.evidence_session_ids for one in ranked):
        yield "No prediction cites a session, so every evidence figure is 0."
    unseen = sum(
        not one.case.visible_ids.issuperset(one.output.evidence_session_ids) for one in ranked
    )
    if unseen:
        yield (
            f"{unseen} prediction(s) cite a session that is unknown, another user's, or later "
            "than the probe. Check what the method was shown."
        )


def _row(outcome: Outcome, method: str) -> dict[str, Any]:
    output = outcome.output
    judged = {
        "correct": outcome.correct,
        "distractor_kind": _kind_chosen(outcome),
        "retrieval": outcome.scores,
    }
    return {
        "format_version": FORMAT_VERSION,
        **output.model_dump(exclude_none=True, exclude={"conditions"}),
        "method_name": method,
        **outcome.strata,
        "gold_choice_id": outcome.case.key.gold_choice_id,
        **(dict.fromkeys(judged) if output.has_failed else judged),
    }
