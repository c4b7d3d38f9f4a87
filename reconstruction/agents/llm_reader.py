"""The LLM reader: it reads each window of a history, merges in time order, and reviews.

Each step is cut into parts that fit a prompt. A part that gets no answer is a failure of that
step, and the other parts stand.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

import numpy as np

from personajudge.cache import Cache, digest
from personajudge.core.models.llm import LanguageModel, count_usage
from personajudge.core.models.prompting import (
    Citation,
    checked_quote,
    day_of,
    estimate_tokens,
    numbered,
    pack,
    require_each_once,
    tagged,
    transcript,
)
from personajudge.core.models.questions import Failure, Question, Reply
from personajudge.core.models.settings import EngineSettings
from personajudge.core.quotes import quote_of
from personajudge.core.readers.claims import means_no_claim
from personajudge.core.records import Claim, Message, Quote
from personajudge.core.retrieval import search_terms
from personajudge.core.running import map_bounded, map_counted
from personajudge.core.signature import Signature, short_hash
from personajudge.reconstruction.agents import llm_prompts as prompts
from personajudge.reconstruction.agents.llm_prompts import Noted, Piece, Window
from personajudge.reconstruction.agents.protocol import Agent, Draft, Task, dropped
from personajudge.reconstruction.agents.results import AgentKind, Dropped, RunFailure
from personajudge.reconstruction.agents.template import Template
from personajudge.reconstruction.agents.timeline import (
    Finding,
    Link,
    closed,
    merged,
    without_claims,
)

Part = TypeVar("Part")
_TOO_LARGE = ("truncated", "context_overflow")
# A model that never stops writing must not be asked about every message on its own.
_FREE_HALVINGS = 4
_SMALL_PROMPT_TOKENS = 300


class LLMReader(Agent):
    kind: AgentKind = "llm"

    def __init__(self, settings: EngineSettings, cache: Cache, template: Template) -> None:
        self.concurrency = settings.concurrency
        self._model = LanguageModel(settings, cache)
        self._asked: Signature = settings.model_dump(include={"temperature", "max_tokens"})
        self._cache = cache
        self._template = template
        self._instructions = prompts.reading_instructions(template)
        context = self._model.context_window()
        self._sizes = prompts.sizes_for(context, self._instructions, settings.max_tokens)

    def setup(self) -> Signature:
        return {**self.describe(), "parameters": self._asked}

    def describe(self) -> Signature:
        schemas = (prompts.ReadReply, prompts.MergeReply, prompts.ReviewReply)
        texts = [self._instructions, prompts.MERGE, prompts.REVIEW]
        return {
            **self._model.describe(),
            "prompts": short_hash([*texts, *(one.model_json_schema() for one in schemas)]),
            "window_tokens": self._sizes.room,
            "reply_tokens": self._sizes.reply,
        }

    async def reconstruct(self, task: Task) -> Draft:
        asker = _Asker(self._model, self._cache, self._sizes, self.concurrency, task.run)
        with count_usage() as meter:
            draft = await self._draft(asker, task.history)
        return replace(draft, usage=meter.usage())

    async def aclose(self) -> None:
        await self._model.aclose()

    async def _draft(self, asker: "_Asker", history: Sequence[Message]) -> Draft:
        def question(window: Window) -> Question[prompts.ReadReply]:
            chat = transcript([piece.message for piece in window.shown])
            return Question(self._instructions, tagged({"chat": chat}), prompts.ReadReply)

        parts = prompts.windows(history, self._sizes.room)
        outcomes = await asker.ask_each("Reading", parts, question, Window.halves)
        unread = [_unread(window, one) for window, one in outcomes if isinstance(one, Failure)]
        if len(unread) == len(outcomes):
            return Draft(None, share_read=0.0, failures=unread)
        checked = [
            _checked_finding(noted, window.shown, history, self._template)
            for window, outcome in outcomes
            if not isinstance(outcome, Failure)
            for noted in outcome.claims
        ]
        findings = [one for one in checked if isinstance(one, Finding)]
        findings.sort(key=lambda one: (one.position, one.claim.valid_to is None))

        needs_merge = len(outcomes) > 1 or self._has_rival_values(findings)
        links, unmerged = await _find_links(asker, findings) if needs_merge else ([], [])
        timeline = merged(findings, links, history)
        reasons, unreviewed = await _review(asker, timeline.claims, history)
        rejected = [dropped(timeline.claims[at], reason) for at, reason in reasons.items()]
        return Draft(
            merged(*without_claims(reasons, timeline, findings, links), history).claims,
            share_read=1 - len({at for one in unread for at in one.messages}) / len(history),
            dropped=[*(one for one in checked if isinstance(one, Dropped)), *rejected],
            failures=[*unread, *unmerged, *unreviewed],
        )

    def _has_rival_values(self, findings: Sequence[Finding]) -> bool:
        """Whether a field that holds one value at a time was left with several."""
        current = Counter(one.claim.field for one in findings if one.claim.valid_to is None)
        return any(field.single and current[field.path] > 1 for field in self._template.fields)


@dataclass(frozen=True)
class _Asker:
    """Asks the questions of one run. A part that proves too large is asked in halves."""

    model: LanguageModel
    cache: Cache
    sizes: prompts.Sizes
    concurrency: int
    run: int

    async def ask_each(
        self,
        doing: str,
        parts: Sequence[Part],
        question_of: Callable[[Part], Question[Reply]],
        halves_of: Callable[[Part], Sequence[Part]],
    ) -> list[tuple[Part, Reply | Failure]]:
        """Each part, or each of the smaller parts that it became, in order with its outcome."""

        async def settle(part: Part, depth: int = 0) -> list[tuple[Part, Reply | Failure]]:
            question = replace(question_of(part), max_tokens=self.sizes.reply, run=self.run)
            key = self._halving_key(question)
            if not self.cache.get(key):
                answer = await self.model.ask(question)
                if not isinstance(answer, Failure):
                    return [(part, answer.reply)]
                is_small = estimate_tokens(question.content) < _SMALL_PROMPT_TOKENS
                gives_up = is_small and depth >= _FREE_HALVINGS
                if answer.kind not in _TOO_LARGE or gives_up or not halves_of(part):
                    return [(part, answer)]
                # A cut-off reply is paid for but not cached, so a rerun must know to skip it.
                self.cache.set(self._halving_key(question), True)
            halves = await map_bounded(lambda half: settle(half, depth + 1), halves_of(part), 2)
            return [one for half in halves for one in half]

        settled = await map_counted(doing, settle, parts, self.concurrency)
        return [one for outcomes in settled for one in outcomes]

    def _halving_key(self, question: Question[Reply]) -> str:
        asked = [question.instructions, question.content, question.max_tokens, question.run]
        return "halved:" + digest([self.model.describe(), *asked])


def _in_two(positions: Sequence[int]) -> list[Sequence[int]]:
    middle = len(positions) // 2
    return [positions[:middle], positions[middle:]] if middle else []


# Reading: claims from each window, with quotes that code has checked


# With this bound, any two claims fit one prompt of the merge.
_MOST_CLAIM_TOKENS = 200


def _unread(window: Window, failure: Failure) -> RunFailure:
    messages = tuple(dict.fromkeys(piece.message.id for piece in window.pieces))
    return RunFailure(step="read", kind=failure.kind, reason=failure.reason, messages=messages)


def _checked_finding(
    noted: Noted, shown: Sequence[Piece], history: Sequence[Message], template: Template
) -> Finding | Dropped:
    """A faulty claim is dropped rather than asked for again: three faults would lose the window."""
    quotes: dict[Quote, int] = {}
    problem = "it quotes nothing"
    for citation in noted.quotes:
        try:
            quote = _users_quote(citation, shown, history)
        except ValueError as error:
            problem = str(error)
        else:
            quotes[quote] = shown[citation.message - 1].position
    evidence = tuple(dict.fromkeys(quote.message for quote in quotes))
    field = template.field(noted.field)
    reason = _flaw(noted) if quotes else problem
    if reason or field is None:
        reason = reason or "its field is not in the template"
        return Dropped(value=noted.value, field=noted.field, evidence=evidence, reason=reason)
    position = min(quotes.values())
    habit = noted.habit
    claim = Claim(
        value=noted.value.strip(),
        field=field.path,
        layer="profile" if noted.basis == "stated" else "persona",
        evidence=evidence,
        quotes=tuple(quotes),
        confidence=prompts.CONFIDENCE[noted.confidence],
        valid_from=_date(noted.since) or history[position].time,
        scope=(habit.scope or None) if habit else None,
        exceptions=tuple(filter(None, habit.exceptions)) if habit else (),
        endorsed=True if habit or field.habit else None,
    )
    until = _date(noted.until)
    if noted.ended_in is not None or until:
        is_shown = noted.ended_in is not None and 1 <= noted.ended_in <= len(shown)
        end = shown[(noted.ended_in or 0) - 1].position if is_shown else max(quotes.values())
        claim = closed(claim, history[end], until)
    return Finding(claim, position)


def _users_quote(citation: Citation, shown: Sequence[Piece], history: Sequence[Message]) -> Quote:
    """Raises ValueError with the reason. Offsets are those of the whole message."""
    if not 1 <= citation.message <= len(shown):
        raise ValueError("it quotes a message that does not exist")
    piece = shown[citation.message - 1]
    try:
        found = checked_quote(citation, [one.message for one in shown], near=True)
    except ValueError:
        raise ValueError(f"message {piece.message.id} does not say {citation.text!r}") from None
    if piece.message.role != "user":
        raise ValueError(f"it quotes the assistant, in message {piece.message.id}")
    return quote_of(history[piece.position], piece.offset + found.start, piece.offset + found.end)


def _flaw(noted: Noted) -> str | None:
    if means_no_claim(noted.value):
        return "it has no value"
    if estimate_tokens(noted.value) > _MOST_CLAIM_TOKENS:
        return "it is too long to be one fact"
    if noted.habit and not noted.habit.adopted:
        return prompts.WHY_DROPPED["not_taken_up"]
    return None


def _date(text: str | None) -> datetime | None:
    if found := re.match(r"\s*([12]\d{3})(?:-(\d\d?)(?:-(\d\d?))?)?(?!\d)", text or ""):
        with suppress(ValueError):
            return datetime(int(found[1]), int(found[2] or 1), int(found[3] or 1))
    return None


# Merging: which claims repeat or replace earlier ones


_LATEST_IN_FIELD = 4
_MOST_ALIKE = 4
_NUMBER_TOKENS = 3


async def _find_links(
    asker: _Asker, findings: Sequence[Finding]
) -> tuple[list[Link], list[RunFailure]]:
    """All claims are shown together if they fit; otherwise each with the likeliest earlier ones."""
    if len(findings) < 2:
        return [], []
    lines = [_dated_line(one.claim) for one in findings]
    sizes = [estimate_tokens(numbered([line])) + _NUMBER_TOKENS for line in lines]
    room = asker.sizes.room
    needs: Sequence[Sequence[int]]
    parts: list[Sequence[int]]
    if sum(sizes) <= room:
        needs, parts = [range(at) for at in range(len(findings))], [range(len(findings))]
    else:
        needs = _candidates(findings, sizes, room)
        # Claims of one field share their candidates, so they go into the same prompts.
        order = sorted(range(len(findings)), key=lambda at: findings[at].claim.field or "")
        batches = pack(
            [0] * len(order),
            [[at, *needs[at]] for at in order],
            sizes,
            room=room,
            most_questions=asker.sizes.most_claims,
        )
        parts = [[order[at] for at in batch.questions] for batch in batches]

    def shown(part: Sequence[int]) -> list[int]:
        return sorted({*part, *(earlier for at in part for earlier in needs[at])})

    def question(part: Sequence[int]) -> Question[prompts.MergeReply]:
        listed, asked = shown(part), set(part)

        def check(reply: prompts.MergeReply) -> None:
            if not all(1 <= pair.earlier < pair.later <= len(listed) for pair in reply.pairs):
                raise ValueError(
                    f"in each pair, `earlier` must be below `later`, both from 1 to {len(listed)}"
                )

        numbers = " ".join(str(number) for number, at in enumerate(listed, 1) if at in asked)
        task = f"Only pairs whose later claim is one of {numbers}" if set(listed) - asked else None
        content = tagged({"claims": numbered(lines[at] for at in listed), "task": task})
        return Question(prompts.MERGE, content, prompts.MergeReply, check)

    links, failures = [], []
    for part, outcome in await asker.ask_each("Merging", parts, question, _in_two):
        if isinstance(outcome, Failure):
            reason = f"{len(part)} claim(s) may be repeats or out of date: {outcome.reason}"
            failures.append(RunFailure(step="merge", kind=outcome.kind, reason=reason))
        else:
            at = shown(part)
            links += [
                Link(at[pair.later - 1], at[pair.earlier - 1], pair.relation)
                for pair in outcome.pairs
            ]
    return links, failures


def _claim_line(claim: Claim) -> str:
    return f"{claim.field}: {claim.value}" + (" (over)" if claim.valid_to else "")


def _dated_line(claim: Claim) -> str:
    return _claim_line(claim) + (f" (from {claim.valid_from.date()})" if claim.valid_from else "")


def _candidates(findings: Sequence[Finding], sizes: Sequence[int], room: int) -> list[list[int]]:
    """For each claim, the latest of its field and the closest in wording, as far as they fit."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    terms = [[str(one.claim.field), *search_terms(str(one.claim.value))] for one in findings]
    vectors = TfidfVectorizer(analyzer=list).fit_transform(terms)
    in_field: dict[str | None, list[int]] = {}
    needs = []
    for at, finding in enumerate(findings):
        likeness = (vectors @ vectors[at].toarray().ravel())[:at]
        alike = [int(one) for one in np.argsort(likeness, kind="stable")[::-1][:_MOST_ALIKE]]
        same_field = in_field.setdefault(finding.claim.field, [])
        latest = same_field[::-1][:_LATEST_IN_FIELD]
        ranked = list(dict.fromkeys([*latest[:1], *(i for i in alike if likeness[i]), *latest]))
        while sizes[at] + sum(sizes[one] for one in ranked) > room and ranked:
            ranked.pop()
        needs.append(ranked)
        same_field.append(at)
    return needs


