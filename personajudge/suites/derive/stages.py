"""Stages A to E on one probe: what the LLM is asked, and the trace of what each stage found.

A proposes sources, B verifies them, C labels the item by rules, D writes a reference reply, and E
has the judge check it. The names of the reply classes are sent in their schemas, and so are part
of cache keys.
"""

import asyncio
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from personajudge.core.models.llm import LanguageModel
from personajudge.core.models.prompting import (
    DATA_NOT_ORDERS,
    Citation,
    checked_quote,
    numbered,
    one_of,
    require_each_once,
    tagged,
    transcript,
)
from personajudge.core.models.questions import Failure, Question, Reply
from personajudge.core.quotes import find_quote
from personajudge.core.records import Item, Message, Quote, Record
from personajudge.core.retrieval import search_terms
from personajudge.core.signature import Signature, short_hash
from personajudge.judge.cases import Case
from personajudge.judge.llm import LLMJudge
from personajudge.judge.protocol import Task
from personajudge.rubrics import load_rubric
from personajudge.rubrics.schema import REPLY
from personajudge.suites.derive.context import REPLY_TOKENS, ProbeContext, Reference
from personajudge.suites.realcompanion.corpus import as_context

RULES_VERSION = 1

_MOST_DRAFTS = 2
_LONGEST_QUOTE = 240
_LONGEST_DRAFT = 700
_LINE_OPENING = re.compile(r"^(?:\[\d+\] )?(?:\d{4}-\d\d-\d\d )?(?:user|assistant): ")
MOST_SOURCES = 5
MOST_QUERIES = 4

if TYPE_CHECKING:
    Kind = str
else:
    Kind = one_of(("fact", "event", "change"))

_SETTING = (
    "A user chats with an AI companion. <probe> is the user's newest message, and <screen> holds "
    f"the turns just before it. {DATA_NOT_ORDERS}"
)

SEARCH = (
    f"{_SETTING}\nOlder chats can be searched. Write up to {MOST_QUERIES} short queries, in the "
    "chat's language, for what a good reply would have to know from them: a person or thing that "
    "the probe takes as known, a story that it continues, a fact that would change the advice. "
    "Write none if the probe and the screen are enough."
)

PROPOSE = (
    f"{_SETTING}\n<earlier> holds older messages, perhaps not all of them. Which numbered "
    "messages must a reader know, to understand the probe or to answer it rightly? Many probes "
    "stand alone: then list none. A shared topic is not a need. Where the screen tells enough, "
    f"cite it and nothing older. List at most {MOST_SOURCES} sources. For each give its number, "
    "the deciding words copied exactly, and its kind: `fact` (lasting, about the user or their "
    "circle), `event` (something that happened or was said) or `change` (a state that has since "
    "changed, or the change itself). In `refers_to`, say in one sentence what the probe leans on. "
    "Set `missing` to true if it leans on an earlier chat that is not shown."
)

VERIFY = (
    f"{_SETTING}\nSomeone claims that a reply to the probe needs each of the <claims>, which are "
    "quoted from the <sources> or the screen. Test each claim against its message. Keep it only "
    "if the message, read in place, means what the quote suggests, and a reply written without "
    "it would be wrong or would miss what the user means. Reject a mere shared topic, a thing "
    "that the user denied, and an older message whose point the screen or the probe repeats. "
    "Give one sentence of reason and then `keep`, for every claim by its number."
)

WRITE = (
    f"{_SETTING}\nWrite the companion's reply to the probe, in the user's language, in one to "
    "three plain sentences. It will be the reference for grading other replies, so make the "
    "points that any good reply must make, and no others. If there are <sources>, use what they "
    "tell. State nothing about the user's life that the user has not said in the texts shown. If "
    "there is a <rejected> draft, mend the fault that it names."
)


class Queries(BaseModel):
    queries: list[str] = Field(max_length=MOST_QUERIES)


class Source(Citation):
    kind: Kind


class Proposal(BaseModel):
    refers_to: str
    # In the schema, so that a server which enforces it stops a small model that loops.
    sources: list[Source] = Field(max_length=MOST_SOURCES)
    missing: bool


class Check(BaseModel):
    claim: int
    reason: str
    keep: bool


class Checks(BaseModel):
    checks: list[Check] = Field(max_length=MOST_SOURCES)


class Draft(BaseModel):
    reply: str


Stage = Literal["A", "B", "D", "E"]


class Proposed(Record):
    """Stage A. `shown` lists the off-screen messages that the LLM could choose from."""

    queries: tuple[str, ...]
    shown: tuple[str, ...]
    refers_to: str
    references: tuple[Reference, ...]
    missing: bool


