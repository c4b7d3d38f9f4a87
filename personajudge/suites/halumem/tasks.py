"""The questions that HaluMem asks of either engine, a chat session at a time."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from personajudge.core.english.language import USE_AN_LLM
from personajudge.core.models.questions import Failure
from personajudge.core.records import Message, Quote
from personajudge.core.signature import Signature
from personajudge.suites.halumem.layouts import Point, Question


class Sought(NamedTuple):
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


class SessionJudge(Protocol):
    """`name` is the user's, as memories and gold points spell it."""

    def describe(self) -> Signature: ...

    async def coverage(self, name: str | None, sought: Sequence[Sought]) -> Findings:
        """How much of each fact its memories state together."""

    async def accuracy(
        self,
        name: str | None,
        memories: Sequence[str],
        gold: Sequence[str],
        dialogue: Sequence[Message],
    ) -> Findings:
        """How much of each memory the dialogue or gold supports, and if gold has its slot."""

    async def updates(self, name: str | None, points: Sequence[Point]) -> Findings:
        """Whether what was retrieved for each point holds its new version."""

    async def answers(self, questions: Sequence[Question]) -> Findings:
        """Whether each response gives the reference answer."""


def context_memories(context: str) -> tuple[str, ...]:
    """Adapters lay a context out as a memory a line, some of them as a JSON list."""
    lines = (_unquoted(line.strip()) for line in context.splitlines())
    return tuple(line for line in lines if re.search(r"\w", line))


def _unquoted(line: str) -> str:
    if line.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(line.removesuffix(",")))
    return line
