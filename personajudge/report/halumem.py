"""HaluMem's results in the terminal."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from personajudge.judge.results import Summary
from personajudge.report.footer import print_footer
from personajudge.report.systems import print_system_run
from personajudge.report.terminal import figure, print_table, say, span
from personajudge.report.wording import sentence
from personajudge.suites.halumem import QUIRKS, WITHHELD, HaluMemResult, HaluMemRun

# Our figure's key, its name, and the official figure's place.
_HEADLINES = (
    ("recall", "recall", ("memory_integrity", "recall(all)")),
    ("recall_with_half_credit", "weighted recall", ("memory_integrity", "weighted_recall(all)")),
    ("target_precision", "target precision", ("memory_accuracy", "target_accuracy(all)")),
    ("accuracy", "accuracy", ("memory_accuracy", "weighted_accuracy(all)")),
    ("f1", "F1", ("memory_extraction_f1",)),
    (
        "false_memory_resistance",
        "false-memory resistance",
        ("memory_accuracy", "interference_accuracy(all)"),
    ),
    ("update_accuracy", "updates correct", ("memory_update", "correct_update_memory_ratio(all)")),
    ("qa_accuracy", "answers correct", ("question_answering", "correct_qa_ratio(all)")),
)
_STAGES = {
    "extraction": "the fact was not stored whole",
    "update": "its new version was not stored whole",
    "retrieval": "it was stored, but not retrieved",
    "answering": "it was retrieved, but not used",
    "abstention": "there was no such fact, and the reply did not say so",
    "after_storage": "it was stored; what was retrieved is not known",
    "unknown": "its gold point has no verdict",
}


def print_halumem(result: HaluMemResult) -> None:
    _print_headlines(result)
    _print_memory_types(result)
    _print_answers(result.by_question_type)
    if result.people > 1:
        keys = ("recall", "accuracy", "update_accuracy", "qa_accuracy")
        rows = [
            [person, *(_shown(own[key].mean, own[key].reason) for key in keys)]
            for person, own in result.by_person.items()
        ]
        print_table("By person", ["", "recall", "accuracy", "updates", "answers"], rows)
    if result.lost_at:
        lost = [[stage, _STAGES[stage], count] for stage, count in result.lost_at.items()]
        print_table("Where wrong answers were lost", ["stage", "", "n"], lost, text_columns=2)
    if quirks := [[count, QUIRKS[name]] for name, count in result.quirks.items() if count]:
        print_table("Why our figures differ", ["n", ""], quirks, text_columns=2)
    if fillers := result.excluded.get("filler_sessions"):
        say(f"{fillers} filler chat session(s) are not scored.")
    if result.failed:
        say(
            f"{result.failed} of {result.n} judgment(s) failed. The official figures give them "
            "no credit; ours leave them out."
        )
    print_footer(result.usage, result.signature)


def print_halumem_run(result: HaluMemRun) -> None:
    print_system_run(result.run)
    say(f"Wrote the results of {result.people} user(s) to {result.results}.")
    if result.scored:
        say()
        print_halumem(result.scored)
    else:
        say("To judge them, pass that file to `personajudge suite halumem score`.")


def _print_headlines(result: HaluMemResult) -> None:
    rows = []
    for key, name, (section, *inner) in _HEADLINES:
        totals, ours = result.overall_score, result.figures[key]
        official = _official(totals[section], *inner) if inner else _official(totals, section)
        shown = _shown(ours.mean, ours.reason)
        rows.append([name, official, shown, span(ours.interval), ours.n, ours.failed])
    header = ["", "official", "ours", "95% interval", "n", "failed"]
    print_table(f"HaluMem: {result.n} judgment(s) on {result.people} user(s)", header, rows)
    lacking = defaultdict(list)
    for key, name, _ in _HEADLINES:
        if reason := result.figures[key].reason:
            lacking[reason].append(name)
    notes = [
        f"{', '.join(names)} {'are' if names[1:] else 'is'} {reason}"
        for reason, names in lacking.items()
    ]
    notes += [one.interval_note for one in result.figures.values() if one.interval_note][:1]
    for note in notes:
        say(sentence(note), "dim")
    if notes:
        say()


def _print_memory_types(result: HaluMemResult) -> None:
    keys = ("memory_accuracy", "recall", "update_accuracy", "false_memory_resistance")
    official = result.overall_score["memory_type_accuracy"]
    rows = [
        [
            kind,
            _official(official[kind], "memory_acc"),
            *(_shown(own[key].mean, own[key].reason) for key in keys),
        ]
        for kind, own in result.by_memory_type.items()
    ]
    if rows:
        header = ["", "official", "ours", "recall", "updates", "resistance"]
        print_table("Accuracy by memory type", header, rows)


def _print_answers(strata: Mapping[str, Summary]) -> None:
    rows = [
        [
            name,
            one.n,
            figure(one.mean),
            span(one.interval),
            *(one.labels.get(label, 0) for label in ("Hallucination", "Omission")),
        ]
        for name, one in strata.items()
    ]
    if rows:
        header = ["", "n", "correct", "95% interval", "invented", "omitted"]
        print_table("Answers by question type", header, rows)


def _official(section: Mapping[str, Any], key: str) -> str:
    return _shown(section[key], section.get(f"{key}_reason"))


def _shown(value: float | None, reason: str | None) -> str:
    return WITHHELD.kind if reason and reason.startswith(WITHHELD.kind) else figure(value)
