"""The four tasks that a judge of HaluMem answers, and how its verdicts become official records."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from personajudge.core.language import USE_AN_LLM
from personajudge.core.models.questions import Failure
from personajudge.core.records import Message, Quote
from personajudge.core.running import map_counted
from personajudge.core.signature import Signature
from personajudge.suites.halumem.layouts import GoldQuestion, MemoryPoint, SystemUser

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
        (user, at)
        for user in users
        for at, session in enumerate(user.sessions)
        if not session.is_generated_qa_session
    ]
    found = await map_counted(
        "Judging chat sessions", lambda job: _session_records(judge, *job), jobs, judge.concurrency
    )
    return {name: [row for records in found for row in records[name]] for name in found[0]}


def is_wrong_answer(record: Fields) -> bool:
    return record["result_type"] not in (None, "Correct")


async def _session_records(judge: SessionJudge, user: SystemUser, position: int) -> RecordLists:
    """One chat session through the four tasks."""
    session = user.sessions[position]

    def records(judged: Sequence[BaseModel | str], key: str, findings: Findings) -> list[Fields]:
        place = {"uuid": user.uuid, "ssession_id": position}
        return [
            _fields(one) | place | _outcome(key, found)
            for one, found in zip(judged, findings, strict=True)
        ]

    async def coverage(lookups: Sequence[FactLookup]) -> Findings:
        ask = partial(judge.coverage, user.name)
        return await _judged(lookups, lambda one: None if one.memories else _NO_MEMORY, ask)

    points = [one for one in session.memory_points if not one.is_judged_as_update]
    stored = tuple(one for one in session.extracted_memories if one.strip())
    found = await coverage([FactLookup(one.memory_content, stored) for one in points])
    integrity = records(points, "memory_integrity_score", found)

    gold = [one.memory_content for one in session.memory_points if not one.is_false]
    dialogue = session.messages(position, user.uuid)
    found = await _judged(
        session.extracted_memories,
        lambda memory: None if memory.strip() else _NO_MEMORY,
        lambda asked: judge.accuracy(user.name, asked, gold, dialogue),
    )
    accuracy = records(session.extracted_memories, "memory_accuracy_score", found)
    for record, finding in zip(accuracy, found, strict=True):
        record["is_included_in_golden_memories"] = None if finding is WITHHELD else "false"
        if isinstance(finding, Finding):
            record["is_included_in_golden_memories"] = str(finding.in_gold).lower()
            record["only_assistant_said"] = finding.only_assistant_said
            record["quote"] = finding.quote and finding.quote.model_dump()

    changed = [one for one in session.memory_points if one.is_judged_as_update]
    updates = records(changed, "memory_update_type", await judge.updates(user.name, changed))

    found = await _judged(session.questions, _without_a_judge, judge.answers)
    answers = records(session.questions, "result_type", found)
    # Only a wrong answer needs tracing, and only a recorded context can be searched.
    lookups = [
        (record, FactLookup(fact.memory_content, _context_memories(question.context)))
        for question, record in zip(session.questions, answers, strict=True)
        if question.context is not None and is_wrong_answer(record)
        for fact in question.evidence
    ]
    found = await coverage([one for _, one in lookups])
    for (record, _), finding in zip(lookups, found, strict=True):
        traced = _outcome("score", finding)
        record.setdefault("evidence_in_context", []).append(traced["score"])
        if "failure" in traced:
            record["tracing_failure"] = traced["failure"]
    return {
        "memory_integrity_records": integrity,
        "memory_accuracy_records": accuracy,
        "memory_update_records": updates,
        "question_answering_records": answers,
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


def _fields(judged: BaseModel | str) -> Fields:
    if isinstance(judged, str):
        return {"memory_content": judged}
    return judged.model_dump(exclude_unset=True)


def _outcome(key: str, found: Finding | Failure) -> Fields:
    """A record's fields for the verdict, which goes under `key`."""
    if isinstance(found, Finding):
        return {key: found.verdict, "is_valid": True, "judge_reason": found.reason}
    why = "withheld" if found is WITHHELD else "failure"
    return {key: None, "is_valid": False, why: f"{found.kind}: {found.reason}"}


def _context_memories(context: str) -> tuple[str, ...]:
    """Adapters lay a context out as a memory a line, some of them as a JSON list."""
    lines = (_unquoted(line.strip()) for line in context.splitlines())
    return tuple(line for line in lines if re.search(r"\w", line))


def _unquoted(line: str) -> str:
    if line.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(line.removesuffix(",")))
    return line
