"""`score`: a system's results through the four tasks, into the official scored layout."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from math import fsum
from typing import Unpack

from personajudge.cache import Cache
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache, open_engine
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import (
    EngineOptions,
    EngineSettings,
    engine_settings,
    refuse_scheduler,
)
from personajudge.core.output_kinds import document_of
from personajudge.core.outputs import output_file
from personajudge.core.progress import progress
from personajudge.core.readers import TableSource
from personajudge.core.running import map_bounded, run_sync
from personajudge.core.signature import Signature, sign
from personajudge.suites.halumem.embedded import EmbeddedSessionJudge
from personajudge.suites.halumem.judging import Fields, SessionWork
from personajudge.suites.halumem.layouts import SystemUser, read_system_file
from personajudge.suites.halumem.llm import LLMSessionJudge
from personajudge.suites.halumem.measuring import measure
from personajudge.suites.halumem.official import MILLISECONDS_A_MINUTE
from personajudge.suites.halumem.results import HaluMemResult
from personajudge.suites.halumem.scored import read_scored
from personajudge.suites.halumem.stages import losses
from personajudge.suites.halumem.tasks import SessionJudge

log = logging.getLogger("personajudge")

Lists = dict[str, list[Fields]]

SCORED = document_of("a scored file", lambda found: found["signature"]["task"] == "halumem")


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
    users, warnings = read_system_file(results)
    sessions = [session for user in users for session in user.sessions]
    real = [one for one in sessions if not one.is_generated_qa_session]
    if not any(one.memory_points or one.extracted_memories or one.questions for one in real):
        raise InputError(
            "no chat session has a gold point, a memory or a question",
            file=file_of(results),
            fix="check the run that wrote this file",
        )
    for warning in warnings:
        log.warning("%s", warning)
    output = output_file(out, SCORED, results, force=force)
    with open_cache(settings) as cache:
        lists, usage, signature = run_sync(_judge(users, settings, cache, batch_size))
        adding = fsum(one.add_dialogue_duration_ms or 0 for one in sessions) / MILLISECONDS_A_MINUTE
        times = {"time_consuming": {"add_dialogue_duration_time": adding}}
        scored = read_scored({**lists, "overall_score": times, "signature": signature})
        for at, loss in losses(scored):
            lists["question_answering_records"][at]["lost_at"] = loss.stage
        failures = _failures(lists)
        result = measure(scored)
        result = result.model_copy(
            update={
                "usage": usage,
                "first_failure": next(iter(failures), None),
                "excluded": {"filler_sessions": len(sessions) - len(real)},
                "warnings": (*warnings, *result.warnings),
            }
        )
    output.judged_nothing = result.judged_nothing
    output.write_json({**result.model_dump(mode="json", exclude={"losses"}), **lists})
    if failures:
        log.warning("%d judgment(s) failed. The first: %s", len(failures), failures[0])
    return result


async def _judge(
    users: Sequence[SystemUser], settings: EngineSettings, cache: Cache, batch_size: int | None
) -> tuple[Lists, Usage, Signature]:
    async with open_engine(settings, cache) as engine:
        judge: SessionJudge
        if isinstance(engine, EmbeddedModels):
            judge, workers = EmbeddedSessionJudge(engine), 1
        else:
            workers = settings.concurrency
            judge = LLMSessionJudge(engine, workers, batch_size)
        jobs = [
            SessionWork(judge, user, at)
            for user in users
            for at, session in enumerate(user.sessions)
            if not session.is_generated_qa_session
        ]
        with progress("Judging chat sessions", len(jobs)) as advance:

            async def counted(job: SessionWork) -> Lists:
                records = await job.records()
                advance(1)
                return records

            found = await map_bounded(counted, jobs, workers)
        lists: Lists = defaultdict(list)
        for records in found:
            for name, rows in records.items():
                lists[name] += rows
        described = {"task": "halumem", **judge.describe(), "run": users[0].conditions}
        return lists, engine.usage, sign(described)


def _failures(lists: Lists) -> list[str]:
    records = (record for rows in lists.values() for record in rows)
    return [
        str(one[key]) for one in records for key in ("failure", "tracing_failure") if key in one
    ]
