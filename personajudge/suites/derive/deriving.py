"""`derive`: messages are examined until each stratum is full, and written as items."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import dropwhile, takewhile
from typing import Any, Literal, Unpack

from pydantic import Field

from personajudge.core.errors import InputError
from personajudge.core.files import PathArg, file_of
from personajudge.core.models.engine import Engines, open_cache
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import engine_settings, refuse_scheduler, require_llm
from personajudge.core.options import EngineOptions
from personajudge.core.outputs import output_file, rows_of
from personajudge.core.progress import progress
from personajudge.core.readers import HistorySource, read_history
from personajudge.core.records import FORMAT_VERSION, Message, Record
from personajudge.core.results import Result, Table
from personajudge.core.retrieval import HistoryIndex
from personajudge.core.running import map_bounded, run_sync
from personajudge.core.signature import Signature, short_hash, sign
from personajudge.reconstruction.inputs import chosen_histories
from personajudge.suites.derive.context import ProbeContext, room_for
from personajudge.suites.derive.sampling import Candidate, Draw, draw
from personajudge.suites.derive.stages import RULES_VERSION, StageFailure, Stages, Trace
from personajudge.suites.figures import BoundedMean, bounded_mean, per_group, warned
from personajudge.suites.realcompanion.corpus import STRATA, WINDOW, as_context

_LEAST = {**dict.fromkeys(STRATA, 0), "window": 0, "tries": 1}


class StratumCount(Record):
    """Of `examined` messages, `written` became items and `unlabelled` failed in stage A or B."""

    wanted: int
    examined: int
    written: int
    unlabelled: int
    needs_memory: int
    with_reference: int


class DeriveResult(Result):
    """`rows` holds the items as written; they are left out of the JSON.

    `failures` counts by stage and then by kind.
    """

    kind: Literal["derive"] = "derive"
    format_version: int = FORMAT_VERSION
    labelled_by: Literal["model"] = "model"
    out: str | None
    people: int
    user_messages: int
    items: int
    strata: dict[str, StratumCount]
    memory_need: BoundedMean
    proposed: int
    removed: int
    unresolved: int
    rejected_references: int
    failed: int
    failures: dict[str, dict[str, int]]
    first_failure: StageFailure | None
    warnings: tuple[str, ...]
    usage: Usage
    signature: Signature
    rows: tuple[dict[str, Any], ...] = Field(default=(), exclude=True, repr=False)

    @property
    def judged_nothing(self) -> bool:
        return self.failed > 0 and not self.items

    _HEADLINES = {"strata": "stratum wanted examined written needs_memory with_reference"}

    def _tables(self) -> dict[str, Table]:
        return {
            "items": Table(None, self.rows),
            "strata": Table(StratumCount, self.strata.items(), ("stratum",)),
        }


def derive(
    history: HistorySource,
    out: PathArg | None = None,
    *,
    proportional: int = 100,
    enriched: int = 25,
    abstention: int = 25,
    seed: int = 0,
    window: int = WINDOW,
    tries: int = 4,
    person: Sequence[str] | None = None,
    force: bool = False,
    **engine: Unpack[EngineOptions],
) -> DeriveResult:
    """Sample real user messages, and have an LLM label what each needs from the past.

    Args:
        history: The chats.
        out: A JSONL file for the items. It is written whole or not at all.
        proportional: How many messages to draw at random, from all people together.
        enriched: How many more items that need memory to look for.
        abstention: How many controls, which need nothing earlier, to look for.
        seed: Decides the draw.
        window: How many messages before a probe, in its session, are on screen and not memory.
        tries: The most messages examined for each enriched or abstention item wanted.
        person: Only these people.
        force: Replace a file that is no earlier output of this kind.
        **engine: `model`, which must be an LLM, and the other engine options.
    """
    refuse_scheduler(engine, "deriving")
    settings = engine_settings(**engine)
    require_llm(
        settings, "derive needs an LLM: the embedded engine cannot read references or write replies"
    )
    wanted = {"proportional": proportional, "enriched": enriched, "abstention": abstention}
    sampling = {**wanted, "seed": seed, "window": window, "tries": tries}
    for name, least in _LEAST.items():
        if sampling[name] < least:
            raise InputError(f"--{name} cannot be {sampling[name]}", fix=f"give {least} or more")
    if not any(wanted.values()):
        raise InputError("every stratum has size 0", fix="raise --proportional")
    file = file_of(history)
    people = [person] if isinstance(person, str) else person or ()
    chats = chosen_histories(read_history(history, people=people), people, file)
    drawn = draw(chats, proportional, seed, window)
    if not drawn.frame:
        raise InputError(
            "there is no user message to sample", file=file, field="role", fix="export both sides"
        )
    output = output_file(out, _DERIVED_ITEMS, history, force=force)
    with open_cache(settings) as opened:
        engines = Engines(settings, opened)
        examined, signature = run_sync(_examine(engines, chats, drawn, sampling))
    kept = [one for one in examined if one.belongs]
    kept.sort(key=lambda one: (one.candidate.person, one.candidate.position))
    rows = tuple(_as_row(one, signature) for one in kept)
    traces = [one.trace for one in examined]
    failures = [trace.failure for trace in traces if trace.failure]
    strata = {name: _count(examined, name, size) for name, size in wanted.items()}
    sample = [one for one in examined if one.stratum == "proportional"]
    labelled = [(one.candidate.person, one.trace.C) for one in sample if one.trace.C]
    needs = [(who, labels.needs_memory) for who, labels in labelled]
    result = DeriveResult(
        out=file_of(out),
        people=len(chats),
        user_messages=drawn.frame,
        items=len(rows),
        strata=strata,
        memory_need=bounded_mean(needs, failed=len(sample) - len(labelled)),
        proposed=sum(len(trace.B.kept) + len(trace.B.removed) for trace in traces if trace.B),
        removed=sum(len(trace.B.removed) for trace in traces if trace.B),
        unresolved=sum(labels.unresolved for _, labels in labelled),
        rejected_references=sum(not (one.reference or one.failure) for one in traces if one.E),
        failed=len(failures),
        failures=per_group(
            failures, lambda one: one.stage, lambda own: Counter(one.kind for one in own)
        ),
        first_failure=next(iter(failures), None),
        warnings=warned(_warnings(strata, rows, drawn.frame)),
        usage=engines.usage,
        signature=signature,
        rows=rows,
    )
    output.judged_nothing = result.judged_nothing
    output.write_rows(rows)
    return result


@dataclass(frozen=True)
class _Examined:
    """`screen` is as the LLM was shown it."""

    candidate: Candidate
    stratum: str
    screen: Sequence[Message]
    trace: Trace

    @property
    def belongs(self) -> bool:
        """A proportional message always stays, or the rate would depend on its outcome."""
        if self.stratum == "proportional":
            return True
        if self.trace.A is None or self.trace.C is None:
            return False
        if self.stratum == "enriched":
            return self.trace.C.needs_memory
        # A control must be beyond doubt: not even a source that was proposed and then removed.
        return not self.trace.A.references and not self.trace.A.missing


async def _examine(
    engines: Engines,
    chats: Mapping[str, Sequence[Message]],
    drawn: Draw,
    sampling: Mapping[str, int],
) -> tuple[list[_Examined], Signature]:
    """Every message that was examined, whether or not it belongs. None is examined twice."""
    settings = engines.settings
    index_of = cache(lambda person: HistoryIndex(chats[person], engines.embedded))
    examined: list[_Examined] = []

    async def examine(stratum: str, one: Candidate) -> _Examined:
        before, probe = one.chat[: one.position], one.chat[one.position]
        context = ProbeContext(before, probe, one.screen, room, partial(index_of, one.person))
        found = _Examined(one, stratum, context.shown_screen, await stages.label(context))
        if found.belongs:
            found = replace(found, trace=await stages.add_reference(context, found.trace))
            advance(1)
        return found

    async with aclosing(engines.llm(settings.model)) as model:
        room = room_for(model.context_window(), settings.max_tokens, sampling["window"])
        stages = Stages(model, settings.concurrency)
        queues = drawn.proportional, drawn.cued, drawn.uncued
        for stratum, queue in zip(STRATA, queues, strict=True):
            seen, lacking = {one.candidate for one in examined}, sampling[stratum]
            left = [one for one in queue if one not in seen][: lacking * sampling["tries"]]
            with progress(f"Deriving {stratum} items", min(lacking, len(left))) as advance:
                # A wave is as large as the gap, so the order in which calls end changes nothing.
                while wave := left[:lacking]:
                    done = await map_bounded(partial(examine, stratum), wave, settings.concurrency)
                    examined += done
                    left, lacking = left[lacking:], lacking - sum(one.belongs for one in done)
    search = short_hash(engines.embedded.describe())
    reading: Signature = {"room": room, "rules": RULES_VERSION, "retrieval": search}
    return examined, sign({"task": "derive", **stages.describe(), **sampling, **reading})


def _as_row(one: _Examined, signature: Signature) -> dict[str, Any]:
    person, chat, trace = one.candidate.person, one.candidate.chat, one.trace
    probe = chat[one.candidate.position]
    kept = trace.B.kept if trace.B else ()
    labels = trace.C.model_dump(exclude={"needs_memory"}) if trace.C else {}
    row: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "id": f"{person}/{probe.id}",
        "person": person,
        "probe": probe.id,
        "prompt": probe.text,
        "context": list(as_context(one.screen)),
        "reply": _logged_reply(chat, one.candidate.position),
        "reference": trace.reference,
        "evidence": [source.quote.message for source in kept],
        "needs_memory": trace.C.needs_memory if trace.C else None,
        "recent_context": [source.quote.model_dump() for source in kept if source.on_screen],
        "tags": {
            "track": "chat",
            "stratum": one.stratum,
            "labels": "model-labelled",
            "scoreable": trace.C is not None,
            **labels,
        },
        "trace": {
            "cues": list(one.candidate.cues),
            **trace.model_dump(mode="json"),
            "signature": signature,
        },
    }
    row["trace"]["checksum"] = _checksum(row)
    return row


def _checksum(row: dict[str, Any]) -> str:
    """Of all that a person may correct."""
    return short_hash({**row, "trace": None})


_DERIVED_ITEMS = rows_of(
    "a file of derived items", check=lambda row: row["trace"]["checksum"] == _checksum(row)
)


def _logged_reply(chat: Sequence[Message], probe: int) -> str:
    """The assistant's next turn in the session. It is for `grade`; no stage reads it."""
    later = (chat[at] for at in range(probe + 1, len(chat)))
    session = takewhile(lambda one: one.session == chat[probe].session, later)
    answered = dropwhile(lambda one: one.role == "user", session)
    return "\n".join(one.text for one in takewhile(lambda one: one.role == "assistant", answered))


def _count(everything: Sequence[_Examined], stratum: str, wanted: int) -> StratumCount:
    examined = [one for one in everything if one.stratum == stratum]
    kept = [one.trace for one in examined if one.belongs]
    return StratumCount(
        wanted=wanted,
        examined=len(examined),
        written=len(kept),
        unlabelled=sum(one.trace.C is None for one in examined),
        needs_memory=sum(trace.C.needs_memory for trace in kept if trace.C),
        with_reference=sum(trace.reference is not None for trace in kept),
    )


def _warnings(
    strata: Mapping[str, StratumCount], rows: Sequence[dict[str, Any]], user_messages: int
) -> Iterator[str]:
    if strata["proportional"].wanted >= user_messages:
        yield (
            f"The proportional stratum took all {user_messages} user message(s), and left none "
            "for the other strata."
        )
    else:
        for name, count in strata.items():
            if count.written < count.wanted:
                yield (
                    f"The {name} stratum has {count.written} of {count.wanted} item(s), from "
                    f"{count.examined} examined. More --tries, or a longer history, may fill it."
                )
    if silent := sum(not row["reply"] for row in rows):
        yield f"{silent} item(s) have an empty `reply`: the log has no answer to them."
