"""An LLM as a matcher: many claims a call, with as much of gold or the history as fits."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import TypeVar

from personajudge.core.english.clauses import claim_parts
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.embedded.weights import MULTILINGUAL_EMBEDDING
from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.prompting import (
    Batch,
    checked_quote,
    estimate_tokens,
    numbered,
    pack,
    question_tokens,
    require_each_once,
    tagged,
    transcript,
)
from personajudge.core.models.questions import Failure, Question, Reply
from personajudge.core.models.settings import EngineSettings
from personajudge.core.progress import progress
from personajudge.core.quotes import find_span
from personajudge.core.records import Message
from personajudge.core.retrieval import HistoryIndex, TextIndex
from personajudge.core.running import map_bounded
from personajudge.core.signature import Signature, short_hash
from personajudge.core.support import Support
from personajudge.core.text import fold
from personajudge.reconstruction.matchers import prompts
from personajudge.reconstruction.protocol import FullMatcher, Link, Links
from personajudge.reconstruction.statements import Statement

T = TypeVar("T")
# For each claim, the positions of the texts that must be shown with it.
Needs = Sequence[Collection[int]]
# Instructions, content, and what reads the reply or raises ValueError to have it asked for again.
_Prompt = tuple[str, str, Callable[[Reply], Sequence[T]]]

_CLAIMS_A_CALL = 25
_REPLY_TOKENS_A_CLAIM = 80
# For a reply, a re-ask that sends it back, and hidden reasoning.
_MOST_KEPT_FREE = 10_000
_ON_THE_USERS_WORD = ("supported", "stale", "wrong")
_BACKED_WHERE_CITED = ("supported", "inferred", "stale")


@dataclass(frozen=True)
class _ToTrace:
    """`needs` and `cited` are positions in the history."""

    statement: Statement
    needs: Collection[int]
    known: Sequence[str] = ()
    cited: Sequence[int] = ()


class LLMMatcher(FullMatcher):
    """It shows all of gold or a history where that fits, and else what `search` finds nearest."""

    def __init__(
        self, model: LanguageModel, search: EmbeddedModels, settings: EngineSettings
    ) -> None:
        self._model = model
        self._search = search
        self._searching = asyncio.Lock()
        self._workers = settings.concurrency
        self._most_kept_free = _MOST_KEPT_FREE + (settings.max_tokens or 0)
        longest = Question(prompts.TRACE + prompts.EXCERPTS, "", prompts.TraceReply)
        self._instruction_tokens = question_tokens(longest)

    def describe(self) -> Signature:
        schemas = (prompts.LinkReply, prompts.CoverReply, prompts.TraceReply)
        wording = [prompts.LINK, prompts.COVER, prompts.TRACE]
        wording += [prompts.AMONG_THEMSELVES, prompts.EXCERPTS, prompts.CITED]
        return {
            **self._model.describe(),
            "prompts": short_hash([wording, [one.model_json_schema() for one in schemas]]),
            "prompt_tokens": self._room(),
            "claims_a_call": self._claims_a_call(),
            "embedding_model": self._search.describe()["embedding_model"],
            "multilingual_models": [MULTILINGUAL_EMBEDDING.name],
            "candidates": _SHORTLIST,
            "messages": {**_MESSAGES},
        }

    async def match(
        self, gold: Sequence[Statement], predicted: Sequence[Statement], *, only_same: bool = False
    ) -> list[Links]:
        gold_texts, texts = _written(gold), _written(predicted)
        one_list = gold is predicted

        def prompt(asked: list[int], shown: list[int]) -> _Prompt[prompts.LinkReply, list[Link]]:
            numbers = [shown.index(at) + 1 if one_list else n for n, at in enumerate(asked, 1)]

            def read(reply: prompts.LinkReply) -> list[list[Link]]:
                rows = sorted(reply.predictions, key=lambda one: one.prediction)
                if [one.prediction for one in rows] != numbers:
                    raise ValueError(f"answer exactly once for each of {_listed(numbers)}")
                found = [_links(one.matches, shown) for one in rows]
                if not one_list:
                    return found
                return [
                    [Link(at, "same"), *(link for link in links if link.gold != at)]
                    for at, links in zip(asked, found, strict=True)
                ]

            listed = numbered(gold_texts[at] for at in shown)
            if one_list:
                content = tagged({"claims": listed, "predictions": _listed(numbers)})
                return f"{prompts.LINK}\n{prompts.AMONG_THEMSELVES}", content, read
            content = tagged({"gold": listed, "predictions": numbered(texts[at] for at in asked)})
            return prompts.LINK, content, read

        sizes, gold_sizes = list(map(size, texts)), list(map(size, gold_texts))
        needs: Needs = [range(len(gold))] * len(texts)
        if sum(gold_sizes) > self._budget():
            needs = await self._searched(_nearest_gold, texts, gold_texts)
        if one_list:
            needs, sizes = [{at, *near} for at, near in enumerate(needs)], [2] * len(texts)
        return await self._in_batches(prompts.LinkReply, prompt, sizes, needs, gold_sizes)

    async def cover(
        self, gold: Sequence[tuple[Statement, list[Statement]]], predicted: Sequence[Statement]
    ) -> list[int | Failure]:
        """A lone part lacks some detail, or its link would be whole. Several may add up."""
        split = [at for at, (_, parts) in enumerate(gold) if len(parts) > 1]
        texts = _written([gold[at][0] for at in split])
        parts = sorted({text for at in split for text in _written(gold[at][1])})

        def prompt(asked: list[int], shown: list[int]) -> _Prompt[prompts.CoverReply, int]:
            def read(reply: prompts.CoverReply) -> list[int]:
                require_each_once((one.gold for one in reply.claims), len(asked), "gold claim")
                in_order = sorted(reply.claims, key=lambda one: one.gold)
                return [prompts.COVERAGE[one.stated] for one in in_order]

            given, wanted = numbered(parts[at] for at in shown), numbered(texts[at] for at in asked)
            return prompts.COVER, tagged({"predictions": given, "gold": wanted}), read

        needs = [[parts.index(text) for text in _written(gold[at][1])] for at in split]
        sizes, part_sizes = list(map(size, texts)), list(map(size, parts))
        judged = await self._in_batches(prompts.CoverReply, prompt, sizes, needs, part_sizes)
        answers = dict(zip(split, judged, strict=True))
        return [answers.get(at, len(found)) for at, (_, found) in enumerate(gold)]

    async def trace(
        self, statements: Sequence[Statement], history: Sequence[Message]
    ) -> list[Support | Failure]:
        needs: Needs = [range(len(history))] * len(statements)
        if sum(_message_sizes(history)) > (budget := self._budget()):
            needs = await self._searched(_nearest_messages, statements, history, budget)
        claims = [
            _ToTrace(one, need, known=_written(one.known))
            for one, need in zip(statements, needs, strict=True)
        ]
        return await self._trace(claims, history)

    async def confirm(
        self, cited: Sequence[tuple[Statement, list[int]]], history: Sequence[Message]
    ) -> list[bool | Failure]:
        sizes, budget = _message_sizes(history), self._budget()
        claims = [
            _ToTrace(one, _filled(own, [at - 1 for at in own], sizes, budget), cited=own)
            for one, own in cited
        ]
        return [
            one if isinstance(one, Failure) else one.truth in _BACKED_WHERE_CITED
            for one in await self._trace(claims, history)
        ]

    async def _trace(
        self, claims: list[_ToTrace], history: Sequence[Message], *, last_try: bool = False
    ) -> list[Support | Failure]:
        """Claims with a bad quote are asked about again apart, so that the rest are not lost."""

        def prompt(
            asked: list[int], shown: list[int]
        ) -> _Prompt[prompts.TraceReply, Support | None]:
            batch = [claims[at] for at in asked]

            def checked(traced: prompts.Traced) -> Support | None:
                try:
                    return _support(traced, batch[traced.claim - 1], history, shown)
                except ValueError as problem:
                    if last_try:
                        raise ValueError(f"claim {traced.claim}: {problem}") from None
                    return None

            def read(reply: prompts.TraceReply) -> list[Support | None]:
                require_each_once((one.claim for one in reply.claims), len(asked), "claim")
                return list(map(checked, sorted(reply.claims, key=lambda one: one.claim)))

            return *_trace_prompt(batch, history, shown), read

        sizes = [
            sum(map(size, [one.statement.as_written, *one.known])) + 2 * len(one.cited)
            for one in claims
        ]
        needs, message_sizes = [one.needs for one in claims], _message_sizes(history)
        found = await self._in_batches(prompts.TraceReply, prompt, sizes, needs, message_sizes)
        again = [claim for claim, one in zip(claims, found, strict=True) if one is None]
        retried = await self._trace(again, history, last_try=True) if again else []
        return [retried.pop(0) if one is None else one for one in found]

    async def _in_batches(
        self,
        schema: type[Reply],
        prompt: Callable[[list[int], list[int]], _Prompt[Reply, T]],
        sizes: Sequence[int],
        needs: Needs,
        context_sizes: Sequence[int],
    ) -> list[T | Failure]:
        """`prompt` gets the positions of the claims to ask about, and of the texts to show."""
        batches = pack(
            sizes, needs, context_sizes, room=self._room(), most_questions=self._claims_a_call()
        )
        with progress("Asking the model", len(sizes)) as advance:

            async def ask(batch: Batch) -> Sequence[T | Failure]:
                count = len(batch.questions)
                instructions, content, read = prompt(batch.questions, sorted(batch.context))
                tokens = 200 + _REPLY_TOKENS_A_CLAIM * count
                got = await self._model.ask(Question(instructions, content, schema, read, tokens))
                advance(count)
                return [got] * count if isinstance(got, Failure) else read(got.reply)

            found = await map_bounded(ask, batches, self._workers)
        return [one for answers in found for one in answers]

    async def _searched(self, search: Callable[..., Needs], *arguments: object) -> Needs:
        """Embedding a long history on the event loop would time out the requests in flight."""
        async with self._searching:
            return await asyncio.to_thread(search, self._search, *arguments)

    def _spare(self) -> int:
        return self._model.context_window() - self._instruction_tokens

    def _room(self) -> int:
        """Tokens for the content of a prompt."""
        return self._spare() - min(self._spare() * 2 // 5, self._most_kept_free)

    def _budget(self) -> int:
        """Tokens for gold or messages. The rest is for the claims that are asked about."""
        return self._room() - min(self._room() // 4, _MOST_TOKENS_FOR_CLAIMS)

    def _claims_a_call(self) -> int:
        """So few that the reply takes no more than about a quarter of the window."""
        return max(1, min(_CLAIMS_A_CALL, self._spare() // 4 // _REPLY_TOKENS_A_CLAIM))


def _links(matches: list[prompts.Match], shown: list[int]) -> list[Link]:
    named = [one.gold for one in matches]
    if len(set(named)) < len(named) or not all(1 <= at <= len(shown) for at in named):
        raise ValueError(f"name gold claims from 1 to {len(shown)}, none twice")
    return [
        Link(shown[at - 1], prompts.RELATIONS[one.relation], 1.0, one.ended, one.relation == "all")
        for at, one in zip(named, matches, strict=True)
    ]


def _trace_prompt(
    claims: list[_ToTrace], history: Sequence[Message], shown: list[int]
) -> tuple[str, str]:
    """`known` and `cited` are sections of their own, so that a claim cannot write them."""
    known = {at: " | ".join(one.known) for at, one in enumerate(claims, 1) if one.known}
    cited = {
        at: "messages " + _listed([shown.index(position) + 1 for position in one.cited])
        for at, one in enumerate(claims, 1)
        if one.cited
    }
    note = prompts.CITED if cited else prompts.EXCERPTS if len(shown) < len(history) else ""
    sections = {
        # What a history is filed under is no part of a cited message.
        "filed_under": history[0].person if history and not cited else None,
        "messages": _with_gaps(history, shown),
        "claims": numbered(one.statement.as_written for one in claims),
        "known": numbered(known.values(), known) or None,
        "cited": numbered(cited.values(), cited) or None,
    }
    return f"{prompts.TRACE}\n{note}".rstrip(), tagged(sections)


def _support(
    traced: prompts.Traced, claim: _ToTrace, history: Sequence[Message], shown: list[int]
) -> Support:
    """Raises ValueError, worded for the model, if the quote does not bear out the answer."""
    truth = traced.truth
    part = None if truth == "supported" else _own_words(traced.part, claim.statement)
    if truth in ("invented", "unverified"):
        return Support(truth, part=part)
    if traced.quote is None:
        if truth == "inferred" or (truth == "supported" and claim.known):
            return Support(truth, part=part)
        raise ValueError(f"{truth} needs a quote")
    quote = checked_quote(traced.quote, [history[at] for at in shown], near=True)
    position = shown[traced.quote.message - 1]
    if truth in _ON_THE_USERS_WORD and history[position].role != "user":
        raise ValueError(f"{truth} needs a quote from a message of the user's")
    if claim.cited and truth in _BACKED_WHERE_CITED and position not in claim.cited:
        raise ValueError("it may rest only on the messages that `cited` lists for it")
    return Support(truth, quote, part)


def _own_words(part: str | None, statement: Statement) -> str | None:
    value = str(statement.claim.value)
    span = find_span(part or "", value)
    words = value[slice(*span)] if span else value
    return None if fold(words) == fold(value) else words


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))


def _written(statements: Sequence[Statement]) -> list[str]:
    return [one.as_written for one in statements]


# What to show beside each claim: everything when it fits, and otherwise the nearest parts.

_SHORTLIST = 8
_MESSAGES = {"user": 6, "assistant": 2, "each_part": 3, "later": 3}
_MOST_PARTS = 6
_MOST_TOKENS_FOR_CLAIMS = 3000
_ENDING = "Not anymore. I quit, stopped, left, moved, got fired, broke up, gave it up."


def size(text: str) -> int:
    return estimate_tokens(text) + 8


def _message_sizes(history: Sequence[Message]) -> list[int]:
    return [size(f"{one.role} {one.speaker or ''}: {one.text}") for one in history]


def _with_gaps(history: Sequence[Message], shown: Sequence[int]) -> str:
    """Numbered from 1. The gaps are marked, or a "yes" would seem to answer the wrong question."""
    lines, first, visible = [], 1, set(shown)
    for is_shown, run in groupby(range(len(history)), visible.__contains__):
        messages = [history[at] for at in run] if is_shown else []
        lines.append(transcript(messages, first, weekdays=True) or prompts.GAP)
        first += len(messages)
    return "\n".join(lines)


def _nearest_gold(models: EmbeddedModels, claims: Sequence[str], gold: Sequence[str]) -> Needs:
    index = TextIndex(gold, models)
    return [index.search(claim, _SHORTLIST) for claim in claims]


def _nearest_messages(
    models: EmbeddedModels, claims: Sequence[Statement], history: Sequence[Message], budget: int
) -> Needs:
    index, sizes = HistoryIndex(history, models), _message_sizes(history)
    endings = {at: rank for rank, at in enumerate(_ranked(index, _ENDING), 1)}
    # A short answer needs its question, and a question its answer.
    return [
        _filled(found[:1], [at + by for at in found for by in (0, -1, 1)], sizes, budget)
        for found in (_hits(claim, index, endings) for claim in claims)
    ]


def _ranked(index: HistoryIndex, query: str, role: str = "user") -> list[int]:
    found = index.search(query, len(index.passages), role=role)
    return list(dict.fromkeys(one.message for one in found))


def _hits(claim: Statement, index: HistoryIndex, endings: dict[int, int]) -> list[int]:
    """The best of each search first, so that a small window holds something of every one."""
    said = _ranked(index, claim.as_written)
    parts = claim_parts(str(claim.claim.value), bool(claim.claim.field))[:_MOST_PARTS]
    best = said[: _MESSAGES["user"]]
    # What ends a fact shares few words with it, so it is ranked by sounding like an end as well.
    later = sorted(
        (rank * endings[at], at)
        for rank, at in enumerate(said[len(best) :], len(best) + 1)
        if at > min(best)
    )
    searches = [
        best,
        *(_ranked(index, part)[: _MESSAGES["each_part"]] for part in parts),
        [at for _, at in later[: _MESSAGES["later"]]],
        _ranked(index, claim.as_written, "assistant")[: _MESSAGES["assistant"]],
    ]
    return [at for rank in zip_longest(*searches) for at in rank if at is not None]


def _filled(needed: list[int], wanted: list[int], sizes: list[int], budget: int) -> set[int]:
    """Messages are shown whole, so a few long ones could overflow the window."""
    shown = set(needed)
    budget -= sum(sizes[at] for at in shown)
    for at in wanted:
        if 0 <= at < len(sizes) and at not in shown and sizes[at] <= budget:
            shown.add(at)
            budget -= sizes[at]
    return shown