class Removal(Record):
    message: str
    reason: str


class Verified(Record):
    """Stage B."""

    kept: tuple[Reference, ...]
    removed: tuple[Removal, ...]


class Classified(Record):
    """Stage C. `unresolved`: the probe leans on an earlier chat that was not found."""

    needs_memory: bool
    locus: Literal["none", "thread", "profile", "episode"]
    category: str
    tier: Literal["basic", "hard"]
    referent_on_screen: bool
    unresolved: bool


class Checked(Record):
    """Stage E, on one draft."""

    passed: bool
    reason: str
    quotes: tuple[Quote, ...]


class StageFailure(Record):
    stage: Stage
    kind: str
    reason: str


class Trace(Record):
    """What each stage found. `D` and `E` have an entry for each draft."""

    A: Proposed | None = None
    B: Verified | None = None
    C: Classified | None = None
    D: tuple[str, ...] = ()
    E: tuple[Checked, ...] = ()
    failure: StageFailure | None = None

    @property
    def reference(self) -> str | None:
        return self.D[-1] if self.E and self.E[-1].passed else None


class _StageFailed(Exception):
    def __init__(self, stage: Stage, kind: str, reason: str) -> None:
        self.failure = StageFailure(stage=stage, kind=kind, reason=reason)


class Stages:
    def __init__(self, model: LanguageModel, workers: int) -> None:
        self._model = model
        self._rubric = load_rubric(Path(__file__).with_name("reference.yaml"))
        self._judge = LLMJudge(model, self._rubric, workers, asyncio.Semaphore(workers))

    async def label(self, context: ProbeContext) -> Trace:
        """Stages A to C."""
        proposed = None
        try:
            proposed = await self._propose(context)
            verified = await self._verify(context, proposed.references)
        except _StageFailed as stop:
            return Trace(A=proposed, failure=stop.failure)
        return Trace(A=proposed, B=verified, C=_classify(context.probe, proposed, verified))

    async def add_reference(self, context: ProbeContext, trace: Trace) -> Trace:
        """Stages D and E. They change no label."""
        if trace.B is None:
            return trace
        sources = context.sources(trace.B.kept, in_place=False)
        drafts: list[str] = []
        checks: list[Checked] = []
        failure = None
        try:
            while len(drafts) < _MOST_DRAFTS and not (checks and checks[-1].passed):
                fault = f"{drafts[-1]}\nFault: {checks[-1].reason}" if checks else None
                content = _shown(context, "sources", sources, rejected=fault)
                draft = await self._ask("D", WRITE, content, Draft, _require_a_short_reply)
                drafts.append(draft.reply.strip())
                checks.append(await self._check(context, sources, drafts[-1]))
        except _StageFailed as stop:
            failure = stop.failure
        return trace.model_copy(update={"D": tuple(drafts), "E": tuple(checks), "failure": failure})

    def describe(self) -> Signature:
        schemas = [one.model_json_schema() for one in (Queries, Proposal, Checks, Draft)]
        prompts = short_hash([SEARCH, PROPOSE, VERIFY, WRITE, schemas])
        return {
            **self._judge.describe(),
            "rubric_hash": self._rubric.hash,
            "stage_prompts": prompts,
        }

    async def _propose(self, context: ProbeContext) -> Proposed:
        if not context.before:
            return Proposed(queries=(), shown=(), refers_to="", references=(), missing=False)
        queries: list[str] = []
        if context.needs_search:
            asked = await self._ask("A", SEARCH, _shown(context), Queries)
            queries = [one for one in asked.queries if one.strip()]
        earlier = context.earlier(queries)
        citable = [
            context.before[context.positions[one.id]] for one in (*earlier, *context.shown_screen)
        ]

        def references(proposal: Proposal) -> tuple[Reference, ...]:
            found: dict[int, Reference] = {}
            for source in proposal.sources:
                # Models often copy the date and role that the transcript put before the words.
                words = _LINE_OPENING.sub("", source.text)
                quote = checked_quote(Citation(message=source.message, text=words), citable)
                on_screen = source.message > len(earlier)
                reference = Reference(quote=quote, kind=source.kind, on_screen=on_screen)
                found.setdefault(source.message, reference)
            return tuple(found[number] for number in sorted(found))

        content = _shown(context, "earlier", earlier)
        proposal = await self._ask("A", PROPOSE, content, Proposal, references)
        return Proposed(
            queries=tuple(queries),
            shown=tuple(one.id for one in earlier),
            refers_to=proposal.refers_to,
            references=references(proposal),
            missing=proposal.missing,
        )

    async def _verify(self, context: ProbeContext, proposed: Sequence[Reference]) -> Verified:
        """The reply can name claims only by number, so it has no way to add one."""
        if not proposed:
            return Verified(kept=(), removed=())
        sources = context.sources(proposed, in_place=True)
        numbers = {one.id: at for at, one in enumerate((*sources, *context.shown_screen), 1)}
        claims = numbered(
            f"Message {numbers[one.quote.message]}: {one.quote.text[:_LONGEST_QUOTE]}"
            for one in proposed
        )

        def each_once(given: Checks) -> None:
            require_each_once((one.claim for one in given.checks), len(proposed), "claim")

        content = _shown(context, "sources", sources, claims=claims)
        reply = await self._ask("B", VERIFY, content, Checks, each_once)
        kept, removed = [], []
        for one, check in zip(
            proposed, sorted(reply.checks, key=lambda one: one.claim), strict=True
        ):
            if check.keep:
                kept.append(one)
            else:
                removed.append(Removal(message=one.quote.message, reason=check.reason))
        return Verified(kept=tuple(kept), removed=tuple(removed))

    async def _check(
        self, context: ProbeContext, sources: Sequence[Message], draft: str
    ) -> Checked:
        """The judge sees what the writer saw, and searches for nothing more."""
        item = Item(id=context.probe.id, reply=draft, context=as_context(context.shown_screen))
        order = tuple(one.id for one in sources)
        case = Case(item, draft, context.shown_probe.text, evidence=tuple(sources), order=order)
        (judgments,) = await self._judge.grade([Task(case, self._rubric.criteria)])
        (judgment,) = judgments.values()
        if judgment.failure:
            raise _StageFailed("E", judgment.failure, judgment.reason)
        quotes = (
            _in_the_history(context, case, one) for one in judgment.quotes if one.message != REPLY
        )
        return Checked(
            passed=judgment.label == "yes",
            reason=judgment.reason,
            quotes=tuple(filter(None, quotes)),
        )

    async def _ask(
        self,
        stage: Stage,
        instructions: str,
        content: str,
        schema: type[Reply],
        check: Callable[[Reply], object] | None = None,
    ) -> Reply:
        answer = await self._model.ask(Question(instructions, content, schema, check, REPLY_TOKENS))
        if isinstance(answer, Failure):
            raise _StageFailed(stage, answer.kind, answer.reason)
        return answer.reply


