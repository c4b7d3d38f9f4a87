"""What a judge made of each probe, and the rates and misses that follow."""

import inspect
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np

from personajudge.core.errors import InputError
from personajudge.core.files import file_of
from personajudge.core.progress import progress
from personajudge.core.readers.notices import listed, warn
from personajudge.core.readers.rows import is_gap
from personajudge.core.records import Item, Label, Verdict
from personajudge.core.running import on_loop, run_sync, users_loop
from personajudge.core.stats.intervals import mean_estimate
from personajudge.metaeval.labels import JudgeSource, normal_form, read_label_set
from personajudge.metaeval.stress.probes import KINDS, Probe, expected_of
from personajudge.metaeval.stress.results import Miss, Rate, StressResult
from personajudge.rubrics import Criterion

ItemFunction = Callable[[Item], object]
State = Literal["accepted", "rejected", "failed", "not_applicable"]

_MOST_MISSES = 8


class ProbeVerdict(NamedTuple):
    state: State
    label: str | None = None
    reason: str = ""
    confidence: float | None = None


_JudgedProbes = Sequence[tuple[Probe, ProbeVerdict]]


def from_grade(verdict: Verdict, accept: Collection[str]) -> ProbeVerdict:
    if verdict.status != "scored":
        return ProbeVerdict(verdict.status, reason=verdict.reason)
    return _from_label(verdict.label, accept)._replace(
        reason=verdict.reason, confidence=verdict.confidence
    )


def from_function(
    judge: ItemFunction, probes: Sequence[Probe], criterion: Criterion, accept: Collection[str]
) -> list[ProbeVerdict]:
    found = []
    declared = {*accept, *map(normal_form, criterion.labels)}
    with progress("Judging", len(probes)) as advance:
        for probe in probes:
            verdict = _ask(judge, probe.unmarked, accept)
            if is_gap(verdict.label) and verdict.label not in declared:
                verdict = ProbeVerdict("failed", reason="The label is missing.")
            found.append(verdict)
            advance(1)
    return found


def _ask(judge: ItemFunction, item: Item, accept: Collection[str]) -> ProbeVerdict:
    try:
        answer = judge(item)
        if inspect.isawaitable(answer):
            answer = run_sync(on_loop(users_loop(), _awaited(answer)))
    except Exception as error:
        # Only the type: a provider's message can hold a key.
        return ProbeVerdict("failed", reason=f"The judge raised {type(error).__name__}.")
    if isinstance(answer, bool | np.bool_):
        return ProbeVerdict("accepted" if answer else "rejected")
    if isinstance(answer, str | int):
        return _from_label(str(answer), accept)
    return ProbeVerdict(
        "failed", reason=f"The judge returned {type(answer).__name__}, not a label."
    )


async def _awaited(answer: Awaitable[object]) -> object:
    return await answer


def from_labels(
    verdicts: JudgeSource, probes: Sequence[Probe], criterion: Criterion, accept: Collection[str]
) -> list[ProbeVerdict]:
    file = file_of(verdicts)
    rows = read_label_set(verdicts, "judge's", scales={None: [*accept, *criterion.labels]}).rows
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
    return [_from_row(by_id.get(one.item.id), accept) for one in probes]


def _from_row(row: Label | None, accept: Collection[str]) -> ProbeVerdict:
    if row is None:
        return ProbeVerdict("failed", reason="The file has no verdict for it.")
    reason = str(row.tags.get("reason") or "")
    if row.status != "scored":
        return ProbeVerdict(row.status, reason=reason)
    return _from_label(row.label, accept)._replace(reason=reason)


def _from_label(label: str | None, accept: Collection[str]) -> ProbeVerdict:
    if not (label := normal_form(label or "")):
        return ProbeVerdict("failed", reason="The label is blank.")
    return ProbeVerdict("accepted" if label in accept else "rejected", label)


def require_an_accepted_label(
    given: Sequence[ProbeVerdict], accepted: Sequence[str], criterion: Criterion, *, is_stated: bool
) -> None:
    """A misspelt label would show as a judge with no leniency at all, and pass the gate."""
    used = sorted({one.label for one in given if one.label})
    if not used or not set(used).isdisjoint(accepted):
        return
    if {*used, *accepted} <= set(map(normal_form, criterion.labels)):
        return
    problem = f"the judge's labels are {listed(used)}, and never {listed(accepted)}"
    if not is_stated or len(used) > 1:
        raise InputError(problem, fix="name the label that means acceptance with --accept")
    warn(None, f"Every probe was rejected: {problem}.")


def with_figures(
    result: StressResult, probes: Sequence[Probe], given: Sequence[ProbeVerdict]
) -> StressResult:
    judged = list(zip(probes, given, strict=True))
    wrong = [pair for pair in judged if expected_of(pair[0].kind) == "reject"]
    right = [pair for pair in judged if expected_of(pair[0].kind) == "accept"]
    failures = Counter(one.reason for one in given if one.state == "failed")
    kinds = {
        kind: one.model_copy(
            update={"acceptance": _rate("accepted", [p for p in judged if p[0].kind == kind])}
        )
        for kind, one in result.kinds.items()
    }
    return result.model_copy(
        update={
            "kinds": kinds,
            "leniency": _rate("accepted", wrong),
            "harshness": _rate("rejected", right),
            "failed": failures.total(),
            "failures": dict(failures.most_common()),
            "misses": _worst_misses(judged),
        }
    )


def _rate(state: State, judged: _JudgedProbes) -> Rate:
    """Probes of one item share its difficulty, so the interval resamples items."""
    states = Counter(verdict.state for _, verdict in judged)
    decided = [(probe, one) for probe, one in judged if one.state in ("accepted", "rejected")]
    estimate = mean_estimate(
        [float(one.state == state) for _, one in decided],
        [probe.source for probe, _ in decided],
        failed=states["failed"],
        if_empty="undefined: " + ("no probe was judged" if judged else "there is no such probe"),
    )
    return Rate.of(estimate, count=states[state], not_applicable=states["not_applicable"])


def _worst_misses(judged: _JudgedProbes) -> tuple[Miss, ...]:
    """Kinds take turns, the most often missed first; within one, the judge's surest."""
    sizes = Counter(probe.kind for probe, _ in judged)
    missed = [
        (probe, one)
        for probe, one in judged
        if one.state == ("rejected" if expected_of(probe.kind) == "accept" else "accepted")
    ]
    missed.sort(key=lambda pair: (-(pair[1].confidence or 0), pair[0].item.id))
    by_kind = [found for kind in KINDS if (found := [m for m in missed if m[0].kind == kind])]
    by_kind.sort(key=lambda found: -len(found) / sizes[found[0][0].kind])
    in_turn = [pair for turn in zip_longest(*by_kind) for pair in turn if pair]
    return tuple(
        Miss(
            id=probe.item.id,
            kind=probe.kind,
            expected=expected_of(probe.kind),
            prompt=probe.item.prompt,
            reference=probe.item.reference,
            reply=probe.item.reply,
            label=one.label,
            reason=one.reason,
        )
        for probe, one in in_turn[:_MOST_MISSES]
    )
