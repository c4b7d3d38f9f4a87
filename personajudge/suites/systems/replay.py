"""Replaying each person's history to a system, and asking each probe in its place."""

from collections.abc import Callable

from personajudge.core.models.questions import Usage
from personajudge.core.progress import progress
from personajudge.core.readers.notices import shown
from personajudge.core.signature import Signature
from personajudge.core.text import fold
from personajudge.suites.systems.answerer import FixedAnswerer, Task
from personajudge.suites.systems.driver import Driver, SystemFault
from personajudge.suites.systems.protocol import Session
from personajudge.suites.systems.results import Response, SystemRun
from personajudge.suites.systems.schedule import Probe, Schedule, Step

AfterSession = Callable[[str | None, Session, Driver], object]

OWN_ANSWER = "system"
_UNNAMED = "user"
_ANSWERS_A_BATCH = 256


class Replay:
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
        own = OWN_ANSWER if self._answers_itself else None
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