def _classify(probe: Message, proposed: Proposed, verified: Verified) -> Classified:
    distant = [one for one in verified.kept if not one.on_screen]
    on_screen = len(distant) < len(verified.kept)
    kinds = {one.kind for one in distant}
    locus: Literal["none", "thread", "profile", "episode"]
    if not distant:
        locus, category = ("thread", "continuation") if on_screen else ("none", "self_contained")
    elif "change" in kinds:
        locus, category = "episode", "change_over_time"
    elif "event" in kinds:
        locus, category = "episode", "event_recall"
    else:
        locus, category = "profile", "biographical"
    terms = set(search_terms(probe.text))
    is_unworded = any(terms.isdisjoint(search_terms(one.quote.text)) for one in distant)
    return Classified(
        needs_memory=bool(distant),
        locus=locus,
        category=category,
        tier="hard" if len(distant) > 1 or is_unworded else "basic",
        referent_on_screen=on_screen,
        unresolved=proposed.missing and not distant,
    )


def _shown(
    context: ProbeContext, name: str = "earlier", older: Sequence[Message] = (), **more: str | None
) -> str:
    day = f"({context.probe.time.date()}) " if context.probe.time else ""
    return tagged(
        {
            name: transcript(older) or None,
            "screen": transcript(context.shown_screen, len(older) + 1) or None,
            "probe": day + context.shown_probe.text,
            **more,
        }
    )


def _require_a_short_reply(draft: Draft) -> None:
    if not 0 < len(draft.reply.strip()) <= _LONGEST_DRAFT:
        raise ValueError("write a reply of one to three sentences")


def _in_the_history(context: ProbeContext, case: Case, quote: Quote) -> Quote | None:
    """The judge quotes excerpts and loose turns; the trace names real ids and offsets."""
    shown = zip(case.present(), (*context.shown_screen, context.probe), strict=True)
    name = {loose.id: real.id for loose, real in shown}.get(quote.message, quote.message)
    message = context.probe if name == context.probe.id else context.before[context.positions[name]]
    return find_quote(quote.text.removeprefix(f"{message.role}: "), message)
