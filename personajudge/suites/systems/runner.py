"""`run_system`: replaying each person's history to a system, and asking each probe in place."""

import logging
from collections.abc import Callable, Sequence
from typing import Literal, Unpack

from pydantic import Field

from personajudge.core.errors import InputError
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.engine import open_cache
from personajudge.core.models.llm import Budget
from personajudge.core.models.questions import Usage
from personajudge.core.progress import progress
from personajudge.core.readers.notices import shown
from personajudge.core.records import FORMAT_VERSION, Message, Record
from personajudge.core.results import Result, Table, parts
from personajudge.core.signature import Signature
from personajudge.core.text import fold
from personajudge.suites.options import EXTRACTIVE, RunOptions
from personajudge.suites.systems.answerer import FixedAnswerer, Task, make_answerer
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
                fixed = make_answerer(settings, cache, repeat=repeat, budget=budget)
            if fixed and fixed.name == EXTRACTIVE and settings.answerer is None and probes:
                log.warning(
                    "No --answerer was named, so answers are extractive: they are picked by "
                    "shared words, and say little of how an LLM would do."
                )
            replay = _Replay(driver, settings.k, fixed, answers_itself, after_session)
            replay.run(schedules)
        finally:
            try:
                driver.close()
            except SystemFault as fault:
                log.warning("%s", fault)
    return replay.result()


def _check_gold(name: str, probes: Sequence[Probe]) -> None:
    gold = {"oracle-evidence": "evidence", "oracle-state": "state"}.get(name)
    if gold and probes and not any(getattr(probe, gold) for probe in probes):
        raise InputError(
            f"these questions have no gold {gold} for {name} to return", fix="name another system"
        )


class _Replay:
    """`fixed` answers from the search, unless the system `answers_itself` or nobody does."""

    def __init__(
        self,
        driver: Driver,
        k: int,
        fixed: FixedAnswerer | None,
        answers_itself: bool,
        after_session: AfterSession | None,
    ) -> None:
        self._driver = driver
        self._k = k
        self._fixed = fixed
        self._answers_itself = answers_itself
        self._after_session = after_session
        self._responses: dict[int, Response] = {}
        self._waiting: dict[int, Task] = {}
        self._broken: dict[str, str] = {}

    def run(self, schedules: dict[str | None, Schedule]) -> None:
        total = sum(len(schedule.positions) for schedule in schedules.values())
        with progress(f"Running {self._driver.name}", total) as advance:
            for at, (person, schedule) in enumerate(schedules.items()):
                self._replay(person, schedule, advance)
                # The first person goes alone, so that a bad key shows before much is ingested.
                if at == 0 or len(self._waiting) >= _ANSWERS_A_BATCH:
                    self._answer_waiting()
        self._answer_waiting()

    def result(self) -> SystemRun:
        responses = tuple(self._responses[number] for number in sorted(self._responses))
        own = _OWN_ANSWER if self._answers_itself else None
        signature: Signature = {
            "k": self._k,
            "answerer": self._fixed.describe() if self._fixed else own,
        }
        return SystemRun(
            system=self._driver.name,
            answerer=self._fixed.name if self._fixed else own,
            probes=len(responses),
            failed=sum(one.status == "failed" for one in responses),
            truncated=sum(one.dropped > 0 for one in responses),
            broken=self._broken,
            is_ranked=any(one.sources for one in responses),
            is_uncut=self._driver.is_uncut,
            ingest=self._driver.effort("ingest"),
            query=self._driver.effort("query"),
            answerer_usage=self._fixed.usage if self._fixed else Usage(),
            answerer_seconds=self._fixed.seconds if self._fixed else 0.0,
            signature=signature,
            responses=responses,
        )

    def _replay(
        self, person: str | None, schedule: Schedule, advance: Callable[[int], None]
    ) -> None:
        name = person or _UNNAMED
        try:
            self._driver.reset(name)
        except SystemFault as fault:
            self._broken[name] = str(fault)
        for event in schedule:
            if isinstance(event, Step):
                if name not in self._broken:
                    self._ingest(person, event)
                advance(len(event.part.messages))
                continue
            number, probe = event
            response = Response(id=probe.id, person=probe.person)
            if name in self._broken:
                self._responses[number] = _failed(response, self._broken[name])
            else:
                self._responses[number] = self._ask(number, probe, schedule, response)

    def _ingest(self, person: str | None, step: Step) -> None:
        try:
            self._driver.ingest(step.part)
            if self._after_session and step.finished:
                self._after_session(person, step.finished, self._driver)
        except SystemFault as fault:
            self._broken[person or _UNNAMED] = f"in session {step.part.id}, {fault}"

    def _ask(self, number: int, probe: Probe, schedule: Schedule, response: Response) -> Response:
        try:
            if self._driver.has("search"):
                found = self._driver.retrieve(probe, self._k)
                sources = tuple(dict.fromkeys(cited for one in found for cited in one.sources))
                sessions = dict.fromkeys(schedule.sessions.get(one, one) for one in sources)
                response = response.model_copy(
                    update={
                        "retrieved": tuple(found),
                        "sources": sources,
                        "sessions": tuple(sessions),
                        "search_seconds": self._driver.last_seconds,
                    }
                )
                if self._fixed:
                    self._waiting[number] = Task(probe.query(), found, None, schedule.positions)
            if self._answers_itself:
                reply = self._driver.answer(probe.query().model_copy(deep=True))
                choice = _chosen(reply, probe) if probe.choices else None
                seconds = self._driver.last_seconds
                response = response.model_copy(
                    update={"reply": reply, "choice": choice, "answer_seconds": seconds}
                )
        except SystemFault as fault:
            return _failed(response, str(fault))
        return response

    def _answer_waiting(self) -> None:
        waiting, self._waiting = self._waiting, {}
        if self._fixed is None or not waiting:
            return
        for number, reply in zip(waiting, self._fixed.answer(list(waiting.values())), strict=True):
            response = self._responses[number].model_copy(
                update={
                    "reply": reply.text,
                    "choice": reply.choice,
                    "dropped": reply.dropped,
                    "answer_seconds": reply.seconds,
                }
            )
            self._responses[number] = (
                _failed(response, reply.failure) if reply.failure else response
            )


def _failed(response: Response, reason: str) -> Response:
    return response.model_copy(update={"status": "failed", "failure": reason})


def _chosen(reply: str, probe: Probe) -> str:
    """The whole reply must be an option's id or text: "A good one is B" is not A."""
    for spellings in ({name: name for name in probe.choices}, probe.choices):
        for name, spelling in spellings.items():
            if fold(spelling) == fold(reply):
                return name
    raise SystemFault(f"answer() returned {shown(reply)}, not one of {', '.join(probe.choices)}")
