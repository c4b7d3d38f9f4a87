"""HaluMem's tasks on the embedded engine, from the checks that `score` and `grade` use.

Nothing here is fitted on HaluMem. Accuracy and updates are withheld: no reading of the support
function reaches kappa 0.4 with GPT-4o's verdicts on them.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.questions import Failure
from personajudge.core.records import Claim, Item, Message
from personajudge.core.retrieval import TextIndex
from personajudge.core.signature import Signature
from personajudge.core.text import passage_spans, without_reasoning
from personajudge.judge.cases import Case
from personajudge.judge.embedded.judge import EmbeddedJudge
from personajudge.judge.protocol import Task
from personajudge.reconstruction.linking import link_claims
from personajudge.reconstruction.matchers.embedded import EmbeddedMatcher
from personajudge.reconstruction.statements import Statement, person_aliases, state
from personajudge.rubrics import load_rubric
from personajudge.suites.figures import grouped
from personajudge.suites.halumem.judging import WITHHELD, FactLookup, Finding, Findings
from personajudge.suites.halumem.layouts import GoldQuestion, MemoryPoint

_NEAREST = 3
_PASSAGE_WORDS = 60
_BULLET_AND_TIME = re.compile(r"^(?:[-*•] )?(?:\[?\d{4}-\d\d-\d\d[T ][\d:.+Z-]+\]?:? )?(?:user: )?")
_STATED = ("No memory states it.", "The memories state part of it.", "The memories state it.")


class EmbeddedSessionJudge:
    concurrency = 1

    def __init__(self, models: EmbeddedModels) -> None:
        self._models = models
        self._matcher = EmbeddedMatcher(models)
        self._replies = EmbeddedJudge(models)
        self._criteria = load_rubric("answer").criteria

    def describe(self) -> Signature:
        return {**self._matcher.describe(), "answer_layers": self._replies.describe()["layers"]}

    async def coverage(self, name: str | None, lookups: Sequence[FactLookup]) -> Findings:
        scores = {}
        for memories, own in grouped(lookups, lambda one: one.memories).items():
            gold = [Claim(value=one.fact) for one in own]
            predicted = [Claim(value=text) for text in _passages(memories)]
            aliases = person_aliases(name, gold, predicted)
            sides = ([state(one, aliases) for one in side] for side in (gold, predicted))
            scores[memories] = iter(await self._covered(*sides))
        in_order = (next(scores[one.memories]) for one in lookups)
        return [one if isinstance(one, Failure) else Finding(one, _STATED[one]) for one in in_order]

    async def accuracy(
        self,
        name: str | None,
        memories: Sequence[str],
        gold: Sequence[str],
        dialogue: Sequence[Message],
    ) -> Findings:
        return [WITHHELD] * len(memories)

    async def updates(self, name: str | None, points: Sequence[MemoryPoint]) -> Findings:
        return [WITHHELD] * len(points)

    async def answers(self, questions: Sequence[GoldQuestion]) -> Findings:
        tasks = []
        for one in questions:
            reply = without_reasoning(one.system_response or "")
            item = Item(id="", reply=reply, prompt=one.question, reference=(one.answer,))
            tasks.append(Task(Case(item, reply, one.question), self._criteria))
        judgments = [found["answer"] for found in await self._replies.grade(tasks)]
        return [
            Finding(one.label.capitalize(), one.reason)
            if one.label
            else Failure(one.failure or "failed", one.reason)
            for one in judgments
        ]

    async def _covered(
        self, facts: Sequence[Statement], memories: Sequence[Statement]
    ) -> list[int | Failure]:
        near = self._near(facts, memories)
        stated: set[int] = set()
        parts: dict[int, list[Statement]] = defaultdict(list)
        for memory, links in zip(near, await link_claims(self._matcher, facts, near), strict=True):
            for link in () if isinstance(links, Failure) else links:
                if link.relation == "conflict" or link.ended != "neither":
                    continue
                if link.relation == "same" and link.whole:
                    stated.add(link.gold)
                else:
                    parts[link.gold].append(memory)
        rest = [at for at in range(len(facts)) if at not in stated]
        asked = [(facts[at], parts[at]) for at in rest]
        scores = dict(zip(rest, await self._matcher.cover(asked, memories), strict=True))
        return [scores.get(at, 2) for at in range(len(facts))]

    def _near(self, facts: Sequence[Statement], memories: Sequence[Statement]) -> list[Statement]:
        if not memories:
            return []
        index = TextIndex([one.predicate for one in memories], self._models)
        nearest = {at for fact in facts for at in index.search(fact.predicate, _NEAREST)}
        return [memories[at] for at in sorted(nearest)]


def _passages(memories: Sequence[str]) -> list[str]:
    """A memory may be a whole message, of which the models would read only the start."""
    texts = (_BULLET_AND_TIME.sub("", one) or one for one in memories)
    pieces = (one[start:end] for one in texts for start, end in passage_spans(one, _PASSAGE_WORDS))
    return list(dict.fromkeys(pieces))
