"""The four tasks that a judge of HaluMem answers, and how its verdicts become official records."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from personajudge.core.language import USE_AN_LLM
from personajudge.core.models.questions import Failure
from personajudge.core.progress import progress
from personajudge.core.records import Message, Quote
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature
from personajudge.suites.halumem.layouts import GoldQuestion, MemoryPoint, SystemSession, SystemUser

Fields = dict[str, Any]
T = TypeVar("T")
RecordLists = dict[str, list[Fields]]


class FactLookup(NamedTuple):
    """A fact, and the memories in which to look for it."""

    fact: str
    memories: tuple[str, ...]


@dataclass(frozen=True)
class Finding:
    """`verdict` is a score from 0 to 2, or an official label. The rest is for accuracy only."""

    verdict: int | str
    reason: str
    in_gold: bool = False
    only_assistant_said: bool = False
    quote: Quote | None = None


Findings = Sequence[Finding | Failure]

# No verdict, and yet no failure: running again would not bring one.
WITHHELD = Failure(
    "withheld",
    f"the embedded engine is no better than chance on accuracy and updates; {USE_AN_LLM}",
)
_NO_MEMORY = Finding(0, "There is no memory.")
_NO_RESPONSE = Failure("no_response", "the file has no system_response for this question")


class SessionJudge(Protocol):
    """`name` is the user's, as memories and gold points spell it."""

    # How many chat sessions to judge at once.
    concurrency: int

    def describe(self) -> Signature: ...

    async def coverage(self, name: str | None, lookups: Sequence[FactLookup]) -> Findings:
        """How much of each fact its memories state together."""

    async def accuracy(
        self,
        name: str | None,
        memories: Sequence[str],
        gold: Sequence[str],
        dialogue: Sequence[Message],
    ) -> Findings:
        """How much of each memory the dialogue or gold supports, and if gold has its slot."""

    async def updates(self, name: str | None, points: Sequence[MemoryPoint]) -> Findings:
        """Whether what was retrieved for each point holds its new version."""

    async def answers(self, questions: Sequence[GoldQuestion]) -> Findings:
        """Whether each response gives the reference answer."""


async def judge_sessions(judge: SessionJudge, users: Sequence[SystemUser]) -> RecordLists:
    """The four official lists of records, for every chat session but the filler."""
    jobs = [
        _SessionRecords(judge, user, at)
        for user in users
        for at, session in enumerate(user.sessions)
        if not session.is_generated_qa_session
    ]
    with progress("Judging chat sessions", len(jobs)) as advance:

        async def counted(job: _SessionRecords) -> RecordLists:
            records = await job.records()
            advance(1)
            return records

        found = await map_bounded(counted, jobs, judge.concurrency)
    return {name: [row for records in found for row in records[name]] for name in found[0]}


@dataclass(frozen=True)
class _SessionRecords:
    """One chat session through the four tasks."""

    judge: SessionJudge
    user: SystemUser
    position: int

    @property
    def session(self) -> SystemSession:
        return self.user.sessions[self.position]

    async def records(self) -> RecordLists:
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

    async def _integrity(self, points: Sequence[MemoryPoint]) -> list[Fields]:
        memories = tuple(one for one in self.session.extracted_memories if one.strip())
        found = await self._coverage([FactLookup(one.memory_content, memories) for one in points])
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

    async def _updates(self, points: Sequence[MemoryPoint]) -> list[Fields]:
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
        lookups = [
            (record, FactLookup(fact.memory_content, _context_memories(question.context)))
            for question, record in zip(questions, records, strict=True)
            if question.context is not None and record["result_type"] not in (None, "Correct")
            for fact in question.evidence
        ]
        retrieved = await self._coverage([one for _, one in lookups])
        for (record, _), finding in zip(lookups, retrieved, strict=True):
            record.setdefault("evidence_in_context", []).append(_verdict(finding))
            if isinstance(finding, Failure):
                record["tracing_failure"] = _described(finding)
        return records

    async def _coverage(self, lookups: Sequence[FactLookup]) -> Findings:
        return await _judged(
            lookups,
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


def _without_a_judge(question: GoldQuestion) -> Finding | Failure | None:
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


def _context_memories(context: str) -> tuple[str, ...]:
    """Adapters lay a context out as a memory a line, some of them as a JSON list."""
    lines = (_unquoted(line.strip()) for line in context.splitlines())
    return tuple(line for line in lines if re.search(r"\w", line))


def _unquoted(line: str) -> str:
    if line.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(line.removesuffix(",")))
    return line
