"""`reconstruct`: an agent reads each person's history, and writes a persona for each run."""

import logging
import os
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Unpack

from personajudge.core import plugins
from personajudge.core.cluster import open_workers
from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings, engine_settings
from personajudge.core.options import EngineOptions
from personajudge.core.readers import HistorySource, read_history
from personajudge.core.readers.notices import listed
from personajudge.core.running import map_counted, run_sync
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.reconstruction.agents.baseline import Baseline
from personajudge.reconstruction.agents.checking import bad_citations
from personajudge.reconstruction.agents.command import CommandAgent
from personajudge.reconstruction.agents.folder import OutputFolder, file_names
from personajudge.reconstruction.agents.function import AgentFunction, FunctionAgent
from personajudge.reconstruction.agents.llm_reader import LLMReader
from personajudge.reconstruction.agents.protocol import Agent, Draft, Task
from personajudge.reconstruction.agents.results import PersonRun, ReconstructResult, RunFailure
from personajudge.reconstruction.agents.template import Template, TemplateSource, load_template
from personajudge.reconstruction.inputs import chosen_histories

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
    agent: AgentFunction | str | None = None,
    agent_command: str | None = None,
    time_limit: float | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> ReconstructResult:
    """Reconstruct each person's persona into `out`/run-N/<person>.json, which `score` reads.

    The agent is `agent`, `agent_command` or the LLM named by `model`, and with none of them the
    embedded baseline. Runs that an earlier call finished in `out` are kept, and the rest are made.

    Args:
        history: The chats.
        out: A new or empty folder, or one that the same call has written to.
        runs: How many independent runs to make of each person.
        person: Only this person, or these. It also names a history that names nobody.
        template: The fields to fill: a YAML file, a mapping or a pydantic model.
        agent: A plain or async function, or its `module:name`. It gets one person's messages,
            oldest first, and returns their persona in any shape that `score` reads.
        agent_command: A shell command, run in a fresh folder that holds the history.
        time_limit: Seconds that one run of the command may take. Default: 1,800.
        force: Make anew the runs in `out` that are of another agent, version or history.
        **engine: `model`, `base_url`, `cache_dir` and the other engine options.
    """
    settings = engine_settings(**engine)
    if runs < 1:
        raise InputError(f"cannot make {runs} runs", fix="give --runs 1 or more")
    if agent is not None and template is not None:
        raise InputError(
            "a function is not handed the template, and chooses its own fields",
            fix="give --agent or --template",
        )
    function = plugins.load(agent) if isinstance(agent, str) else agent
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
    is_unnamed = not person and messages[0].person is None

    async def work() -> ReconstructResult:
        async with _open_agent(settings, fields, function, agent_command, time_limit) as chosen:
            records, other_files = await _make_runs(chosen, fields, tasks, folder)
        warnings = (*_warnings(records, other_files, is_unnamed), *chosen.warnings(records))
        usage = sum((one.usage for one in records if not one.kept), Usage())
        return _result(out, records, usage, warnings)

    result = run_sync(work())
    for warning in result.warnings:
        log.warning("%s", warning)
    folder.write_summary(result)
    return result


@asynccontextmanager
async def _open_agent(
    settings: EngineSettings,
    template: Template,
    function: AgentFunction | None,
    command: str | None,
    time_limit: float | None,
) -> AsyncIterator[Agent]:
    """The one place that tells the agents apart."""
    given = {
        "--agent": function is not None,
        "--agent-command": command is not None,
        "--model": settings.is_llm,
    }
    flags = [flag for flag, is_given in given.items() if is_given]
    if len(flags) > 1:
        raise InputError("two agents are named", fix=f"give {' or '.join(flags)}")
    if flags and not settings.is_llm and settings.scheduler is not None:
        own = "a function" if command is None else "an external command"
        raise InputError(f"{own} runs on this machine only", fix=f"give {flags[0]} or --scheduler")
    if time_limit is not None and command is None:
        raise InputError(
            "a time limit applies only to an external command",
            fix="add --agent-command, or limit an LLM's requests with --timeout",
        )

    if function is not None:
        yield FunctionAgent(function, settings.concurrency)
    elif command is not None:
        # Runs of a memory system may share its store, so they overlap only when asked to.
        concurrency = settings.concurrency if "concurrency" in settings.model_fields_set else 1
        yield CommandAgent(command, template, time_limit, concurrency)
    elif settings.is_llm:
        with open_cache(settings) as cache:
            async with aclosing(LLMReader(settings, cache, template)) as reader:
                yield reader
    else:
        with open_cache(settings) as cache:
            models = EmbeddedModels(settings, cache)
            async with open_workers(settings, cache, models) as workers:
                yield Baseline(models, workers, template)


async def _make_runs(
    agent: Agent, template: Template, tasks: Mapping[str, Task], folder: OutputFolder
) -> tuple[list[PersonRun], list[str]]:
    """The record of each task, and the folder's other files. A run is written as it ends."""
    fields = short_hash(template.model_dump())
    common: Signature = {"task": "reconstruct", "agent": agent.kind, "template": fields}
    setup = str(sign(common | agent.setup())["id"])
    hashes = {
        person: short_hash([one.model_dump(mode="json", exclude={"tags"}) for one in said])
        for person, said in {task.person: task.history for task in tasks.values()}.items()
    }

    def record(file: str, draft: Draft) -> PersonRun:
        task, claims, failed = tasks[file], draft.claims or (), draft.claims is None
        return PersonRun(
            **vars(draft) | {"claims": len(claims)},
            run=task.run,
            person=task.person,
            agent=agent.kind,
            status="failed" if failed else "incomplete" if draft.failures else "complete",
            file=None if failed else file,
            superseded=sum(one.valid_to is not None for one in claims),
            messages=len(task.history),
            bad_citations=bad_citations(claims),
            setup=setup,
            history=hashes[task.person],
            signature=sign(common | agent.describe()),
        )

    earlier = folder.earlier_runs(setup, hashes, tasks)
    records = {
        file: one.model_copy(update={"kept": True})
        for file, one in earlier.items()
        if one.status == "complete"
    }
    unfinished = [file for file in tasks if file not in records]
    records |= {file: record(file, _NOT_ENDED) for file in unfinished}
    if len(tasks) > 1:
        # If the call is cut off, `score` must learn whom a run's folder still lacks.
        folder.write_summary(_result(folder.path, [*records.values()], Usage()))

    async def make(file: str) -> None:
        draft = await agent.reconstruct(tasks[file])
        records[file] = record(file, draft)
        if draft.claims is not None:
            folder.write_run(file, records[file], draft.claims)

    if len(unfinished) == 1:
        await make(*unfinished)  # The progress bar is then that of its own steps.
    else:
        await map_counted("Reconstructing", make, unfinished, agent.concurrency)
    ours = {records[file].file for file in tasks}
    return [records[file] for file in tasks], sorted(one for one in earlier if one not in ours)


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
