"""`score` judges a system's results, and `metrics` computes every figure from judged records."""

from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from math import fsum
from typing import Any, Literal, Unpack

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.engine import Engines, open_cache
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import engine_settings, refuse_scheduler
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import document_of, output_file
from personajudge.core.readers import TableSource
from personajudge.core.readers.notices import warn
from personajudge.core.records import FORMAT_VERSION
from personajudge.core.results import Result, Table
from personajudge.core.running import run_sync
from personajudge.core.signature import Signature, sign
from personajudge.judge.results import Summary
from personajudge.suites.figures import nested_table, per_group, warned
from personajudge.suites.halumem.embedded import EmbeddedSessionJudge
from personajudge.suites.halumem.figures import (
    QUIRKS,
    Loss,
    Stage,
    count_quirks,
    losses,
    of_answers,
    of_points,
    our_figures,
    without_repeats,
)
from personajudge.suites.halumem.judging import (
    RecordLists,
    SessionJudge,
    is_wrong_answer,
    judge_sessions,
)
from personajudge.suites.halumem.layouts import (
    ScoredFile,
    ScoredSource,
    SystemUser,
    read_scored,
    read_users,
)
from personajudge.suites.halumem.llm import LLMSessionJudge
from personajudge.suites.halumem.official import MILLISECONDS_A_MINUTE, overall_score

SCORED = document_of("a scored file", lambda found: found["signature"]["task"] == "halumem")
_SIGNS_OF_A_BAD_FILE = ("flags_misread", "verdicts_off_the_scale", "repeated_records")


class HaluMemResult(Result):
    """`overall_score` is the official layout. All else is ours, and leaves failures out.

    `withheld` counts the records, outside `n`, that the engine cannot judge.
    """

    kind: Literal["halumem"] = "halumem"
    format_version: int = FORMAT_VERSION
    overall_score: dict[str, Any]
    figures: dict[str, Summary]
    by_memory_type: dict[str, dict[str, Summary]]
    by_question_type: dict[str, Summary]
    by_difficulty: dict[str, Summary]
    by_person: dict[str, dict[str, Summary]]
    lost_at: dict[Stage, int]
    losses: tuple[Loss, ...]
    quirks: dict[str, int]
    people: int
    n: int
    failed: int
    withheld: int = 0
    first_failure: str | None = None
    excluded: dict[str, int] = {}
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()
    signature: Signature

    @property
    def judged_nothing(self) -> bool:
        return self.n == self.failed

    _HEADLINES = {"figures": "figure mean interval_low interval_high n failed reason"}

    def _tables(self) -> dict[str, Table]:
        return {
            "figures": Table(Summary, self.figures.items(), ("figure",)),
            "people": nested_table(Summary, self.by_person, "person", "figure"),
            "memory_types": nested_table(Summary, self.by_memory_type, "memory_type", "figure"),
            "question_types": Table(Summary, self.by_question_type.items(), ("question_type",)),
            "difficulties": Table(Summary, self.by_difficulty.items(), ("difficulty",)),
            "losses": Table(Loss, self.losses),
        }


def score(
    results: TableSource,
    *,
    out: PathArg | None = None,
    batch_size: int | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> HaluMemResult:
    """Judge a system's extraction, updates and answers.

    Args:
        results: The official system file, or its users as dicts.
        out: A JSON file for the official scored layout. It is written whole or not at all.
        batch_size: The most items in one call to an LLM. 1 is the official scorer's way.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, `base_url`, `max_cost` and the other engine options.
    """
    refuse_scheduler(engine, "HaluMem")
    settings = engine_settings(**engine)
    if batch_size is not None and batch_size < 1:
        raise InputError(f"the batch size is {batch_size}", fix="give 1 or more")
    users, warnings = read_users(results, SystemUser)
    sessions = [session for user in users for session in user.sessions]
    real = [one for one in sessions if not one.is_generated_qa_session]
    if not any(one.memory_points or one.extracted_memories or one.questions for one in real):
        raise InputError(
            "no chat session has a gold point, a memory or a question",
            file=file_of(results),
            fix="check the run that wrote this file",
        )
    output = output_file(out, SCORED, results, force=force)
    with open_cache(settings) as cache:
        engines = Engines(settings, cache)
        lists, judge = run_sync(_judge(users, engines, batch_size))
    adding = fsum(one.add_dialogue_duration_ms or 0 for one in sessions) / MILLISECONDS_A_MINUTE
    times = {"time_consuming": {"add_dialogue_duration_time": adding}}
    signature = sign({"task": "halumem", **judge, "run": users[0].conditions})
    records = (one for rows in lists.values() for one in rows)
    failures = [one[key] for one in records for key in ("failure", "tracing_failure") if key in one]
    result = _measure(
        read_scored({**lists, "overall_score": times, "signature": signature}),
        warnings,
        usage=engines.usage,
        first_failure=next(iter(failures), None),
        excluded={"filler_sessions": len(sessions) - len(real)},
    )
    wrong = filter(is_wrong_answer, lists["question_answering_records"])
    for record, loss in zip(wrong, result.losses, strict=True):
        record["lost_at"] = loss.stage
    output.judged_nothing = result.judged_nothing
    output.write_json({**result.model_dump(mode="json", exclude={"losses"}), **lists})
    if failures:
        warn(None, f"{len(failures)} judgment(s) failed. The first: {failures[0]}")
    return result


async def _judge(
    users: Sequence[SystemUser], engines: Engines, batch_size: int | None
) -> tuple[RecordLists, Signature]:
    settings = engines.settings
    async with aclosing(engines):
        judge: SessionJudge = (
            LLMSessionJudge(engines.llm(settings.model), settings.concurrency, batch_size)
            if settings.is_llm
            else EmbeddedSessionJudge(engines.embedded)
        )
        return await judge_sessions(judge, users), judge.describe()


def metrics(scored: ScoredSource) -> HaluMemResult:
    """Compute the official totals, and ours, from a scored file. No model is asked.

    Args:
        scored: A file that `score` or the official scorer wrote, or its content.
    """
    result = _measure(read_scored(scored))
    warned(result.warnings)
    return result


def _measure(scored: ScoredFile, warnings: Sequence[str] = (), **of_run: Any) -> HaluMemResult:
    records = without_repeats(scored)
    people = sorted({one.uuid for one in scored.records})
    lost = tuple(losses(scored))
    counts = count_quirks(scored, records)
    faults = (f"{counts[name]} {QUIRKS[name]}." for name in _SIGNS_OF_A_BAD_FILE if counts[name])
    withheld = sum(one.verdict is None and not one.has_failed for one in scored.records)
    signature = scored.signature or {}
    if not {"id", "model", "version"} <= signature.keys():
        signature = sign({"task": "halumem", "model": "unknown judge"})
    return HaluMemResult(
        overall_score=overall_score(scored),
        figures=our_figures(records),
        by_memory_type={kind: of_points(records, kind) for kind in sorted(records.memory_types)},
        by_question_type=per_group(records.answers, lambda one: one.question_type, of_answers),
        by_difficulty=per_group(records.answers, lambda one: one.difficulty, of_answers),
        by_person={uuid: our_figures(records.of_person(uuid)) for uuid in people},
        lost_at=dict(Counter(one.stage for one in lost).most_common()),
        losses=lost,
        quirks=counts,
        people=len(people),
        n=len(scored.records) - withheld,
        failed=sum(one.has_failed for one in scored.records),
        withheld=withheld,
        warnings=(*warnings, *faults),
        signature=signature,
        **of_run,
    )