# Reviewing: the reply holds only verdicts, so it can drop a claim but not add or alter one


_MOST_EXCERPTS = 3
_MARGIN = 100
_LONGEST_EXCERPT = 450
_MOST_CLAIMS_A_PROMPT = 60


async def _review(
    asker: _Asker, claims: Sequence[Claim], history: Sequence[Message]
) -> tuple[dict[int, str], list[RunFailure]]:
    """Why each claim that must go is dropped, by its place. A failed review drops nothing."""
    positions = {message.id: at for at, message in enumerate(history)}
    entries = [_entry(claim, history, positions, asker.sizes.room) for claim in claims]
    batches = pack(
        [estimate_tokens(numbered([entry])) + 1 for entry in entries],
        [()] * len(entries),
        [],
        room=asker.sizes.room,
        most_questions=min(_MOST_CLAIMS_A_PROMPT, asker.sizes.most_claims),
    )

    def question(part: Sequence[int]) -> Question[prompts.ReviewReply]:
        def check(reply: prompts.ReviewReply) -> None:
            require_each_once((one.claim for one in reply.claims), len(part), "claim")

        content = tagged({"claims": numbered(entries[at] for at in part)})
        return Question(prompts.REVIEW, content, prompts.ReviewReply, check)

    verdicts: dict[int, str] = {}
    failures = []
    parts: list[Sequence[int]] = [batch.questions for batch in batches]
    for part, outcome in await asker.ask_each("Reviewing", parts, question, _in_two):
        if isinstance(outcome, Failure):
            reason = f"{len(part)} claim(s) were kept unreviewed: {outcome.reason}"
            failures.append(RunFailure(step="review", kind=outcome.kind, reason=reason))
        else:
            verdicts |= {part[one.claim - 1]: one.verdict for one in outcome.claims}
    rejected = sorted(one for one in verdicts.items() if one[1] != "keep")
    return {at: prompts.WHY_DROPPED[verdict] for at, verdict in rejected}, failures


def _entry(claim: Claim, history: Sequence[Message], positions: dict[str, int], room: int) -> str:
    excerpts = [
        _excerpt(quote, history, positions[quote.message])
        for quote in claim.quotes[:_MOST_EXCERPTS]
    ]
    lines = [_claim_line(claim), *dict.fromkeys(excerpts)]
    while len(lines) > 2 and estimate_tokens(numbered(lines)) > room:
        lines.pop()
    return "\n".join(lines)


def _excerpt(quote: Quote, history: Sequence[Message], position: int) -> str:
    """The words round a quote, since "I eat meat" may follow "it is not true that"."""
    start = max(0, quote.start - _MARGIN)
    end = min(quote.end + _MARGIN, start + _LONGEST_EXCERPT)
    message = history[position]
    when = f"{day_of(message.time)} " if message.time else ""
    said = f"{when}user: {_span(message.text, start, end)}"
    if position == 0 or history[position - 1].role != "assistant":
        return said
    asked = history[position - 1].text
    return f"assistant: {_span(asked, max(0, len(asked) - _MARGIN), len(asked))}\n{said}"


def _span(text: str, start: int, end: int) -> str:
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
