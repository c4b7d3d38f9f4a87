"""`reconstruct`: an agent reads each person's history, and writes a persona for each run."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Unpack

from personajudge.core.cluster import open_cluster
from personajudge.core.english.language import ENGLISH_ONLY, USE_AN_LLM
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import (
    EMBEDDED,
    EngineOptions,
    EngineSettings,
    engine_settings,
)
from personajudge.core.progress import listener, progress
from personajudge.core.readers import HistorySource, read_history
from personajudge.core.readers.notices import listed
from personajudge.core.records import Message
from personajudge.core.running import map_bounded, run_sync
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.reconstruction.agents.agent import Agent, Draft, Task
from personajudge.reconstruction.agents.baseline import Baseline
from personajudge.reconstruction.agents.command import CommandAgent
from personajudge.reconstruction.agents.folder import OutputFolder, file_names
from personajudge.reconstruction.agents.llm_reader import LLMReader
from personajudge.reconstruction.agents.people import chosen_histories
from personajudge.reconstruction.agents.results import PersonRun, ReconstructResult, RunFailure
from personajudge.reconstruction.agents.spreading import SpreadAgent, on_a_worker
from personajudge.reconstruction.agents.template import Template, TemplateSource, load_template

log = logging.getLogger("personajudge")

_NOT_ENDED = Draft(
    None, None, failures=[RunFailure(step="run", kind="interrupted", reason="it did not end")]
)


def reconstruct(
    history: HistorySource,
    out: PathArg,
    *,
    runs: int = 1,
    person: str | Sequence[str] | None = None,
    template: TemplateSource | None = None,
    agent_command: str | None = None,
    time_limit: float | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> ReconstructResult:
    """Reconstruct each person's persona into `out`/run-N/<person>.json, which `score` reads.

    The agent is `agent_command` if given, else the LLM named by `model`, else the embedded
    baseline. Runs that an earlier call finished in `out` are kept, and the rest are made.

    Args:
        history: The chats.
        out: A new or empty folder, or one that the same call has written to.
        runs: How many independent runs to make of each person.
        person: Only this person, or these. It also names a history that names nobody.
        template: The fields to fill: a YAML file, a mapping or a pydantic model.
        agent_command: A shell command, run in a fresh folder that holds the history.
        time_limit: Seconds that one run of the command may take. Default: 1,800.
        force: Make anew the runs in `out` that are of another agent, version or history.
        **engine: `model`, `base_url`, `cache_dir` and the other engine options.
    """
    settings = engine_settings(**engine)
    if runs < 1:
        raise InputError(f"cannot make {runs} runs", fix="give --runs 1 or more")
    fields = load_template(template)
    wanted = [person] if isinstance(person, str) else person or ()
    messages = read_history(history, people=wanted)
    histories = chosen_histories(messages, wanted, file_of(history))
    names = file_names({*histories, *(one.person for one in messages if one.person)})
    tasks = {
        f"run-{run}/{names[name]}": Task(name, run, said)
        for run in range(1, runs + 1)
        for name, said in histories.items()
    }
    folder = OutputFolder(out, force)

    async def work() -> tuple[list[PersonRun], list[str], Usage]:
        async with AsyncExitStack() as stack:
            agent = _agent(settings, fields, agent_command, time_limit, stack)
            if settings.scheduler is None:
                records, others = await _Job(agent, fields, histories, folder).finish(tasks)
                return records, others, sum((one.usage for one in records if not one.kept), Usage())
            cache = stack.enter_context(open_cache(settings))
            opener = partial(on_a_worker, fields)
            async with open_cluster(settings, cache, opener, agent.workers) as cluster:
                job = _Job(SpreadAgent(agent, cluster, len(tasks)), fields, histories, folder)
                return *await job.finish(tasks), cluster.usage

    records, other_files, usage = run_sync(work())
    is_unnamed = not person and messages[0].person is None
    result = _result(out, records, usage, tuple(_warnings(records, other_files, is_unnamed)))
    for warning in result.warnings:
        log.warning("%s", warning)
    folder.write_summary(result)
    return result


def _result(
    out: PathArg, records: Sequence[PersonRun], usage: Usage, warnings: tuple[str, ...] = ()
) -> ReconstructResult:
    return ReconstructResult(
        agent=records[0].agent,
        out=os.fspath(out),
        runs=tuple(records),
        failed=sum(one.status != "complete" for one in records),
        warnings=warnings,
        usage=usage,
        signature=records[-1].signature,
    )


def _agent(
    settings: EngineSettings,
    template: Template,
    command: str | None,
    time_limit: float | None,
    stack: AsyncExitStack,
) -> Agent:
    if command is not None:
        if settings.model != EMBEDDED:
            raise InputError("two agents are named", fix="give --agent-command or --model")
        if settings.scheduler is not None:
            raise InputError(
                "an external command runs on this machine only",
                fix="give --agent-command or --scheduler",
            )
        # Runs of a memory system may share its store, so they overlap only when asked to.
        workers = settings.concurrency if "concurrency" in settings.model_fields_set else 1
        return CommandAgent(command, template, time_limit, workers)
    if time_limit is not None:
        raise InputError(
            "a time limit applies only to an external command",
            fix="add --agent-command, or limit an LLM's requests with --timeout",
        )
    cache = stack.enter_context(open_cache(settings))
    if settings.model == EMBEDDED:
        return Baseline(EmbeddedModels(settings, cache), template)
    reader = LLMReader(settings, cache, template)
    stack.push_async_callback(reader.aclose)
    return reader


class _Job:
    """One agent's work on one folder. Each run is written as soon as it ends."""

    def __init__(
        self,
        agent: Agent,
        template: Template,
        histories: Mapping[str, Sequence[Message]],
        folder: OutputFolder,
    ) -> None:
        self._agent = agent
        self._common: Signature = {
            "task": "reconstruct",
            "agent": agent.kind,
            "template": short_hash(template.model_dump()),
        }
        self._folder = folder
        self._setup = str(sign({**self._common, **agent.setup()})["id"])
        self._hashes = {
            person: short_hash([one.model_dump(mode="json", exclude={"tags"}) for one in said])
            for person, said in histories.items()
        }

    async def finish(self, tasks: Mapping[str, Task]) -> tuple[list[PersonRun], list[str]]:
        """The record of each task, and the files of other runs that are in the folder."""
        earlier = self._folder.earlier_runs(self._setup, self._hashes, tasks)
        records = {
            file: record.model_copy(update={"kept": True})
            for file, record in earlier.items()
            if record.status == "complete"
        }
        unfinished = [file for file in tasks if file not in records]
        records |= {file: self._record(file, tasks[file], _NOT_ENDED) for file in unfinished}
        if len(tasks) > 1:
            # If the call is cut off, `score` must learn whom a run's folder still lacks.
            self._folder.write_summary(_result(self._folder.path, [*records.values()], Usage()))
        is_one_of_many = len(unfinished) > 1
        with progress("Reconstructing", len(unfinished) if is_one_of_many else 0) as advance:

            async def make(file: str) -> None:
                if is_one_of_many:
                    listener.set(None)  # The bars of several runs would overwrite each other.
                draft = await self._agent.reconstruct(tasks[file])
                records[file] = self._record(file, tasks[file], draft)
                if draft.claims is not None:
                    self._folder.write_run(file, records[file], draft.claims)
                advance(1)

            await map_bounded(make, unfinished, self._agent.workers)
        ours = {records[file].file for file in tasks}
        return [records[file] for file in tasks], sorted(one for one in earlier if one not in ours)

    def _record(self, file: str, task: Task, draft: Draft) -> PersonRun:
        failed = draft.claims is None
        return PersonRun(
            run=task.run,
            person=task.person,
            agent=self._agent.kind,
            status="failed" if failed else "incomplete" if draft.failures else "complete",
            file=None if failed else file,
            claims=len(draft.claims or ()),
            superseded=sum(one.valid_to is not None for one in draft.claims or ()),
            messages=len(task.history),
            share_read=draft.share_read,
            share_read_reason=draft.share_read_reason,
            bad_citations=draft.bad_citations,
            dropped=tuple(draft.dropped),
            failures=tuple(draft.failures),
            usage=draft.usage,
            setup=self._setup,
            history=self._hashes[task.person],
            signature=sign({**self._common, **self._agent.describe()}),
        )


def _warnings(
    records: Sequence[PersonRun], other_files: Sequence[str], is_unnamed: bool
) -> Iterator[str]:
    if is_unnamed:
        yield (
            f"The history names nobody, so the persona is that of '{records[0].person}'. "
            "To file it under another name, give that with --person."
        )
    if other_files:
        yield f"`score` will also read these earlier runs in the folder: {listed(other_files)}."
    if records[0].agent != "baseline":
        if failed := sum(one.status != "complete" for one in records):
            yield f"{failed} of {len(records)} run(s) did not finish. Run again to retry them."
        return
    if records[-1].run > 1:
        yield "The baseline gives the same persona in every run, so its agreement says nothing."
    if foreign := list(dict.fromkeys(one.person for one in records if one.share_read != 1)):
        yield (
            f"The baseline skipped messages of {listed(foreign)}: {ENGLISH_ONLY}. "
            f"To read them, {USE_AN_LLM}."
        )
