"""One chat session through the four tasks, into official records."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from personajudge.core.models.questions import Failure
from personajudge.suites.halumem.layouts import Point, Question, SystemSession, SystemUser
from personajudge.suites.halumem.tasks import (
    WITHHELD,
    Finding,
    Findings,
    SessionJudge,
    Sought,
    context_memories,
)

Fields = dict[str, Any]
T = TypeVar("T")

_NO_MEMORY = Finding(0, "There is no memory.")
_NO_RESPONSE = Failure("no_response", "the file has no system_response for this question")


@dataclass(frozen=True)
class SessionWork:
    judge: SessionJudge
    user: SystemUser
    position: int

    @property
    def session(self) -> SystemSession:
        return self.user.sessions[self.position]

    async def records(self) -> dict[str, list[Fields]]:
        points = self.session.memory_points
        return {
            "memory_integrity_records": await self._integrity(
                [one for one in points if not one.is_judged_as_update]
            ),
            "memory_accuracy_records": await self._accuracy(),
            "memory_update_records": await self._updates(
                [one for one in points if one.is_judged_as_update]
            ),
            "question_answering_records": await self._answers(),
        }

    async def _integrity(self, points: Sequence[Point]) -> list[Fields]:
        memories = tuple(one for one in self.session.extracted_memories if one.strip())
        found = await self._coverage([Sought(one.memory_content, memories) for one in points])
        return [
            self._record(point.model_dump(exclude_unset=True), "memory_integrity_score", finding)
            for point, finding in zip(points, found, strict=True)
        ]

    async def _accuracy(self) -> list[Fields]:
        memories = self.session.extracted_memories
        gold = [one.memory_content for one in self.session.memory_points if not one.is_false]
        dialogue = self.session.messages(self.position, self.user.uuid)
        found = await _judged(
            memories,
            lambda memory: None if memory.strip() else _NO_MEMORY,
            lambda asked: self.judge.accuracy(self.user.name, asked, gold, dialogue),
        )
        records = []
        for memory, finding in zip(memories, found, strict=True):
            record = self._record({"memory_content": memory}, "memory_accuracy_score", finding)
            record["is_included_in_golden_memories"] = None if finding is WITHHELD else "false"
            if isinstance(finding, Finding):
                record["is_included_in_golden_memories"] = str(finding.in_gold).lower()
                record["only_assistant_said"] = finding.only_assistant_said
                record["quote"] = finding.quote and finding.quote.model_dump()
            records.append(record)
        return records

    async def _updates(self, points: Sequence[Point]) -> list[Fields]:
        found = await self.judge.updates(self.user.name, points)
        return [
            self._record(point.model_dump(exclude_unset=True), "memory_update_type", finding)
            for point, finding in zip(points, found, strict=True)
        ]

    async def _answers(self) -> list[Fields]:
        questions = self.session.questions
        found = await _judged(questions, _without_a_judge, self.judge.answers)
        records = [
            self._record(question.model_dump(exclude_unset=True), "result_type", finding)
            for question, finding in zip(questions, found, strict=True)
        ]
        # Only a wrong answer needs tracing, and only a recorded context can be searched.
        sought = [
            (record, Sought(fact.memory_content, context_memories(question.context)))
            for question, record in zip(questions, records, strict=True)
            if question.context is not None and record["result_type"] not in (None, "Correct")
            for fact in question.evidence
        ]
        retrieved = await self._coverage([one for _, one in sought])
        for (record, _), finding in zip(sought, retrieved, strict=True):
            record.setdefault("evidence_in_context", []).append(_verdict(finding))
            if isinstance(finding, Failure):
                record["tracing_failure"] = _described(finding)
        return records

    async def _coverage(self, sought: Sequence[Sought]) -> Findings:
        return await _judged(
            sought,
            lambda one: None if one.memories else _NO_MEMORY,
            lambda asked: self.judge.coverage(self.user.name, asked),
        )

    def _record(self, given: Mapping[str, Any], key: str, found: Finding | Failure) -> Fields:
        return {
            **given,
            "uuid": self.user.uuid,
            "ssession_id": self.position,
            key: _verdict(found),
            "is_valid": isinstance(found, Finding),
            **_explained(found),
        }


async def _judged(
    items: Sequence[T],
    by_rule: Callable[[T], Finding | Failure | None],
    ask: Callable[[list[T]], Awaitable[Findings]],
) -> Findings:
    ruled = list(map(by_rule, items))
    rest = [item for item, found in zip(items, ruled, strict=True) if found is None]
    answers = iter(await ask(rest) if rest else ())
    return [found or next(answers) for found in ruled]


def _without_a_judge(question: Question) -> Finding | Failure | None:
    if question.system_response is None:
        return _NO_RESPONSE
    return None if question.system_response.strip() else Finding("Omission", "The reply is empty.")


def _verdict(found: Finding | Failure) -> int | str | None:
    return found.verdict if isinstance(found, Finding) else None


def _explained(found: Finding | Failure) -> Fields:
    if isinstance(found, Finding):
        return {"judge_reason": found.reason}
    return {"withheld" if found is WITHHELD else "failure": _described(found)}


def _described(failure: Failure) -> str:
    return f"{failure.kind}: {failure.reason}"
