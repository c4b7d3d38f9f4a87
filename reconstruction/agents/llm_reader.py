"""The LLM reader as an agent: it takes each run through the steps of `llm_steps`."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from personajudge.cache import Cache
from personajudge.core.models.llm import Budget, LanguageModel
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings
from personajudge.core.records import Message
from personajudge.core.signature import Signature, short_hash
from personajudge.reconstruction.agents import llm_prompts as prompts
from personajudge.reconstruction.agents.llm_steps import Asker, find_links, read, review
from personajudge.reconstruction.agents.protocol import Agent, Draft, Task, dropped
from personajudge.reconstruction.agents.results import AgentKind
from personajudge.reconstruction.agents.template import Template
from personajudge.reconstruction.agents.timeline import Finding, merged, without_claims


class LLMReader(Agent):
    kind: AgentKind = "llm"

    def __init__(self, settings: EngineSettings, cache: Cache, template: Template) -> None:
        self._lanes = Lanes(settings, cache)
        self.concurrency = self._lanes.count
        self._settings = settings
        self._cache = cache
        self._template = template
        self._instructions = prompts.reading_instructions(template)
        self._slots = asyncio.Semaphore(settings.concurrency)
        model = self._lanes.first
        self._engine = model.describe()
        self._sizes = prompts.sizes_for(
            model.context_window(), self._instructions, settings.max_tokens
        )

    def setup(self) -> Signature:
        asked = {"temperature": self._settings.temperature, "max_tokens": self._settings.max_tokens}
        return {**self.describe(), "parameters": {**asked}}

    def describe(self) -> Signature:
        schemas = (prompts.ReadReply, prompts.MergeReply, prompts.ReviewReply)
        texts = [self._instructions, prompts.MERGE, prompts.REVIEW]
        return {
            **self._engine,
            "prompts": short_hash([*texts, *(one.model_json_schema() for one in schemas)]),
            "window_tokens": self._sizes.room,
            "reply_tokens": self._sizes.reply,
        }

    async def reconstruct(self, task: Task) -> Draft:
        async with self._lanes.lane() as model:
            before = model.usage
            asker = Asker(model, self._settings, self._cache, self._slots, self._sizes, task.run)
            draft = await self._draft(asker, task.history)
            self._engine = model.describe()
            return replace(draft, usage=spent_since(before, model))

    async def aclose(self) -> None:
        await self._lanes.aclose()

    async def _draft(self, asker: Asker, history: Sequence[Message]) -> Draft:
        reading = await read(asker, history, self._template)
        if len(reading.failures) == reading.windows:
            return Draft(None, share_read=0.0, failures=reading.failures)
        findings = reading.findings
        needs_merge = reading.windows > 1 or self._has_rival_values(findings)
        links, unmerged = await find_links(asker, findings) if needs_merge else ([], [])
        timeline = merged(findings, links, history)
        reasons, unreviewed = await review(asker, timeline.claims, history)
        rejected = [dropped(timeline.claims[at], reason) for at, reason in reasons.items()]
        claims = merged(*without_claims(reasons, timeline, findings, links), history).claims
        unread = {message for failure in reading.failures for message in failure.messages}
        return Draft(
            claims,
            share_read=1 - len(unread) / len(history),
            dropped=[*reading.dropped, *rejected],
            failures=[*reading.failures, *unmerged, *unreviewed],
        )

    def _has_rival_values(self, findings: Sequence[Finding]) -> bool:
        """Whether a field that holds one value at a time was left with several."""
        current = Counter(one.claim.field for one in findings if one.claim.valid_to is None)
        return any(field.single and current[field.path] > 1 for field in self._template.fields)


class Lanes:
    """All lanes share one cost limit. A limit on pace is kept by a model, so it allows one lane."""

    def __init__(self, settings: EngineSettings, cache: Cache) -> None:
        is_paced = settings.requests_per_minute or settings.tokens_per_minute
        self.count = 1 if is_paced else settings.concurrency
        self._open = partial(LanguageModel, settings, cache, Budget(settings.max_cost))
        self.first = self._open()
        self._idle = [self.first]
        self._first_run: asyncio.Event | None = None

    @asynccontextmanager
    async def lane(self) -> AsyncIterator[LanguageModel]:
        """The first run goes alone, so that the others start from what the server taught it."""
        if self._first_run is None:
            self._first_run = asyncio.Event()
        else:
            await self._first_run.wait()
        model = self._idle.pop() if self._idle else self._open()
        try:
            yield model
        finally:
            self._idle.append(model)
        self._first_run.set()

    async def aclose(self) -> None:
        for model in self._idle:
            await model.aclose()


def spent_since(before: Usage, model: LanguageModel) -> Usage:
    now = model.usage
    if now.requests == before.requests:
        return Usage(cached=now.cached - before.cached)
    return Usage(
        requests=now.requests - before.requests,
        cached=now.cached - before.cached,
        prompt_tokens=now.prompt_tokens - before.prompt_tokens,
        completion_tokens=now.completion_tokens - before.completion_tokens,
        cost=None if now.cost is None else now.cost - (before.cost or 0.0),
        cost_reason=now.cost_reason,
    )
