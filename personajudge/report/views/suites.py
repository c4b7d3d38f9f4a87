"""The views of LoCoMo and LongMemEval, HABIT-Bench, HaluMem, SimLife and `simulate`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from personajudge.judge.results import Summary
from personajudge.report.blocks import GAP, Blocks, Plot, Point, Table, Text
from personajudge.report.formatting import (
    INTERVAL,
    distinct,
    figure,
    key_in_words,
    names_by_remark,
    sentence,
    span,
    with_interval,
)
from personajudge.report.views.common import failures, footer, next_command
from personajudge.simulate import SimulateResult
from personajudge.suites.habit import HabitResult
from personajudge.suites.halumem import QUIRKS, WITHHELD, HaluMemResult, HaluMemRun
from personajudge.suites.qa import QAResult, Scores
from personajudge.suites.simlife import Measure, SimLifeResult
from personajudge.suites.systems import Effort, Ranking, SystemRun

_MOST_PEOPLE = 20
_MOST_FAILURES = 5
_ANSWERERS = {
    None: "nobody (search only)",
    "system": "the system itself",
    "extractive": "the extractive answerer, which only matches words: expect more of an LLM",
}
_HABIT_HEADLINES = {
    "evidence_hit_rate_at_5": "Hit@5",
    "evidence_recall_at_5_macro": "evidence recall@5",
    "evidence_mrr_at_5": "MRR@5",
    "joint_answer_evidence_hit_rate_at_5": "joint answer and evidence",
    "nonbinding_intrusion_rate_at_5": "non-binding intrusion",
    "clean_grounded_answer_rate_at_5": "clean grounded answer",
    "context_evidence_recall_macro": "evidence in the context",
    "joint_answer_context_evidence_hit_rate": "joint answer and evidence",
}
_HABIT_COLUMNS = {
    "evidence_hit_rate_at_5": "Hit@5",
    "evidence_recall_at_5_macro": "recall@5",
    "joint_answer_evidence_hit_rate_at_5": "joint",
    "context_evidence_recall_macro": "in context",
}
# By our figure's key: its name, and the official figure's place.
_HALUMEM_HEADLINES = {
    "recall": ("recall", "memory_integrity", "recall(all)"),
    "recall_with_half_credit": ("weighted recall", "memory_integrity", "weighted_recall(all)"),
    "target_precision": ("target precision", "memory_accuracy", "target_accuracy(all)"),
    "accuracy": ("accuracy", "memory_accuracy", "weighted_accuracy(all)"),
    "f1": ("F1", None, "memory_extraction_f1"),
    "false_memory_resistance": (
        "false-memory resistance",
        "memory_accuracy",
        "interference_accuracy(all)",
    ),
    "update_accuracy": ("updates correct", "memory_update", "correct_update_memory_ratio(all)"),
    "qa_accuracy": ("answers correct", "question_answering", "correct_qa_ratio(all)"),
}
_HALUMEM_STAGES = {
    "extraction": "the fact was not stored whole",
    "update": "its new version was not stored whole",
    "retrieval": "it was stored, but not retrieved",
    "answering": "it was retrieved, but not used",
    "abstention": "there was no such fact, and the reply did not say so",
    "after_storage": "it was stored; what was retrieved is not known",
    "unknown": "its gold point has no verdict",
}


def system_run(result: SystemRun) -> Blocks:
    """What every suite shows of the memory system that it ran."""
    rows = [_effort_row("ingest", result.ingest), _effort_row("query", result.query)]
    usage = result.answerer_usage
    if usage.requests or usage.cached:
        tokens = f"{usage.prompt_tokens:,} + {usage.completion_tokens:,}"
        seconds = f"{result.answerer_seconds:.2f}"
        rows.append(["answerer", f"{usage.requests:,}", seconds, "", tokens])
    header = ["phase", "calls", "seconds", "text tokens, at most", "model tokens"]
    yield Table(f"Work of {result.system}", header, rows)
    yield Text(f"Answered by {_ANSWERERS.get(result.answerer, result.answerer)}.")
    if cut := result.truncated:
        yield Text(f"{cut} probe(s) lost their lowest-ranked context to the answerer's window.")
    if result.failed:
        first = next((one for one in result.responses if one.failure), None)
        example = f" The first, {first.id}: {first.failure}" if first else ""
        yield Text(f"{result.failed} of {result.probes} probe(s) failed.{example}")
    for person, reason in result.broken.items():
        yield Text(f"The replay of {person} stopped: {reason}")


def _effort_row(phase: str, effort: Effort) -> list[str]:
    tokens = "not reported"
    if effort.prompt_tokens is not None:
        tokens = f"{effort.prompt_tokens:,} + {effort.completion_tokens or 0:,}"
    return [phase, f"{effort.calls:,}", f"{effort.seconds:.2f}", f"{effort.text_tokens:,}", tokens]


def qa(result: QAResult) -> Blocks:
    total = result.questions + sum(result.exclusions.values())
    yield Text(f"{result.suite}: {result.questions:,} of {total:,} questions", "heading")
    for reason, count in result.exclusions.items():
        yield Text(f"Excluded: {count:,} {reason}.", "warning")
    yield GAP
    if result.overall:
        yield from _answers(result, result.overall)
    for level, found in result.retrieval.items():
        groups = {**found.by_category, "all": found.overall}
        if ranked := {name: one for name, one in groups.items() if one.n}:
            yield retrieval_table(f"Retrieval of {level}", ranked)
        if found.overall.no_gold:
            yield Text(f"{found.overall.no_gold:,} question(s) have no {level} to find.", "note")
            yield GAP
    if result.run:
        if not result.retrieval:
            yield Text(
                "Retrieval is not scored: nothing was ranked, or no memory cites a known source."
            )
        yield from system_run(result.run)
    yield from footer(result.usage, result.signature)


def _answers(result: QAResult, overall: Scores) -> Blocks:
    kinds = {}
    if result.answerable and result.abstention:
        kinds = {"answerable": result.answerable, "abstention": result.abstention}
    yield _accuracy_table("By category", {**result.by_category, **kinds, "all": overall})
    if 1 < len(result.by_person) <= _MOST_PEOPLE:
        yield _accuracy_table("By conversation", result.by_person)
    accuracy = overall.accuracy
    yield Text("Verdicts: " + ", ".join(f"{n:,} {name}" for name, n in accuracy.labels.items()))
    yield Text(f"Mean of the categories: {figure(result.category_mean)}")
    if overall.recorded.n:
        yield Text("'recorded' is the share that the file's own judge passed.", "note")
    if accuracy.n and accuracy.interval_note:
        yield Text(f"Intervals: {accuracy.interval_note}.", "note")
    yield from failures(result.failures, result.verdicts)
    if result.failed:
        yield Text(f"With its failed rows, accuracy could be {span(accuracy.bounds)}.", "warning")
    yield GAP


def _accuracy_table(title: str, groups: Mapping[str, Scores]) -> Table:
    rows = [
        {
            "": name,
            "n": one.accuracy.n,
            "failed": one.accuracy.failed or "",
            "accuracy": figure(one.accuracy.mean),
            INTERVAL: span(one.accuracy.interval),
            "token F1": figure(one.token_f1.mean) if one.token_f1.n else "",
            "recorded": figure(one.recorded.mean) if one.recorded.n else "",
        }
        for name, one in groups.items()
    ]
    return Table.of(title, rows)


def retrieval_table(title: str, rankings: Mapping[str, Ranking]) -> Table:
    """A row for each group. They share their ks; the interval is that of the widest recall."""
    ks = list(next(iter(rankings.values())).hit)
    header = ["", "n", *(f"hit@{k}" for k in ks), "MRR", f"recall@{ks[-1]}", INTERVAL]
    rows = []
    for name, one in rankings.items():
        means = [figure(each.mean) for each in (*(one.hit[k] for k in ks), one.mrr)]
        rows.append([name, one.n, *means, *with_interval(one.recall[ks[-1]].estimate)])
    return Table(title, header, rows)


def habit(result: HabitResult) -> Blocks:
    if result.run:
        yield from system_run(result.run)
    yield from _habit_headlines(result)
    yield _habit_groups(result, "domain", "By domain")
    yield _habit_groups(result, "domain_probe_type", "By probe type")
    if result.distractors:
        rows = [
            [kind, one.offered, one.chosen, *with_interval(one.rate.estimate)]
            for kind, one in result.distractors.items()
        ]
        yield Table("Distractors", ["kind", "offered", "chosen", "rate", INTERVAL], rows)
        if others := result.unexplained_errors:
            yield Text(f"The key gives no kind for {others} other wrong choice(s).")
    for name, count in result.excluded.items():
        if count:
            yield Text(f"{key_in_words(name).capitalize()}: {count}.")
    if result.failed:
        yield Text(
            f"{result.failed} probe(s) failed and are left out; with them, accuracy would be "
            f"{span(result.overall['accuracy_bounds'])}. The first: {result.first_failure}"
        )
    yield from footer(result.usage, result.signature)


def _habit_headlines(result: HabitResult) -> Blocks:
    figures = result.figures
    named = {"accuracy": figures["accuracy"], "macro accuracy": result.macro_accuracy}
    named |= {name: figures[key] for key, name in _HABIT_HEADLINES.items() if key in figures}
    if result.false_personalization_cost.n:
        named["false personalisation"] = result.false_personalization_cost
    yield Plot(
        f"HABIT-Bench: {result.method_name}, on {result.people} user(s)",
        [Point(name, one.estimate, [one.n]) for name, one in named.items()],
        ("", "mean", "n"),
    )
    if note := figures["accuracy"].note:
        yield Text(sentence(note), "note")


def _habit_groups(result: HabitResult, field: str, title: str) -> Table:
    keys = [key for key in _HABIT_COLUMNS if key in result.overall]
    rows = [
        [one["group"], one["total"], figure(one["accuracy"]), span(one["accuracy_interval"])]
        + [figure(one.get(key)) for key in keys]
        for one in result.groups
        if one["group_field"] == field
    ]
    return Table(title, ["", "n", "accuracy", INTERVAL, *(_HABIT_COLUMNS[k] for k in keys)], rows)


def halumem_run(result: HaluMemRun) -> Blocks:
    yield from system_run(result.run)
    yield Text(f"Wrote the results of {result.people} user(s) to {result.results}.")
    if result.scored:
        yield from halumem(result.scored)
    else:
        yield Text("To judge them, pass that file to `personajudge suite halumem score`.")


def halumem(result: HaluMemResult) -> Blocks:
    yield from _halumem_headlines(result)
    if result.by_memory_type:
        yield _memory_types(result)
    yield _question_types(result.by_question_type)
    if result.people > 1:
        keys = ("recall", "accuracy", "update_accuracy", "qa_accuracy")
        rows = [[who, *(_ours(own[key]) for key in keys)] for who, own in result.by_person.items()]
        yield Table("By person", ["", "recall", "accuracy", "updates", "answers"], rows)
    lost = [[stage, _HALUMEM_STAGES[stage], n] for stage, n in result.lost_at.items()]
    yield Table("Where wrong answers were lost", ["stage", "", "n"], lost, text_columns=2)
    quirks = [[count, QUIRKS[name]] for name, count in result.quirks.items() if count]
    yield Table("Why our figures differ", ["n", ""], quirks, text_columns=2)
    if fillers := result.excluded.get("filler_sessions"):
        yield Text(f"{fillers} filler chat session(s) are not scored.")
    if result.failed:
        yield Text(
            f"{result.failed} of {result.n} judgment(s) failed. The official figures give them "
            "no credit; ours leave them out."
        )
    yield from footer(result.usage, result.signature)


def _halumem_headlines(result: HaluMemResult) -> Blocks:
    rows, reasons = [], []
    for key, (name, section, official_key) in _HALUMEM_HEADLINES.items():
        totals = result.overall_score[section] if section else result.overall_score
        official, ours = _official(totals, official_key), result.figures[key]
        rows.append([name, official, _ours(ours), span(ours.interval), ours.n, ours.failed])
        reasons.append((name, ours.reason))
    title = f"HaluMem: {result.n} judgment(s) on {result.people} user(s)"
    yield Table(title, ["", "official", "ours", INTERVAL, "n", "failed"], rows)
    for reason, names in names_by_remark(reasons).items():
        yield Text(sentence(f"{', '.join(names)} {'are' if names[1:] else 'is'} {reason}"), "note")
    for note in distinct(one.interval_note for one in result.figures.values())[:1]:
        yield Text(sentence(note), "note")
    yield GAP


def _memory_types(result: HaluMemResult) -> Table:
    keys = ("memory_accuracy", "recall", "update_accuracy", "false_memory_resistance")
    official = result.overall_score["memory_type_accuracy"]
    rows = [
        [kind, _official(official[kind], "memory_acc"), *(_ours(own[key]) for key in keys)]
        for kind, own in result.by_memory_type.items()
    ]
    header = ["", "official", "ours", "recall", "updates", "resistance"]
    return Table("Accuracy by memory type", header, rows)


def _question_types(strata: Mapping[str, Summary]) -> Table:
    wrong = ("Hallucination", "Omission")
    rows = [
        [name, one.n, *with_interval(one.estimate), *(one.labels.get(label, 0) for label in wrong)]
        for name, one in strata.items()
    ]
    header = ["", "n", "correct", INTERVAL, "invented", "omitted"]
    return Table("Answers by question type", header, rows)


def _ours(summary: Summary) -> str:
    return _unless_withheld(summary.mean, summary.reason)


def _official(section: Mapping[str, Any], key: str) -> str:
    return _unless_withheld(section[key], section.get(f"{key}_reason"))


def _unless_withheld(value: float | None, reason: str | None) -> str:
    return WITHHELD.kind if reason and reason.startswith(WITHHELD.kind) else figure(value)


def simlife(result: SimLifeResult) -> Blocks:
    yield Text(
        f"simlife: {result.system} on {result.people:,} person(s), "
        f"{result.checks:,} checks, {result.repeats} time(s) over",
        "heading",
    )
    delays = {
        f"after {delay} days" if delay.isdigit() else delay: one
        for delay, one in result.recall_by_delay.items()
    }
    faults = {
        "staleness": result.staleness,
        "over-generalisation": result.over_generalisation,
        "identity confusion": result.identity_confusion,
        "said-once loss": result.said_once_loss,
        "false memories": result.false_memories,
    }
    health = result.health
    yield _measures("Recall", {**delays, "all": result.recall})
    yield _measures("Faults (lower is better)", faults, lower_is_better=True)
    yield _measures("Right answers", {**result.right, "health": health})
    yield Text(f"health = {result.health_formula}", "note")
    yield Text("Guessing gives 0.25 on habit, and on over-generalisation.", "note")
    if health.interval_note:
        yield Text(f"Intervals: {health.interval_note}.", "note")
    yield GAP
    if result.naturalness.bounds:
        yield _measures("Chat replies", {"naturalness": result.naturalness})
    else:
        yield Text(f"Naturalness is {result.naturalness.reason}.")
    yield GAP
    yield from failures(result.failures, result.outcomes)
    if health.failed:
        yield Text(f"With its failed answers, health could be {span(health.bounds)}.", "warning")
    if result.repeats > 1:
        yield Text("The first repeat's work follows; the JSON has each one's.", "note")
    yield from system_run(result.runs[0])
    usage = sum((one.answerer_usage for one in result.runs), result.usage)
    yield from footer(usage, result.signature)


def _measures(title: str, measures: Mapping[str, Measure], lower_is_better: bool = False) -> Plot:
    points = []
    for name, one in measures.items():
        cells = (one.n, one.failed, figure(one.spread, missing=""))
        points.append(Point(name, one.estimate, cells, lower_is_better=lower_is_better))
    return Plot(title, points, ("", "mean", "n", "failed", "repeat spread"))


def simulate(result: SimulateResult) -> Blocks:
    sizes = {
        "people": result.people,
        "sessions": result.sessions,
        "messages": result.messages,
        "tokens (est.)": result.tokens,
        "facts": result.facts,
        "habit probes": result.habit_probes,
    }
    yield Table("Lives", list(sizes), [[f"{one:,}" for one in sizes.values()]], text_columns=0)
    yield Table("Items", ["track/stratum", "n"], result.items.items())
    if result.traps:
        title = f"Traps ({result.trap_rate:.1%} of user messages, filler aside)"
        yield Table(title, ["kind", "n"], result.traps.items())
    kept = result.kept
    if result.reworded or kept:
        yield Text(f"{result.reworded} session(s) reworded; {len(kept)} kept their templates.")
    for one in kept[:_MOST_FAILURES]:
        yield Text(f"{one.session} ({one.kind}): {one.reason}")
    if len(kept) > _MOST_FAILURES:
        yield Text(f"{len(kept) - _MOST_FAILURES} more are listed in simulation.json.")
    history, runs = (str(Path(result.out) / one) for one in ("history.jsonl", "runs"))
    yield next_command(shlex.join(["reconstruct", history, "--out", runs]))
    yield from footer(result.usage, result.signature)
