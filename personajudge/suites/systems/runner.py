"""`run_system`: replaying each person's history to a system, and asking each probe in place."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

from pydantic import Field

from personajudge.core.errors import InputError
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.llm import Budget
from personajudge.core.models.questions import Usage
from personajudge.core.progress import Advance, progress
from personajudge.core.readers.notices import shown
from personajudge.core.records import FORMAT_VERSION, Message, Record
from personajudge.core.results import Result, Table, parts
from personajudge.core.signature import Signature
from personajudge.core.text import fold
from personajudge.suites.options import EXTRACTIVE, RunOptions
from personajudge.suites.systems.answerer import FixedAnswerer, Task
from personajudge.suites.systems.driver import (
    Driver,
    Effort,
    SystemFault,
    SystemSource,
    load_system,
)
from personajudge.suites.systems.protocol import Memory, Session
from personajudge.suites.systems.schedule import Probe, Schedule, Step, schedules_of
from personajudge.suites.systems.settings import run_settings

log = logging.getLogger("personajudge")

AfterSession = Callable[[str | None, Session, Driver], object]

_OWN_ANSWER = "system"
_UNNAMED = "user"
_ANSWERS_A_BATCH = 256


class Response(Record):
    """What came of one probe. A failed row has no reply or choice.

    `retrieved` is None if no search was made, or it failed. `sources` and `sessions` are the
    distinct ids that it cites, best first. `dropped` memories did not fit the answerer's window.
    """

    format_version: int = FORMAT_VERSION
    id: str
    person: str | None = None
    status: Literal["done", "failed"] = "done"
    failure: str | None = None
    reply: str | None = None
    choice: str | None = None
    retrieved: tuple[Memory, ...] | None = Field(default=None, exclude=True, repr=False)
    sources: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    dropped: int = 0
    search_seconds: float = 0.0
    answer_seconds: float = 0.0

    @property
    def shown(self) -> tuple[Memory, ...]:
        """The retrieved memories that the answerer read."""
        found = self.retrieved or ()
        return found[: len(found) - self.dropped]


class SystemRun(Result):
    """`responses` are in the probes' order, and are left out of the JSON.

    `signature` holds the conditions and not the system, so that two systems can share one.
    `broken` says, by person, why ingesting stopped. `is_ranked` is false where ranking metrics
    mean nothing: no memory cites a source, or no search was made. `is_uncut` marks a baseline
    that ignores `k`. `truncated` counts the probes that lost context to the answerer's window.
    """

    kind: Literal["system_run"] = "system_run"
    format_version: int = FORMAT_VERSION
    system: str
    answerer: str | None
    probes: int
    failed: int
    truncated: int
    broken: dict[str, str]
    is_ranked: bool
    is_uncut: bool
    ingest: Effort
    query: Effort
    answerer_usage: Usage
    answerer_seconds: float
    signature: Signature
    responses: tuple[Response, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return 0 < self.probes == self.failed

    _HEADLINES = {"effort": "phase calls seconds text_tokens"}

    def _tables(self) -> dict[str, Table]:
        return {
            "responses": Table(Response, self.responses),
            "effort": Table(Effort, parts(self, Effort), ("phase",)),
        }


def run_system(
    history: Sequence[Message],
    probes: Sequence[Probe],
    system: SystemSource,
    *,
    after_session: AfterSession | None = None,
    needs: Sequence[str] = (),
    answer: bool = True,
    keep_order: bool = False,
    repeat: int = 0,
    budget: Budget | None = None,
    **options: Unpack[RunOptions],
) -> SystemRun:
    """Run a system. An error that it raises fails one probe or, in ingesting, a person's rest.

    Args:
        history: Everyone's messages. People without probes are skipped unless there is a hook.
        probes: What to ask, and when.
        system: A baseline's name, `module:object`, or a class, function or instance.
        after_session: Called with the person, the session and the system once a session is in,
            ahead of the probes there. It should catch the SystemFault of the calls it makes.
        needs: The methods that the hook calls, such as `memories`. They are checked first.
        answer: False to search only.
        keep_order: Take each person's messages as they are listed, whatever their times.
        repeat: The run's index, from 0. An LLM answerer is asked anew for each index.
        budget: What the answerer spends from, in place of `max_cost`. Runs can share one.
        **options: `k`, `answerer`, `heading` and the rest. The judge's are checked, not used.
    """
    settings = run_settings(options)
    schedules = schedules_of(history, probes, keep_order, everyone=after_session is not None)
    with open_cache(settings.engine) as cache:
        models = EmbeddedModels(settings.engine, cache)
        driver = load_system(system, models, options.get("system_config"))
        try:
            answers_itself = answer and settings.answerer is None and driver.has("answer")
            searches = driver.has("search") or not answers_itself
            driver.require("reset", "ingest", *needs)
            driver.require(*["search"] * searches, *["answer"] * answers_itself)
            _check_gold(driver.name, probes)
            fixed = None
            if answer and not answers_itself:
                fixed = FixedAnswerer(settings, cache, repeat, budget)
            if fixed and fixed.name == EXTRACTIVE and settings.answerer is None and probes:
                log.warning(
                    "No --answerer was named, so answers are extractive: they are picked by "
                    "shared words, and say little of how an LLM would do."
                )
            replay = _Replay(driver, settings.k, fixed, answers_itself, after_session)
            return replay.run(schedules)
        finally:
            try:
                driver.close()
            except SystemFault as fault:
                log.warning("%s", fault)


def _check_gold(name: str, probes: Sequence[Probe]) -> None:
    gold = {"oracle-evidence": "evidence", "oracle-state": "state"}.get(name)
    if gold and probes and not any(getattr(probe, gold) for probe in probes):
        raise InputError(
            f"these questions have no gold {gold} for {name} to return", fix="name another system"
        )


@dataclass
class _Replay:
    """`fixed` answers from the search, unless the system `answers_itself` or nobody does."""

    driver: Driver
    k: int
    fixed: FixedAnswerer | None
    answers_itself: bool
    after_session: AfterSession | None
    # By the probe's number: the fields of its response so far, and the task of one unanswered.
    _rows: dict[int, dict[str, Any]] = field(default_factory=dict)
    _waiting: dict[int, Task] = field(default_factory=dict)
    _broken: dict[str, str] = field(default_factory=dict)

    def run(self, schedules: Mapping[str | None, Schedule]) -> SystemRun:
        driver, fixed = self.driver, self.fixed
        total = sum(len(schedule.positions) for schedule in schedules.values())
        with progress(f"Running {driver.name}", total) as advance:
            for at, (person, schedule) in enumerate(schedules.items()):
                self._replay(person, schedule, advance)
                # The first person goes alone, so that a bad key shows before much is ingested.
                if at == 0 or len(self._waiting) >= _ANSWERS_A_BATCH:
                    self._answer_waiting()
        self._answer_waiting()
        responses = tuple(
            Response(**row, status="failed" if row["failure"] is not None else "done")
            for _, row in sorted(self._rows.items())
        )
        own = _OWN_ANSWER if self.answers_itself else None
        return SystemRun(
            system=driver.name,
            answerer=fixed.name if fixed else own,
            probes=len(responses),
            failed=sum(one.status == "failed" for one in responses),
            truncated=sum(one.dropped > 0 for one in responses),
            broken=self._broken,
            is_ranked=any(one.sources for one in responses),
            is_uncut=driver.is_uncut,
            ingest=driver.effort("ingest"),
            query=driver.effort("query"),
            answerer_usage=fixed.usage if fixed else Usage(),
            answerer_seconds=fixed.seconds if fixed else 0.0,
            signature={"k": self.k, "answerer": fixed.describe() if fixed else own},
            responses=responses,
        )

    def _replay(self, person: str | None, schedule: Schedule, advance: Advance) -> None:
        name = person or _UNNAMED
        try:
            self.driver.reset(name)
        except SystemFault as fault:
            self._broken[name] = str(fault)
        for event in schedule:
            broken = self._broken.get(name)
            if isinstance(event, Step):
                if broken is None:
                    self._ingest(person, event)
                advance(len(event.part.messages))
            else:
                number, probe = event
                self._rows[number] = {"id": probe.id, "person": probe.person, "failure": broken}
                if broken is None:
                    self._ask(number, probe, schedule)

    def _ingest(self, person: str | None, step: Step) -> None:
        try:
            self.driver.ingest(step.part)
            if self.after_session and step.finished:
                self.after_session(person, step.finished, self.driver)
        except SystemFault as fault:
            self._broken[person or _UNNAMED] = f"in session {step.part.id}, {fault}"

    def _ask(self, number: int, probe: Probe, schedule: Schedule) -> None:
        driver, row = self.driver, self._rows[number]
        try:
            if driver.has("search"):
                found = driver.retrieve(probe, self.k)
                sources = tuple(dict.fromkeys(cited for one in found for cited in one.sources))
                row.update(retrieved=found, sources=sources, search_seconds=driver.last_seconds)
                row["sessions"] = [
                    *dict.fromkeys(schedule.sessions.get(one, one) for one in sources)
                ]
                if self.fixed:
                    self._waiting[number] = Task(probe.query(), found, None, schedule.positions)
            if self.answers_itself:
                reply = driver.answer(probe.query().model_copy(deep=True))
                choice = _chosen(reply, probe) if probe.choices else None
                row.update(reply=reply, choice=choice, answer_seconds=driver.last_seconds)
        except SystemFault as fault:
            row["failure"] = str(fault)

    def _answer_waiting(self) -> None:
        waiting, self._waiting = self._waiting, {}
        if self.fixed is None or not waiting:
            return
        for number, reply in zip(waiting, self.fixed.answer(list(waiting.values())), strict=True):
            row = self._rows[number]
            row.update(reply=reply.text, choice=reply.choice, failure=reply.failure)
            row.update(dropped=reply.dropped, answer_seconds=reply.seconds)


def _chosen(reply: str, probe: Probe) -> str:
    """The whole reply must be an option's id or text: "A good one is B" is not A."""
    for spellings in ({name: name for name in probe.choices}, probe.choices):
        for name, spelling in spellings.items():
            if fold(spelling) == fold(reply):
                return name
    raise SystemFault(f"answer() returned {shown(reply)}, not one of {', '.join(probe.choices)}")
