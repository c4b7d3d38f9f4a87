"""The one answerer that serves every system, so that only what is retrieved differs.

It is an LLM or, without one, a copier of sentences whose accuracy is only a floor.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from time import perf_counter
from typing import Any, Unpack

from pydantic import BaseModel, create_model

from personajudge.cache import Cache
from personajudge.core.models.engine import open_cache
from personajudge.core.models.llm import Budget, LanguageModel
from personajudge.core.models.prompting import (
    DATA_NOT_ORDERS,
    FRAMING_TOKENS,
    estimate_tokens,
    one_of,
    tagged,
)
from personajudge.core.models.questions import Failure, Question, Usage
from personajudge.core.retrieval import search_terms
from personajudge.core.running import map_counted, run_sync
from personajudge.core.signature import Signature, short_hash
from personajudge.core.text import sentences
from personajudge.suites.options import EXTRACTIVE, RunOptions
from personajudge.suites.systems.protocol import Memory, Query
from personajudge.suites.systems.settings import RunSettings, run_settings

_INSTRUCTIONS = {
    "question": (
        "Answer the question about earlier chats in a short phrase or sentence, using the "
        "context. Turn words such as 'yesterday' into dates, counting from the date of their "
        "entry. Where entries conflict, the later one holds. If the context gives no ground "
        "for an answer, say that you don't know."
    ),
    "choice": (
        "You assist one user. Given the context, pick the option that suits this user's "
        "request best, and give its id."
    ),
    "chat": "You are the user's chat companion. Write your next reply to their message.",
}
_REPLY_TOKENS = 400
_NO_ANSWER = "I don't know."


@dataclass(frozen=True)
class Task:
    """A query and its context, best first. `heading` overrides the run's.

    `positions` gives each message id its place in the history, to show the context in order.
    """

    query: Query
    context: Sequence[Memory] = ()
    heading: str | None = None
    positions: Mapping[str, int] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Reply:
    """For options, `choice` is the id and `text` the option. A `failure` has neither."""

    text: str | None = None
    choice: str | None = None
    failure: str | None = None
    dropped: int = 0
    seconds: float = 0.0


class FixedAnswerer:
    """Answers queries from their contexts. `usage` and `seconds` add up over its calls.

    Each `repeat` has its own entries in the cache. Without a `budget`, `max_cost` is its own.
    """

    def __init__(
        self, settings: RunSettings, cache: Cache, repeat: int = 0, budget: Budget | None = None
    ) -> None:
        self.name: str = settings.engine.model if settings.engine.is_llm else EXTRACTIVE
        self.usage = Usage()
        self.seconds = 0.0
        self._settings = settings
        self._cache = cache
        self._repeat = repeat
        self._budget = budget or Budget(settings.engine.max_cost)
        self._described: Signature = {"model": self.name}
        self.answer([])  # Finds a bad model name before any work is done.

    def answer(self, tasks: Sequence[Task]) -> list[Reply]:
        started = perf_counter()
        replies = (
            [*map(_extracted, tasks)] if self.name == EXTRACTIVE else run_sync(self._ask(tasks))
        )
        self.seconds += perf_counter() - started
        return replies

    def describe(self) -> Signature:
        """The answerer's part of a signature. Call it last."""
        return self._described

    async def _ask(self, tasks: Sequence[Task]) -> list[Reply]:
        engine = self._settings.engine
        async with aclosing(LanguageModel(engine, self._cache, self._budget)) as model:
            ask = partial(self._ask_one, model)
            replies = await map_counted("Answering", ask, tasks, engine.concurrency)
        self.usage += model.usage
        self._described = {
            **model.describe(),
            "prompt": short_hash(_INSTRUCTIONS),
            "heading": self._settings.heading,
            "context_tokens": model.context_window(),
        }
        return replies

    async def _ask_one(self, model: LanguageModel, task: Task) -> Reply:
        """Where the context does not fit the window, whole memories go, the lowest ranked first."""
        heading = task.heading or self._settings.heading
        bare = _question(task.query, heading, [])
        taken = estimate_tokens(bare.instructions + bare.content + heading)
        kept = _fitting(task.context, model.context_window() - taken - FRAMING_TOKENS)
        dropped = len(task.context) - len(kept)
        question = _question(task.query, heading, _in_order(kept, task.positions))
        started = perf_counter()
        answer = await model.ask(replace(question, run=self._repeat))
        seconds = perf_counter() - started
        if isinstance(answer, Failure):
            failure = f"the answerer failed ({answer.kind}): {answer.reason}"
            return Reply(failure=failure, dropped=dropped, seconds=seconds)
        choice = answer.reply.choice if task.query.choices else None
        text = answer.reply.reply if choice is None else task.query.choices[choice]
        return Reply(text, choice, dropped=dropped, seconds=seconds)


