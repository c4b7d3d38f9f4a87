"""What a judge made of each probe, whether it is ours, a file of labels or a function."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.progress import progress
from personajudge.core.readers.gaps import is_gap
from personajudge.core.readers.notices import listed, warn
from personajudge.core.records import Item, Label, Verdict
from personajudge.metaeval.audit.sides import JudgeSource, read_side
from personajudge.metaeval.audit.spelling import normal_form
from personajudge.metaeval.stress.kinds import Target
from personajudge.metaeval.stress.probes import Probe
from personajudge.rubrics import Criterion

Judge = Callable[[Item], bool | int | str | None]
State = Literal["accepted", "rejected", "failed", "not_applicable"]


class Outcome(NamedTuple):
    state: State
    label: str | None = None
    reason: str = ""
    confidence: float | None = None


def of_verdict(verdict: Verdict, accept: Collection[str]) -> Outcome:
    if verdict.status != "scored":
        return Outcome(verdict.status, reason=verdict.reason)
    return _of_label(verdict.label, accept)._replace(
        reason=verdict.reason, confidence=verdict.confidence
    )


def of_function(
    judge: Judge, probes: Sequence[Probe], criterion: Criterion, accept: Collection[str]
) -> list[Outcome]:
    outcomes = []
    declared = {*accept, *map(normal_form, criterion.labels)}
    with progress("Judging", len(probes)) as advance:
        for probe in probes:
            # The tags would give the right verdict away.
            tags = {k: v for k, v in probe.item.tags.items() if not k.startswith("stress_")}
            outcome = _ask(judge, probe.item.model_copy(update={"tags": tags}), accept)
            if is_gap(outcome.label) and outcome.label not in declared:
                outcome = Outcome("failed", reason="The label is missing.")
            outcomes.append(outcome)
            advance(1)
    return outcomes


def of_file(
    verdicts: JudgeSource, probes: Sequence[Probe], criterion: Criterion, accept: Collection[str]
) -> list[Outcome]:
    file = file_of(verdicts)
    rows = read_side(verdicts, "judge's", scales={None: [*accept, *criterion.labels]}).rows
    if len(named := {one.criterion for one in rows}) > 1:
        rows = [one for one in rows if one.criterion == criterion.id]
        if not rows:
            raise InputError(
                f"there are several criteria ({listed(sorted(map(str, named)))})",
                file=file,
                fix="keep the rows of one, or name it with --rubric and --criterion",
            )
    wanted = {one.item.id for one in probes}
    by_id: dict[str, Label] = {}
    for row in rows:
        if row.id not in wanted:
            problem = f"'{row.id}' is not one of the probes"
            fix = "give the same items, --history, --persona, --rubric, --seed and --sample as "
            raise InputError(problem, file=file, row=row.row, field="id", fix=fix + "for --probes")
        if by_id.setdefault(row.id, row) is not row:
            problem, fix = f"'{row.id}' has several labels", "keep the labels of one judge"
            raise InputError(problem, file=file, row=row.row, field="id", fix=fix)
    return [_of_row(by_id.get(one.item.id), accept) for one in probes]


def require_an_accepted_label(
    given: Sequence[Outcome], accepted: Sequence[str], target: Target, *, is_stated: bool
) -> None:
    """A misspelt label would show as a judge with no leniency at all, and pass the gate."""
    used = sorted({one.label for one in given if one.label})
    if not used or not set(used).isdisjoint(accepted):
        return
    if {*used, *accepted} <= set(map(normal_form, target.criterion.labels)):
        return
    problem = f"the judge's labels are {listed(used)}, and never {listed(accepted)}"
    if not is_stated or len(used) > 1:
        raise InputError(problem, fix="name the label that means acceptance with --accept")
    warn(None, f"Every probe was rejected: {problem}.")


def _of_row(row: Label | None, accept: Collection[str]) -> Outcome:
    if row is None:
        return Outcome("failed", reason="The file has no verdict for it.")
    reason = str(row.tags.get("reason") or "")
    if row.status != "scored":
        return Outcome(row.status, reason=reason)
    return _of_label(row.label, accept)._replace(reason=reason)


def _ask(judge: Judge, item: Item, accept: Collection[str]) -> Outcome:
    try:
        answer: object = judge(item)
    except Exception as error:
        # Only the type: a provider's message can hold a key.
        return Outcome("failed", reason=f"The judge raised {type(error).__name__}.")
    if isinstance(answer, bool | np.bool_):
        return Outcome("accepted" if answer else "rejected")
    if isinstance(answer, str | int):
        return _of_label(str(answer), accept)
    return Outcome("failed", reason=f"The judge returned {type(answer).__name__}, not a label.")


def _of_label(label: str | None, accept: Collection[str]) -> Outcome:
    if not (label := normal_form(label or "")):
        return Outcome("failed", reason="The label is blank.")
    return Outcome("accepted" if label in accept else "rejected", label)
