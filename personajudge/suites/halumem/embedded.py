"""HaluMem's tasks on the embedded engine, from the checks that `score` and `grade` use.

Nothing here is fitted on HaluMem.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.questions import Failure
from personajudge.core.records import Claim, Item, Message
from personajudge.core.retrieval import TextIndex
from personajudge.core.signature import Signature
from personajudge.core.support import TRUE, Support
from personajudge.core.text import passage_spans, without_reasoning
from personajudge.judge.cases import Case
from personajudge.judge.embedded.grader import EmbeddedGrader
from personajudge.judge.rulings import Task, unwatched
from personajudge.reconstruction.aliases import person_aliases
from personajudge.reconstruction.embedded.judge import UNREADABLE, EmbeddedClaimJudge
from personajudge.reconstruction.linking import link_claims
from personajudge.reconstruction.questions import Link
from personajudge.reconstruction.statements import Statement, state
from personajudge.rubrics import load_rubric
from personajudge.suites.halumem.layouts import Point, Question
from personajudge.suites.halumem.tasks import Finding, Findings, Sought

_NEAREST = 3
_PASSAGE_WORDS = 60
_BULLET_AND_TIME = re.compile(r"^(?:[-*•] )?(?:\[?\d{4}-\d\d-\d\d[T ][\d:.+Z-]+\]?:? )?(?:user: )?")
_STATED = ("No memory states it.", "The memories state part of it.", "The memories state it.")


class _Covered(NamedTuple):
    score: int
    conflicting: list[Statement]


class EmbeddedSessionJudge:
    def __init__(self, models: EmbeddedModels) -> None:
        self._models = models
        self._claims = EmbeddedClaimJudge(models)
        self._grader = EmbeddedGrader(models, {})
        self._criteria = load_rubric("answer").criteria

    def describe(self) -> Signature:
        return {**self._claims.describe(), "answer_layers": self._grader.describe()["layers"]}

    async def coverage(self, name: str | None, sought: Sequence[Sought]) -> Findings:
        sharing: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for at, one in enumerate(sought):
            sharing[one.memories].append(at)
        found: dict[int, Finding | Failure] = {}
        for memories, positions in sharing.items():
            sides = _statements(name, [sought[at].fact for at in positions], _passages(memories))
            for at, covered in zip(positions, await self._covered(*sides), strict=True):
                found[at] = (
                    Finding(covered.score, _STATED[covered.score]) if covered else UNREADABLE
                )
        return [found[at] for at in range(len(sought))]

    async def accuracy(
        self,
        name: str | None,
        memories: Sequence[str],
        gold: Sequence[str],
        dialogue: Sequence[Message],
    ) -> Findings:
        facts, stored = _statements(name, gold, list(map(_bare, memories)))
        links = await self._links(facts, stored)
        by_gold = await self._claims.cover([(one, []) for one in stored], facts)
        known = [
            replace(one, known=tuple(facts[link.gold] for link in own if _agrees(link)))
            for one, own in zip(stored, links, strict=True)
        ]
        traced = await self._claims.trace(known, dialogue)
        return [*map(_accuracy, links, by_gold, traced)]

    async def updates(self, name: str | None, points: Sequence[Point]) -> Findings:
        return [await self._update(name, point) for point in points]

    async def answers(self, questions: Sequence[Question]) -> Findings:
        tasks = []
        for one in questions:
            reply = without_reasoning(one.system_response or "")
            item = Item(id="", reply=reply, prompt=one.question, reference=(one.answer,))
            tasks.append(Task(Case(item, reply, one.question), self._criteria))
        rulings = [found["answer"] for found in await self._grader.rule(tasks, unwatched)]
        return [
            Finding(one.label.capitalize(), one.reason)
            if one.label
            else Failure(one.failure or "failed", one.reason)
            for one in rulings
        ]

    async def _update(self, name: str | None, point: Point) -> Finding | Failure:
        retrieved = _passages(point.memories_from_system or ())
        (new, *old), memories = _statements(
            name, [point.memory_content, *point.original_memories], retrieved
        )
        (covered,) = await self._covered([new], memories)
        if covered is None:
            return UNREADABLE
        if covered.score == 2:
            return Finding("Correct", "The memories state the new version.")
        as_before = await self._links(old, covered.conflicting)
        for memory, links in zip(covered.conflicting, as_before, strict=True):
            # The old version conflicts with the new one too, but to keep it is only to omit.
            if not any(one.relation == "same" and _agrees(one) for one in links):
                return Finding("Hallucination", f"It conflicts with {memory.as_written!r}.")
        return Finding("Omission", _STATED[covered.score])

    async def _covered(
        self, facts: Sequence[Statement], memories: Sequence[Statement]
    ) -> list[_Covered | None]:
        """None where no model reads the language."""
        near = self._near(facts, memories)
        related: dict[tuple[int, str], list[Statement]] = defaultdict(list)
        for memory, links in zip(near, await self._links(facts, near), strict=True):
            for link in links:
                relation = link.relation if link.ended == "neither" else "conflict"
                is_main_fact = relation == "same" and not link.whole
                related[link.gold, "partial" if is_main_fact else relation].append(memory)
        rest = [at for at in range(len(facts)) if not related[at, "same"]]
        asked = [(facts[at], related[at, "partial"]) for at in rest]
        scores = dict(zip(rest, await self._claims.cover(asked, memories), strict=True))
        found = [scores.get(at, 2) for at in range(len(facts))]
        return [
            None if isinstance(score, Failure) else _Covered(score, related[at, "conflict"])
            for at, score in enumerate(found)
        ]

    def _near(self, facts: Sequence[Statement], memories: Sequence[Statement]) -> list[Statement]:
        if not memories:
            return []
        index = TextIndex([one.predicate for one in memories], self._models)
        nearest = {at for fact in facts for at in index.search(fact.predicate, _NEAREST)}
        return [memories[at] for at in sorted(nearest)]

    async def _links(
        self, facts: Sequence[Statement], memories: Sequence[Statement]
    ) -> list[list[Link]]:
        found = await link_claims(self._claims, facts, memories)
        return [[] if isinstance(links, Failure) else links for links in found]


def _agrees(link: Link) -> bool:
    return link.relation != "conflict" and link.ended == "neither"


def _accuracy(links: Sequence[Link], by_gold: int | Failure, said: Support) -> Finding | Failure:
    if isinstance(by_gold, Failure):
        return by_gold
    in_gold = bool(links or by_gold)
    # The protocol accepts what either speaker said.
    is_hearsay = bool(said.quote and said.quote.speaker != "user" and by_gold < 2)
    if said.truth in TRUE or (said.truth == "misattributed" and is_hearsay):
        reason = "The dialogue says it." if said.quote else "It states a gold point."
        return Finding(2, reason, in_gold, is_hearsay, said.quote)
    reasons = ("Neither gold nor the dialogue says it.", "Part of it is said.", "Gold has it.")
    score = max(by_gold, int(bool(said.part)))
    return Finding(score, reasons[score], in_gold)


def _statements(
    name: str | None, facts: Sequence[str], memories: Sequence[str]
) -> tuple[list[Statement], list[Statement]]:
    gold, predicted = ([Claim(value=text) for text in side] for side in (facts, memories))
    aliases = person_aliases(name, gold, predicted)
    return [state(one, aliases) for one in gold], [state(one, aliases) for one in predicted]


def _bare(memory: str) -> str:
    return _BULLET_AND_TIME.sub("", memory) or memory


def _passages(memories: Sequence[str]) -> list[str]:
    """A memory may be a whole message, of which the models would read only the start."""
    pieces = (
        text[start:end]
        for text in map(_bare, memories)
        for start, end in passage_spans(text, _PASSAGE_WORDS)
    )
    return list(dict.fromkeys(pieces))