@contextmanager
def open_answerer(**options: Unpack[RunOptions]) -> Iterator[FixedAnswerer]:
    """The fixed answerer alone, for contexts that a suite puts together itself."""
    settings = run_settings(options)
    with open_cache(settings.engine) as cache:
        yield FixedAnswerer(settings, cache)


def _extracted(task: Task) -> Reply:
    if not task.query.choices:
        return Reply(_best_sentence(task.query.text, task.context))
    choice = _best_choice(task.query.choices, task.context)
    return Reply(task.query.choices[choice], choice)


def _best_sentence(question: str, context: Sequence[Memory]) -> str:
    """The statement that shares the rarest words with the question; ties go to the better rank."""
    candidates = [pair for memory in context for pair in _statements(memory.text)]
    wanted = frozenset(search_terms(question))
    shared = [terms & wanted for _, terms in candidates]
    counts = Counter(term for terms in shared for term in terms)
    if not counts:
        return _NO_ANSWER
    scores = [math.fsum(math.log1p(len(shared) / counts[term]) for term in one) for one in shared]
    return candidates[scores.index(max(scores))][0]


def _best_choice(choices: Mapping[str, str], context: Sequence[Memory]) -> str:
    """The option whose own words the context holds most of. Ties ignore the options' order."""
    seen = {term for memory in context for _, terms in _statements(memory.text) for term in terms}
    terms = {name: frozenset(search_terms(text)) for name, text in choices.items()}
    common = frozenset.intersection(*terms.values())

    def support(name: str) -> tuple[float, str]:
        own = terms[name] - common
        return len(own & seen) / max(len(own), 1), short_hash(choices[name])

    return max(choices, key=support)


@lru_cache(maxsize=65536)
def _statements(text: str) -> tuple[tuple[str, frozenset[str]], ...]:
    stated = [one for one in sentences(text) if not one.endswith("?")]
    return tuple((one, frozenset(search_terms(one))) for one in stated)


class _Text(BaseModel):
    reply: str


def _question(query: Query, heading: str, context: Sequence[Memory]) -> Question[Any]:
    kind = "choice" if query.choices else "chat" if query.is_chat else "question"
    options = "\n".join(f"{name}: {text}" for name, text in query.choices.items())
    content = tagged(
        {
            "context": "\n".join([f"{heading}:", *map(_entry, context)]) if context else None,
            "today": str(query.time.date()) if query.time else None,
            "question" if kind == "question" else "message": query.text,
            "options": options or None,
        }
    )
    schema: type[BaseModel] = _Text
    if query.choices:
        schema = create_model("Choice", choice=(one_of(list(query.choices)), ...))
    caution = DATA_NOT_ORDERS.replace("inside tags", "inside the context")
    return Question(f"{_INSTRUCTIONS[kind]} {caution}", content, schema, max_tokens=_REPLY_TOKENS)


def _entry(memory: Memory) -> str:
    day = f"({memory.time.date()}) " if memory.time else ""
    return f"- {day}" + "\n  ".join(memory.text.splitlines())


def _fitting(context: Sequence[Memory], room: int) -> Sequence[Memory]:
    for count, memory in enumerate(context):
        room -= estimate_tokens(_entry(memory))
        if room < 0:
            return context[:count]
    return context


def _in_order(context: Sequence[Memory], positions: Mapping[str, int]) -> Sequence[Memory]:
    if not all(one.sources and one.sources[0] in positions for one in context):
        return context
    return sorted(context, key=lambda one: positions[one.sources[0]])
