"""HABIT-Bench's results in the terminal."""

from personajudge.report.footer import print_footer
from personajudge.report.systems import print_system_run
from personajudge.report.terminal import figure, print_table, say, span
from personajudge.report.wording import sentence
from personajudge.suites.habit import HabitResult

_HEADLINES = {
    "evidence_hit_rate_at_5": "Hit@5",
    "evidence_recall_at_5_macro": "evidence recall@5",
    "evidence_mrr_at_5": "MRR@5",
    "joint_answer_evidence_hit_rate_at_5": "joint answer and evidence",
    "nonbinding_intrusion_rate_at_5": "non-binding intrusion",
    "clean_grounded_answer_rate_at_5": "clean grounded answer",
    "context_evidence_recall_macro": "evidence in the context",
    "joint_answer_context_evidence_hit_rate": "joint answer and evidence",
}
_COLUMNS = {
    "evidence_hit_rate_at_5": "Hit@5",
    "evidence_recall_at_5_macro": "recall@5",
    "joint_answer_evidence_hit_rate_at_5": "joint",
    "context_evidence_recall_macro": "in context",
}


def print_habit(result: HabitResult) -> None:
    if result.run:
        print_system_run(result.run)
        say()
    _print_headlines(result)
    _print_groups(result, "domain", "By domain")
    _print_groups(result, "domain_probe_type", "By probe type")
    if result.distractors:
        rows = [
            [kind, one.offered, one.chosen, figure(one.rate.mean), span(one.rate.interval)]
            for kind, one in result.distractors.items()
        ]
        print_table("Distractors", ["kind", "offered", "chosen", "rate", "95% interval"], rows)
        if result.unexplained_errors:
            say(f"The key gives no kind for {result.unexplained_errors} other wrong choice(s).")
    for name, count in result.excluded.items():
        if count:
            say(f"{name.replace('_', ' ').capitalize()}: {count}.")
    if result.failed:
        say(
            f"{result.failed} probe(s) failed and are left out; with them, accuracy would be "
            f"{span(result.overall['accuracy_bounds'])}. The first: {result.first_failure}"
        )
    print_footer(result.usage, result.signature)


def _print_headlines(result: HabitResult) -> None:
    named = {
        "accuracy": result.figures["accuracy"],
        "macro accuracy": result.macro_accuracy,
        **{name: result.figures[key] for key, name in _HEADLINES.items() if key in result.figures},
    }
    if result.false_personalization_cost.n:
        named["false personalisation"] = result.false_personalization_cost
    rows = [[name, figure(one.mean), span(one.interval), one.n] for name, one in named.items()]
    title = f"HABIT-Bench: {result.method_name}, on {result.people} user(s)"
    print_table(title, ["", "mean", "95% interval", "n"], rows)
    if note := result.figures["accuracy"].note:
        say(f"{sentence(note)}\n", "dim")


def _print_groups(result: HabitResult, field: str, title: str) -> None:
    keys = [key for key in _COLUMNS if key in result.overall]
    rows = [
        [
            one["group"],
            one["total"],
            figure(one["accuracy"]),
            span(one["accuracy_interval"]),
            *(figure(one.get(key)) for key in keys),
        ]
        for one in result.groups
        if one["group_field"] == field
    ]
    print_table(title, ["", "n", "accuracy", "95% interval", *(_COLUMNS[k] for k in keys)], rows)
